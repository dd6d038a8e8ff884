//! Files and folders as people really have them.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::sandbox::Sandbox;

const LINES: &str = "{\"id\":\"a\",\"text\":\"чай, сахар\"}\n{\"id\":\"b\",\"text\":\"milk\"}\n";
const TABLE: &str = "id,text\na,\"чай, сахар\"\nb,milk\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn cyrillic(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1251.encode(text).0.into_owned()
}

#[test]
fn every_format_and_way_of_saving_gives_the_same_index() {
    let utf16 = "\u{feff}ID\tText\r\na\tчай, сахар\r\n\r\nb\tmilk".encode_utf16();
    let array = format!("[{}]", LINES.trim().replace('\n', ",\r\n"));
    let sandbox = Sandbox::new();
    for (name, bytes, flags) in [
        ("a.jsonl", LINES.into(), ""),
        ("b.JSON", format!("\u{feff}{array}").into(), ""),
        (
            "c.jsonl.GZ",
            LINES.split_inclusive('\n').flat_map(gzip).collect(),
            "",
        ),
        ("d.csv.gz", gzip(TABLE), ""),
        ("d2.csv.gz", [gzip(TABLE), vec![0; 20_000]].concat(), ""),
        ("e.TSV", utf16.flat_map(u16::to_le_bytes).collect(), ""),
        ("f.csv", cyrillic(TABLE), "--encoding windows-1251"),
        (
            "g.csv",
            format!("\u{feff}{TABLE}").into(),
            "--encoding windows-1251",
        ),
        ("h.csv", format!("Pantry\n{TABLE}").into(), "--skip-lines 1"),
        ("i.dat", TABLE[8..].into(), "--format csv --columns id,text"),
    ] {
        sandbox.write(name, bytes);
        sandbox.ok(&format!("index {name}.lexmap {name} {flags}"));
        let expected: Vec<_> = LINES.lines().collect();
        assert_eq!(
            sandbox.documents(&format!("{name}.lexmap")),
            expected,
            "{name}"
        );
    }
}

#[test]
fn an_ambiguous_or_broken_file_gets_its_cause_and_the_fix() {
    let (sandbox, packed) = (Sandbox::new(), gzip(LINES));
    for (name, bytes, phrases) in [
        ("a.csv", cyrillic(TABLE), ["a.csv, line 2", "--encoding"]),
        (
            "b.jsonl",
            cyrillic(LINES),
            ["b.jsonl, line 1", "--encoding"],
        ),
        ("c.txt", cyrillic("чай"), ["c.txt", "--encoding"]),
        (
            "d.csv",
            format!("Pantry\n{TABLE}").into(),
            ["line 2", "--skip-lines 1"],
        ),
        (
            "d2.csv",
            "Pantry, May\n\nid;text\na;b\n".into(),
            ["line 3", "--skip-lines 2"],
        ),
        ("e.pdf", b"%PDF\0\xff".into(), ["e.pdf", "binary"]),
        (
            "f.jsonl.gz",
            packed[..packed.len() - 4].into(),
            ["f.jsonl.gz", "cannot be read"],
        ),
        ("g.csv", "id,text\n,x\n".into(), ["line 2", "is empty"]),
        (
            "h.json",
            "{\"id\":[1,2]}".into(),
            ["line 1", "several values"],
        ),
    ] {
        sandbox.write(name, bytes);
        sandbox.says(&format!("index ix {name}"), 1, &phrases);
    }
    sandbox.says("index ix absent.csv", 1, &["absent.csv"]);
}

#[test]
fn a_folder_honours_ignore_files_and_reports_what_it_skips() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "build/\n");
    sandbox.write("build/out.txt", "plum");
    sandbox.write("notes/a.md", "plum\r\njam");
    sandbox.write("notes/b.csv", "id,text\nrow,plum\n");
    sandbox.write("old.txt", cyrillic("слива"));
    sandbox.write("photo.png", b"\x89PNG\0");
    sandbox.write("settings.json", "// plum\n{}");
    let notes = [
        "1 binary file: photo.png",
        "old.txt",
        "--encoding",
        "plain text settings.json",
    ];
    // The second run meets the index inside the folder.
    for _ in 0..2 {
        sandbox.says("index ix .", 0, &notes);
    }
    assert_eq!(sandbox.ids("plum"), "row settings.json notes/a.md");
    sandbox.ok("index ix ./notes//a.md");
    assert_eq!(sandbox.json("stats ix")["documents"], 3);
    assert_eq!(
        sandbox.json("get ix notes/a.md")["fields"]["text"],
        "plum\njam"
    );
}

#[test]
fn a_bad_table_is_text_in_a_source_tree_and_an_error_among_data() {
    let sandbox = Sandbox::new();
    for folder in ["tree", "data"] {
        sandbox.write(&format!("{folder}/a.csv"), "id,text\nrow,plum\n# note\n");
    }
    sandbox.write("tree/main.rs", "fn main() {}");
    sandbox.write("tree/README", "jam");
    sandbox.says("index ix data", 1, &["a.csv, line 3", "--format text"]);
    sandbox.says("index ix tree", 0, &["plain text tree/a.csv, line 3"]);
    assert_eq!(sandbox.ids("plum"), "tree/a.csv");
    sandbox.write("tree/b.jsonl", "{}\n".repeat(9));
    sandbox.says(
        "index ix tree",
        0,
        &["9 records came from", "--format text"],
    );
    sandbox.write("tree/b.jsonl", "{");
    sandbox.write("tree/LICENSE", "free");
    sandbox.says("index ix tree", 1, &["b.jsonl, line 1"]);
}

#[test]
fn numbers_as_spreadsheets_write_them_are_read_or_name_their_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,t,n\na,x,\"1,234\"\nb,x,N/A\nc,x,NaN\n");
    let readings = [
        "line 2",
        "point, it is read as 1234",
        "comma, it is read as 1.234",
    ];
    sandbox.says("index ix a.csv --number n", 1, &readings);
    sandbox.says(
        "index ix a.csv --number n --decimal point",
        0,
        &["2 values such as N/A"],
    );
    assert_eq!(
        [sandbox.ids("--filter n=1234"), sandbox.ids("x")],
        ["a", "a b c"]
    );
}

#[test]
fn word_lists_and_queries_are_read_as_people_save_them() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", cyrillic(TABLE));
    sandbox.write("stop.txt", cyrillic("# milk\r\n\"сахар\"; соль | milk\r\n"));
    sandbox.ok("index ix in.csv --stop-words stop.txt --encoding windows-1251");
    assert_eq!(sandbox.ids("сахар milk"), "b");
    sandbox.write("same.txt", "# drinks\ncream milk\ntea => чай\n");
    sandbox.says(
        "search ix x --synonyms same.txt",
        0,
        &["line 2", "1 such line"],
    );
    assert_eq!(sandbox.ids("tea --synonyms same.txt"), "a");
    sandbox.write("q.tsv", "7\tmilk\n");
    sandbox.says("search ix --queries q.tsv", 1, &["--columns id,text"]);
    assert_eq!(
        sandbox.ok("search ix --queries q.tsv --columns id,text --count"),
        "7\t1\n"
    );
}

#[test]
fn a_list_wrapped_in_an_object_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"data":[{"text":"x"},{"text":"y"}]}"#);
    sandbox.says("index ix a.json", 0, &["one document", "'.data[]'"]);
}

#[test]
fn a_record_far_longer_than_the_read_buffer_is_whole() {
    let text = "é word ".repeat(100_000) + "last";
    let sandbox = Sandbox::indexed(&format!("{{\"id\":\"a\",\"text\":\"{text}\"}}"), "");
    sandbox.write("b.csv", format!("id,text\nb,\"{text}\"\n"));
    sandbox.ok("index ix b.csv");
    for id in ["a", "b"] {
        assert!(sandbox.json(&format!("get ix {id}"))["fields"]["text"] == *text);
    }
}

#[test]
fn a_first_row_that_nothing_shows_to_be_a_header_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bare.tsv",
        "D101\tThe kettle boils.\nD102\tThe toaster pops.\n",
    );
    sandbox.says(
        "index a bare.tsv",
        0,
        &["bare.tsv, line 1", "d101", "--columns"],
    );
    sandbox.write("titled.csv", "Stock,May\nsku,name\nA1,lamp\n");
    sandbox.says("index b titled.csv", 0, &["--skip-lines 1"]);
    let (_, warnings) = sandbox.run("index c titled.csv --skip-lines 1 --id sku", 0);
    assert_eq!(warnings, "");
}

#[test]
fn no_pattern_brings_hidden_files_back() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/.gitignore", "\u{feff}*\r\n!*.*\r\n!*/\r\n");
    for name in [
        ".env",
        ".git/config.txt",
        "deep/.secret.md",
        "no-extension",
        "deep/a.md",
    ] {
        sandbox.write(&format!("notes/{name}"), "plum");
    }
    sandbox.ok("index ix notes");
    assert_eq!(sandbox.ids("plum"), "notes/deep/a.md");
}

#[test]
fn git_s_rules_stop_at_a_repository_and_the_global_ones_never_apply() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.gitignore", "*.md\n");
    sandbox.write("home/.config/git/ignore", "*.md\n");
    sandbox.write("home/repo/.git/info/exclude", "draft.*\n");
    sandbox.write("home/repo/.gitignore", "/docs/old.md\n");
    for name in ["a.md", "old.md", "draft.md"] {
        sandbox.write(&format!("home/repo/docs/{name}"), "plum");
    }
    for folder in ["home", "home/repo", "home/repo/docs"] {
        let mut command = sandbox.command(&format!("index ix {folder}"));
        command
            .env("HOME", sandbox.path("home"))
            .env_remove("XDG_CONFIG_HOME");
        assert!(command.output().unwrap().status.success());
        assert_eq!(sandbox.ids("plum"), "home/repo/docs/a.md", "{folder}");
        std::fs::remove_dir_all(sandbox.path("ix")).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_pipe_named_like_a_rules_file_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "plum");
    let mut mkfifo = std::process::Command::new("mkfifo");
    mkfifo.args([
        sandbox.path("notes/.gitignore"),
        sandbox.path("notes/.ignore"),
    ]);
    assert!(mkfifo.status().unwrap().success());
    sandbox.ok("index ix notes");
    assert_eq!(sandbox.ids("plum"), "notes/a.md");
}
