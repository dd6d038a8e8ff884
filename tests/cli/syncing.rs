//! `sync`: a folder that changes, and its index.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn notes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "notes/home/boiler.txt",
        "Serviced in May.\r\n\r\nCall the plumber\r\n",
    );
    sandbox.write(
        "notes/tax-return-2025.md",
        "---\ntags: [money, home]\n---\n# Figures\n\nTotal due",
    );
    sandbox.write(
        "notes/page.HTML",
        "<title>Pumps</title><div class=sidebar>Fish &amp; chips</div>",
    );
    sandbox.write("notes/holiday_photo.png", b"\x89PNG\0");
    sandbox
}

/// Added, updated, removed and unchanged.
#[track_caller]
fn sync(sandbox: &Sandbox, arguments: &str) -> [u64; 4] {
    counts(&sandbox.json(&format!("sync ix {arguments}")))
}

fn counts(answer: &Value) -> [u64; 4] {
    ["added", "updated", "removed", "unchanged"].map(|key| answer[key].as_u64().unwrap())
}

#[test]
fn each_file_is_found_by_its_name_its_words_and_its_fields() {
    let sandbox = notes();
    assert_eq!(sync(&sandbox, "notes"), [4, 0, 0, 0]);
    for (arguments, ids) in [
        ("'tax return 2025' --all", "tax-return-2025.md"),
        ("boiler", "home/boiler.txt"),
        ("photo", "holiday_photo.png"),
        (
            "--syntax title:figures --filter tags=money",
            "tax-return-2025.md",
        ),
        (
            "--syntax '+title:pumps +chips' --filter extension=html",
            "page.HTML",
        ),
        ("sidebar amp tags", ""),
        (
            "--filter folder=home --filter modified>2020-01-01",
            "home/boiler.txt",
        ),
        ("--filter size=5", "holiday_photo.png"),
    ] {
        assert_eq!(sandbox.ids(arguments), ids, "{arguments}");
    }
    for (word, place) in [
        ("plumber", "home/boiler.txt:3 "),
        ("due", "2025.md:6 "),
        ("fish", "page.HTML "),
    ] {
        let text = sandbox.ok(&format!("search ix {word}")).replace('\\', "/");
        assert!(text.contains(place) && text.contains(". notes/"), "{text}");
    }
}

#[test]
fn the_index_follows_edits_renames_deletions_and_new_rules() {
    let sandbox = notes();
    sync(&sandbox, "notes");
    assert_eq!(sync(&sandbox, "./notes/home/.."), [0, 0, 0, 4]);
    fs::rename(sandbox.path("notes/home"), sandbox.path("notes/house")).unwrap();
    sandbox.write("notes/.ignore", "*.png");
    sandbox.write("notes/page.HTML", "<p>Valves");
    assert_eq!(sync(&sandbox, "notes"), [1, 1, 2, 1]);
    sandbox.ok("sync fresh notes");
    assert_eq!(sandbox.documents("ix"), sandbox.documents("fresh"));
    sandbox.ok("delete ix page.HTML");
    assert_eq!(sync(&sandbox, "notes"), [1, 0, 0, 2]);
}

#[test]
fn an_index_inside_its_folder_is_no_part_of_it() {
    let sandbox = notes();
    sync(&sandbox, ".");
    assert_eq!(sync(&sandbox, "."), [0, 0, 0, 4]);
}

#[test]
fn what_is_missing_or_unreadable_deletes_nothing() {
    let sandbox = notes();
    sync(&sandbox, "notes");
    let before = sandbox.documents("ix");
    sandbox.write("notes/home/boiler.txt", b"caf\xe9");
    sandbox.says("sync ix notes", 0, &["home/boiler.txt", "--encoding"]);
    fs::rename(sandbox.path("notes"), sandbox.path("elsewhere")).unwrap();
    sandbox.says("sync ix notes", 1, &["notes", "unchanged"]);
    sandbox.write("notes", "a file");
    sandbox.says("sync ix notes", 1, &["notes", "unchanged"]);
    assert_eq!(sandbox.documents("ix"), before);
}

#[test]
fn malformed_front_matter_is_named_and_searched_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "---\ntitle: Boiler: part 2\n---\n## Valves\n");
    sandbox.says("sync ix notes", 0, &["a.md", "front matter"]);
    assert_eq!(sandbox.ids("--syntax '+boiler +title:valves'"), "a.md");
}

#[test]
#[cfg(unix)]
fn a_run_without_the_converter_keeps_the_text_that_it_gave() {
    let sandbox = notes();
    sync(&sandbox, "notes --pre 'echo lighthouse' --pre-glob '*.png'");
    sandbox.says("sync ix notes", 0, &["holiday_photo.png", "--pre"]);
    assert_eq!(sandbox.ids("lighthouse"), "holiday_photo.png");
}

#[test]
fn other_documents_are_removed_only_by_force() {
    let sandbox = notes();
    sandbox.write("in.jsonl", json!({"id": "record", "text": "x"}).to_string());
    sandbox.ok("index ix in.jsonl");
    sandbox.says("sync ix notes", 1, &["1 document", "--force"]);
    assert_eq!(sync(&sandbox, "notes --force"), [4, 0, 1, 0]);
    sandbox.ok("index ix in.jsonl");
    fs::remove_file(sandbox.path("notes/page.HTML")).unwrap();
    assert_eq!(sync(&sandbox, "notes"), [0, 0, 1, 3]);
    sandbox.says("sync ix notes/home", 1, &["4 documents from", "--force"]);
    fs::rename(sandbox.path("notes"), sandbox.path("moved")).unwrap();
    assert_eq!(sync(&sandbox, "moved --force"), [0, 0, 1, 3]);
}

#[test]
#[cfg(unix)]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let sandbox = Sandbox::new();
    for word in ["oak", "elm", "ash"] {
        sandbox.write("notes/a.txt", word);
        let file = fs::File::options()
            .write(true)
            .open(sandbox.path("notes/a.txt"));
        file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        sync(&sandbox, "notes");
        assert_eq!(sandbox.ids(word), "a.txt");
    }
}

#[test]
#[cfg(unix)]
fn a_converter_gets_only_its_changed_files_and_no_shell_reads_their_names() {
    let sandbox = Sandbox::new();
    sandbox.write("convert.sh", "echo \"$1\" >> calls; tr a-z b-za");
    sandbox.write("notes/-a $(touch hacked);.ROT", "bzs");
    sandbox.write("notes/b.txt", "dog");
    let arguments = "notes --pre 'sh convert.sh {}' --pre-glob *.rot";
    assert_eq!(sync(&sandbox, arguments), [2, 0, 0, 0]);
    sandbox.write("notes/b.txt", "dogs");
    assert_eq!(sync(&sandbox, arguments), [0, 1, 0, 1]);
    assert_eq!(sandbox.ok("search ix cat dog --count"), "2\n");
    assert_eq!(
        fs::read_to_string(sandbox.path("calls"))
            .unwrap()
            .lines()
            .count(),
        1
    );
    assert!(!sandbox.path("hacked").exists());
}

#[test]
#[cfg(unix)]
fn a_converter_that_fails_or_hangs_loses_no_document() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.txt", "oak");
    sync(&sandbox, "notes --pre cat");
    sandbox.write("fail.sh", "echo half; echo corrupt file >&2; exit 3");
    sandbox.says(
        "sync ix notes --pre 'sh fail.sh'",
        0,
        &["a.txt", "corrupt file"],
    );
    sandbox.write("hang.sh", "exec sleep 600");
    sandbox.says(
        "sync ix notes --pre 'sh hang.sh' --pre-timeout 1",
        0,
        &["--pre-timeout"],
    );
    sandbox.says("sync ix notes --pre ./absent", 1, &["cannot run"]);
    assert_eq!(sandbox.ids("oak"), "a.txt");
}

/// Kills the watcher, whether or not its test passes.
struct Watcher(std::process::Child);

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_watcher_follows_saves_by_renaming_and_waits_for_the_lock_and_the_folder() {
    use crate::sandbox::wait_until;
    let sandbox = notes();
    let mut command = sandbox.command("sync ix notes --watch");
    command.stdout(fs::File::create(sandbox.path("reports")).unwrap());
    command.stderr(fs::File::create(sandbox.path("warnings")).unwrap());
    let _watcher = Watcher(command.spawn().unwrap());
    let has = |log: &str, phrase: &str| {
        fs::read_to_string(sandbox.path(log))
            .unwrap()
            .contains(phrase)
    };
    wait_until(|| has("reports", "4 added"));

    let writer = lexmap::Index::open(sandbox.path("ix"))
        .unwrap()
        .writer()
        .unwrap();
    sandbox.write("notes/new/a.txt", "kettle");
    wait_until(|| has("warnings", "trying again"));
    drop(writer);
    wait_until(|| sandbox.ids("kettle") == "new/a.txt");

    for word in ["toaster", "oven"] {
        sandbox.write("notes/new/.a.txt.swp", word);
        fs::rename(
            sandbox.path("notes/new/.a.txt.swp"),
            sandbox.path("notes/new/a.txt"),
        )
        .unwrap();
        wait_until(|| sandbox.ids(word) == "new/a.txt");
    }

    fs::rename(sandbox.path("notes"), sandbox.path("old")).unwrap();
    for word in ["fridge", "freezer"] {
        sandbox.write("notes/b.txt", word);
        wait_until(|| sandbox.ids(&format!("{word} oven")) == "b.txt");
    }
}
