//! Imports go one way, as `docs/architecture.md` lists the layers.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those in later rows.
const LAYERS: &[&[&str]] = &[
    &["simulation"],
    &["service"],
    &["request"],
    &["sync"],
    &["records"],
    &["api"],
    &["mining", "repair"],
    &["search"],
    &["highlight", "hits"],
    &["query"],
    &["write", "merge"],
    &["commit"],
    &["segment"],
    &["analysis", "scoring", "document"],
    &["storage", "codec"],
    &["limits", "cancel", "once", "pool"],
    &["error"],
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn no_module_uses_one_above_or_beside_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let row = |module: &str| LAYERS.iter().position(|row| row.contains(&module));
    for path in sources(&root) {
        let top = path.strip_prefix(&root).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "bin", "c", "node", "python"].contains(&module) || path.ends_with("tests.rs") {
            continue;
        }
        let own = row(module).unwrap_or_else(|| panic!("{module} is in no layer"));
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for line in code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
        {
            for rest in line.split("crate::").skip(1) {
                let used = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                let is_below = row(used).is_some_and(|row| row > own);
                assert!(
                    is_below || used == module || own == 0,
                    "{}: {line}",
                    path.display()
                );
            }
        }
    }
}
