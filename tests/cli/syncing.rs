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
    fs::rename(sandbox.path("notes"), sandbox.path("elsewhere")).unwrap();
    sandbox.says("sync ix notes", 1, &["notes", "unchanged"]);
    sandbox.write("notes", "a file");
    sandbox.says("sync ix notes", 1, &["notes", "unchanged"]);
    fs::remove_file(sandbox.path("notes")).unwrap();
    fs::create_dir_all(sandbox.path("notes/lost+found")).unwrap();
    for flags in ["", "--watch"] {
        sandbox.says(
            &format!("sync ix notes {flags}"),
            1,
            &["no files", "--force"],
        );
    }
    assert_eq!(sandbox.documents("ix"), before);
    assert_eq!(sync(&sandbox, "notes --force"), [0, 0, 4, 0]);
}

#[test]
fn a_damaged_file_gives_what_can_be_read_and_loses_its_old_text() {
    use std::io::Write;
    let packed = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.txt", "secret é");
    sandbox.write("notes/b.txt.gz", packed("secret"));
    sync(&sandbox, "notes");
    sandbox.write("notes/a.txt", b"redacted caf\xe9");
    sandbox.write("notes/b.txt.gz", packed("pears").split_last().unwrap().1);
    sandbox.write("notes/menu.md", b"cr\xe8me plums");
    sandbox.says(
        "sync ix notes",
        0,
        &["a.txt", "UTF-8", "--encoding", "b.txt.gz", "unpacked"],
    );
    let found =
        ["secret", "redacted", "pears", "'menu plums' --all"].map(|query| sandbox.ids(query));
    assert_eq!(found, ["", "a.txt", "b.txt.gz", "menu.md"]);
}

#[test]
fn old_line_ends_and_colour_codes_hide_no_word() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.log", "\x1b[1;31mrefused\x1b[0m");
    sandbox.write("notes/b.eml", "Subject: Pumps\r\rThe plumber\r");
    sync(&sandbox, "notes");
    assert_eq!(sandbox.ids("refused"), "a.log");
    assert_eq!(
        sandbox.ids("--syntax '+title:pumps +text:plumber'"),
        "b.eml"
    );
}

#[test]
fn serve_mirrors_a_folder_but_runs_no_program() {
    let sandbox = notes();
    let service = lexmap::Service::new(lexmap::Index::in_memory().unwrap());
    let ask = |mut request: Value| {
        request["op"] = json!("sync");
        request["folder"] = json!(sandbox.path("notes"));
        serde_json::from_str::<Value>(&service.answer(request.to_string())).unwrap()
    };
    assert_eq!(ask(json!({"pre": "cat"}))["error"]["kind"], "invalid_input");
    assert_eq!(counts(&ask(json!({"set": {"from": "home"}}))), [4, 0, 0, 0]);
    assert_eq!(counts(&ask(json!({}))), [0, 0, 0, 4]);
}

#[test]
fn a_page_s_own_encoding_comes_before_the_flag() {
    let sandbox = Sandbox::new();
    let page = |head: &str, encoding: &'static encoding_rs::Encoding| {
        encoding.encode(&format!("{head}<p>чай")).0.into_owned()
    };
    let late = format!(
        "<!--<meta charset=gbk>{}--><meta charset=x><meta charset=cp866>",
        " ".repeat(5000)
    );
    for (name, bytes) in [
        ("a.html", page(&late, encoding_rs::IBM866)),
        (
            "b.htm",
            page(
                "<META HTTP-EQUIV=content-type CONTENT='text/html;charset=ISO-2022-JP'>",
                encoding_rs::ISO_2022_JP,
            ),
        ),
        (
            "c.xhtml",
            page(
                "<?xml version='1.0' encoding='koi8-r'?>",
                encoding_rs::KOI8_R,
            ),
        ),
        (
            "d.html",
            page("\u{feff}<meta charset=gbk>", encoding_rs::UTF_8),
        ),
        ("e.html", page("<meta charset=utf-16>", encoding_rs::UTF_8)),
        ("f.html", page("", encoding_rs::WINDOWS_1251)),
    ] {
        sandbox.write(&format!("notes/{name}"), bytes);
    }
    assert_eq!(sandbox.run("sync ix notes --encoding cp1251", 0).1, "");
    assert_eq!(sandbox.ok("search ix чай --count"), "6\n");
    sandbox.says("sync ix notes", 0, &["f.html", "--encoding"]);
    assert_eq!(sandbox.ok("search ix чай --count"), "6\n");
}

#[test]
fn documents_that_only_look_like_a_file_s_are_left_alone() {
    let sandbox = notes();
    sync(&sandbox, "notes");
    let mut copy = sandbox.json("get ix page.HTML")["fields"].take();
    copy["id"] = json!("saved");
    let letter = json!({"id": "letter", "name": "letter", "stamp": "text:first class"});
    sandbox.write("in.jsonl", format!("{copy}\n{letter}"));
    sandbox.ok("index ix in.jsonl");
    fs::remove_file(sandbox.path("notes/page.HTML")).unwrap();
    assert_eq!(sync(&sandbox, "notes"), [0, 0, 1, 3]);
    assert_eq!(
        [sandbox.ids("letter"), sandbox.ids("chips")],
        ["letter", "saved"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_has_an_id_of_its_own() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    sandbox.write(r"notes/d/caf\xe9", "plums");
    let raw = sandbox
        .path("notes/d")
        .join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::write(&raw, "pears").unwrap();
    assert_eq!(sync(&sandbox, "notes"), [2, 0, 0, 0]);
    sandbox.ok("index once notes");
    assert_eq!(sandbox.ok("search once plums pears --count"), "2\n");
    assert_eq!(
        sandbox.ok("search ix plums pears --count --filter folder=d"),
        "2\n"
    );
    fs::remove_file(raw).unwrap();
    assert_eq!(sync(&sandbox, "notes"), [0, 0, 1, 1]);
    assert_eq!(sandbox.ids("plums pears"), r"d/caf\xe9");
}

#[test]
fn a_linked_worktree_ignores_what_git_does() {
    let sandbox = Sandbox::new();
    sandbox.write("main/.git/info/exclude", "private.txt");
    sandbox.write("main/.git/worktrees/notes/commondir", "../..\n");
    sandbox.write("notes/.git", "gitdir: ../main/.git/worktrees/notes\n");
    sandbox.write("notes/.gitignore", "{a,b}.txt\n{{name}}/\nopen{\n[{]x\n");
    for name in [
        "private.txt",
        "{a,b}.txt",
        "{{name}}/c",
        "open{",
        "{x",
        "a.txt",
    ] {
        sandbox.write(&format!("notes/{name}"), "plum");
    }
    sync(&sandbox, "notes");
    assert_eq!(sandbox.ids("plum"), "a.txt");
}

#[test]
fn every_file_has_the_keywords_that_were_last_set() {
    let sandbox = notes();
    sync(
        &sandbox,
        "notes --set acl=eng --set acl=ops --set from=home",
    );
    sandbox.write("notes/new.txt", "kettle");
    assert_eq!(sync(&sandbox, "notes"), [1, 0, 0, 4]);
    assert_eq!(
        sandbox.ok("search ix --count --filter acl=eng --filter acl=ops"),
        "5\n"
    );
    assert_eq!(
        sync(&sandbox, "notes --set acl=hr --set from="),
        [0, 5, 0, 0]
    );
    assert_eq!(
        sandbox.ids("--filter-any acl=eng --filter-any from=home"),
        ""
    );
    sandbox.says("sync ix notes --set Title=x", 2, &["--set", "Title"]);
}

#[test]
fn the_library_takes_its_options_as_json_and_reports_in_json() {
    let sandbox = notes();
    let options = json!({"set": {"acl": ["eng"], "from": "home"}, "encoding": "gbk"});
    let options: lexmap::SyncOptions = serde_json::from_value(options).unwrap();
    let index = lexmap::Index::in_memory().unwrap();
    let run =
        || serde_json::to_value(index.sync(sandbox.path("notes"), &options).unwrap()).unwrap();
    assert!(
        run()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("holiday_photo.png")
    );
    // With nothing to do, it needs no lock.
    let _writer = index.writer().unwrap();
    assert_eq!(
        run(),
        json!({"added": 0, "updated": 0, "removed": 0, "unchanged": 4})
    );
    assert!(serde_json::from_value::<lexmap::SyncOptions>(json!({"forse": true})).is_err());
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
    sync(
        &sandbox,
        "notes --pre 'echo lighthouse' --pre-glob '*.{png,txt}' --set acl=eng",
    );
    sandbox.says(
        "sync ix notes --set acl=hr",
        0,
        &["holiday_photo.png", "boiler.txt", "--pre"],
    );
    assert_eq!(
        sandbox.ok("search ix lighthouse --count --filter acl=hr --filter acl!=eng"),
        "2\n"
    );
    sync(&sandbox, "notes --force");
    assert_eq!(sandbox.ids("lighthouse plumber"), "home/boiler.txt");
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
    sandbox.write("notes/timber.txt", "elm");
    assert_eq!(sync(&sandbox, "notes --pre 'sh fail.sh'"), [1, 0, 0, 1]);
    assert_eq!(sandbox.ids("timber"), "timber.txt");
    sandbox.write("fail.sh", "cat");
    sync(&sandbox, "notes --pre 'sh fail.sh'");
    assert_eq!(sandbox.ids("elm"), "timber.txt");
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
    let mut command = sandbox.command("sync ix notes --watch --lock-timeout 0");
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

    // Windows may refuse to rename a folder that is being watched.
    if cfg!(windows) {
        return;
    }
    fs::rename(sandbox.path("notes"), sandbox.path("old")).unwrap();
    for word in ["fridge", "freezer"] {
        sandbox.write("notes/b.txt", word);
        wait_until(|| sandbox.ids(&format!("{word} oven")) == "b.txt");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_watcher_follows_a_replaced_parent_skips_ignored_folders_and_warns_once() {
    use crate::sandbox::wait_until;
    let sandbox = Sandbox::new();
    sandbox.write("home/notes/.ignore", "build");
    sandbox.write("home/notes/build/deep/a.txt", "x");
    sandbox.write("home/notes/a.txt", "kettle");
    sandbox.write("home/notes/bad.pdf", "x");
    let mut command = sandbox.command("sync ix home/notes --watch --pre false --pre-glob *.pdf");
    command.stdout(fs::File::create(sandbox.path("reports")).unwrap());
    command.stderr(fs::File::create(sandbox.path("warnings")).unwrap());
    let watcher = Watcher(command.spawn().unwrap());
    let log = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    wait_until(|| log("reports").contains("2 added"));
    wait_until(|| {
        let files = fs::read_dir(format!("/proc/{}/fdinfo", watcher.0.id())).unwrap();
        let all = String::from_iter(
            files
                .flatten()
                .flat_map(|file| fs::read_to_string(file.path())),
        );
        all.matches("inotify wd:").count() == 1
    });
    for word in ["toaster", "oven"] {
        sandbox.write("next/notes/a.txt", word);
        sandbox.write("next/notes/bad.pdf", "x");
        fs::rename(sandbox.path("home"), sandbox.path(word)).unwrap();
        fs::rename(sandbox.path("next"), sandbox.path("home")).unwrap();
        wait_until(|| sandbox.ids(word) == "a.txt");
    }
    assert_eq!(log("warnings").matches("bad.pdf").count(), 1);
}

/// The limit is lowered in a user namespace of the watcher's own, where the system allows one.
#[test]
#[cfg(target_os = "linux")]
fn a_watcher_past_the_limit_of_inotify_lists_the_folder_on_a_timer() {
    use crate::sandbox::wait_until;
    let limited = |then: &str| {
        let mut command = std::process::Command::new("unshare");
        let script = format!("echo 1 >/proc/sys/user/max_inotify_watches && exec {then}");
        command.args(["-Ur", "sh", "-c", &script, env!("CARGO_BIN_EXE_lexmap")]);
        command
    };
    if !limited("true")
        .status()
        .is_ok_and(|status| status.success())
    {
        return eprintln!("skipped: there are no user namespaces here");
    }
    let sandbox = Sandbox::new();
    sandbox.write("notes/deep/a.txt", "kettle");
    let mut command = limited(r#""$0" sync ix notes --watch >log 2>&1"#);
    let _watcher = Watcher(command.current_dir(sandbox.path("")).spawn().unwrap());
    let log = || fs::read_to_string(sandbox.path("log")).unwrap_or_default();
    wait_until(|| log().contains("1 added"));
    sandbox.write("notes/deep/a.txt", "toaster");
    wait_until(|| sandbox.ids("toaster") == "deep/a.txt");
    assert_eq!(log().matches("every two seconds").count(), 1);
}

#[test]
#[cfg(unix)]
fn a_watcher_notices_that_its_link_leads_elsewhere() {
    use crate::sandbox::wait_until;
    let sandbox = Sandbox::new();
    sandbox.write("v1/a.txt", "kettle");
    sandbox.write("v2/a.txt", "toaster");
    std::os::unix::fs::symlink("v1", sandbox.path("current")).unwrap();
    let mut command = sandbox.command("sync ix current --watch");
    command.stdout(fs::File::create(sandbox.path("reports")).unwrap());
    let _watcher = Watcher(command.spawn().unwrap());
    wait_until(|| {
        fs::read_to_string(sandbox.path("reports"))
            .unwrap()
            .contains("1 added")
    });
    std::os::unix::fs::symlink("v2", sandbox.path("next")).unwrap();
    fs::rename(sandbox.path("next"), sandbox.path("current")).unwrap();
    wait_until(|| sandbox.ids("toaster") == "a.txt");
}
