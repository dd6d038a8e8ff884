//! `lexmap grep`, on a synced folder.

use crate::sandbox::Sandbox;

#[test]
fn grep_prints_each_line_as_ripgrep_does_with_or_without_an_index_of_substrings() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "src/b.rs",
        "\n\nlet a = x.unwrap_or(0);\n\n\tx.unwrap_or_else(f);\u{1b}\n",
    );
    sandbox.write("src/a.rs", "// unwrap\nor else\ny.UNWRAP_or_else(g)");
    for sync in ["sync ix src", "sync ix src --substring"] {
        sandbox.ok(sync);
        for (arguments, wanted) in [
            (
                "-F unwrap_or_else(",
                "b.rs:5:\tx.unwrap_or_else(f);\\u{1b}\n",
            ),
            ("-i ^y.unwrap_or", "a.rs:3:y.UNWRAP_or_else(g)\n"),
            ("unwrap\\sor", ""),
            ("-c ^$", "b.rs:3\n"),
            ("-l else", "a.rs\nb.rs\n"),
            ("-c unwrap --filter id=b.rs", "b.rs:2\n"),
        ] {
            assert_eq!(
                sandbox.ok(&format!("grep ix {arguments}")),
                wanted,
                "{arguments}"
            );
        }
    }
    let index = lexmap::Index::open(sandbox.path("ix")).unwrap();
    assert_eq!(index.reader().unwrap().substring_fields(), ["text"]);
}
