//! `update`, `alter` and `purge`, as commands and as requests.

use std::fs;

use lexmap::{Index, Service};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn mail() -> Sandbox {
    let lines = r#"
        {"id":"m","body":"lunch plans","state":"new","size":"1,5"}
        {"id":"n","body":"lunch","state":"new","to":"qxsecret"}
        {"id":"o","body":"dinner","state":"old"}"#;
    Sandbox::indexed(lines, "--text body --unstored body --keyword state,to")
}

fn holds_secret(sandbox: &Sandbox) -> bool {
    let files = fs::read_dir(sandbox.path("ix")).unwrap();
    let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    contents.any(|bytes| bytes.windows(8).any(|part| part == b"qxsecret"))
}

#[test]
fn update_changes_the_selected_documents_and_no_others() {
    let mail = mail();
    let set = r#"--set '{"state":"read","to":null}'"#;
    assert_eq!(
        mail.json(&format!("update ix --filter state=new {set} --dry-run"))["updated"],
        2
    );
    assert_eq!(mail.json(&format!("update ix n {set}"))["updated"], 1);
    assert_eq!(mail.ids("lunch --filter state=read --lacks to"), "n");
    mail.run(&format!("update ix {set}"), 2);
    mail.says(
        &format!("update ix --filter '{{}}' {set}"),
        1,
        &["everything"],
    );
    mail.says(r#"update ix m --set '{"ID":"x"}'"#, 1, &["id field"]);
    mail.says("update ix m --set state=read", 1, &["JSON"]);
    assert_eq!(mail.ids("lunch --filter state=new"), "m");

    assert!(holds_secret(&mail));
    assert_eq!(mail.json("purge ix")["documents"], 3);
    assert!(!holds_secret(&mail));
}

#[test]
fn alter_reads_values_as_index_does() {
    let mail = mail();
    mail.says("alter ix --number size", 1, &["--decimal", "\"m\""]);
    mail.says("alter ix", 1, &["name a field"]);
    mail.says("index ix in.jsonl --number size", 1, &["alter"]);
    assert_eq!(
        mail.json("alter ix --number size --decimal comma --drop to")["altered"],
        2
    );
    assert_eq!(mail.ids("lunch --filter size=1.5"), "m");
    mail.says("search ix --has to", 1, &["\"to\""]);
}

#[test]
fn a_service_has_the_same_operations() {
    let mail = mail();
    let service = Service::new(Index::open(mail.path("ix")).unwrap());
    let ask = |request: Value| -> Value {
        serde_json::from_str(&service.answer(request.to_string())).unwrap()
    };
    let update = json!({"op": "update", "filter": {"state": "new"}, "set": {"state": "read"}});
    let failing = json!({"op": "update", "ids": ["m"], "set": {"id": 1}});
    assert!(ask(json!({"op": "batch", "requests": [update, failing]}))["error"].is_object());
    assert_eq!(ask(update)["updated"], 2);
    let alter = json!({"op": "alter", "keyword": ["size"], "drop": "to", "metadata": {"at": "7"}});
    assert_eq!(ask(alter)["altered"], 2);
    assert_eq!(ask(json!({"op": "purge"}))["metadata"], json!({"at": "7"}));
    assert_eq!(mail.ids("lunch --filter state=read --has size"), "m");
    assert!(!holds_secret(&mail));
}
