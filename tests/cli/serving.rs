//! `serve`, as a program in another language uses it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::pages::shop;
use crate::sandbox::Sandbox;

struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("serve {arguments}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self { child, answers }
    }

    fn send(&mut self, line: &[u8]) -> Value {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(&[line, b"\r\n"].concat()).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    fn ask(&mut self, request: Value) -> Value {
        self.send(request.to_string().as_bytes())
    }

    fn ids(&mut self, mut request: Value) -> String {
        request["op"] = json!("search");
        let answer = self.ask(request);
        let hits = answer["hits"]
            .as_array()
            .unwrap_or_else(|| panic!("{answer}"));
        Vec::from_iter(hits.iter().map(|hit| hit["id"].as_str().unwrap())).join(" ")
    }
}

impl Drop for Server {
    /// The end of its input ends it.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

#[test]
fn a_search_is_answered_as_the_command_answers_its_flags() {
    let shop = shop();
    let mut server = Server::start(&shop, "ix");
    for (flags, mut request) in [
        (
            "lam --prefix -k 2 --explain",
            json!({"text": "lam", "prefix": true, "k": 2, "explain": true}),
        ),
        (
            "lamp --facet tag --stats day --total",
            json!({"text": "lamp", "facet": ["tag"], "stats": "day", "total": true}),
        ),
        (
            "--sort price:desc --limit 1 --fields name",
            json!({"sort": ["price:desc"], "limit": 1, "fields": ["name"]}),
        ),
        (
            "lamp --weight name=3 --boost-by price",
            json!({"text": "lamp", "weight": {"name": 3}, "boost_by": ["price"]}),
        ),
        (
            "lamp --scorer tfidf --tf log --log-base 2",
            json!({"text": "lamp", "scorer": "tfidf", "tf": "log", "log_base": 2}),
        ),
    ] {
        request["op"] = json!("search");
        let mut answers = [
            shop.json(&format!("search ix {flags}")),
            server.ask(request),
        ];
        for answer in &mut answers {
            let members = answer.as_object_mut().unwrap();
            members.retain(|key, _| !["took_us", "id", "query_id"].contains(&&**key));
        }
        assert_eq!(answers[0], answers[1], "{flags}");
    }
}

#[test]
fn every_flag_of_search_is_a_key() {
    let request = lexmap::Request::from_json(r#"{"filter_any": []}"#).unwrap();
    let keys = serde_json::to_value(request).unwrap();
    let help = Sandbox::new().ok("search -h");
    let lines = help.lines().map(str::trim_start);
    let flags = lines.filter_map(|line| line.strip_prefix("--")?.split(' ').next());
    let mut others =
        Vec::from_iter(flags.filter(|flag| keys.get(flag.replace('-', "_")).is_none()));
    others.sort_unstable();
    let of_files_and_output = "columns delimiter encoding format json queries skip-lines trec with";
    assert_eq!(others.join(" "), of_files_and_output);
}

#[test]
fn a_filter_as_an_object_takes_its_values_exactly() {
    let shop = shop();
    let mut server = Server::start(&shop, "ix");
    for (request, ids) in [
        (json!({"filter": {"tag": ["light", "light::small"]}}), "a c"),
        (json!({"filter": {"tag": " home"}}), ""),
        (json!({"filter": {"tag": []}}), ""),
        (
            json!({"filter": {"tag": {"!=": ["light", "light::small"]}}}),
            "b d",
        ),
        (
            json!({"filter": [{"price": {">": 5.5, "<=": 300}}, "name!=desk"]}),
            "a",
        ),
        (
            json!({"filter_any": [{"price": {">": 6, "<": 50}}, {"id": {"in": ["c"]}}]}),
            "a c",
        ),
    ] {
        assert_eq!(server.ids(request.clone()), ids, "{request}");
        let parsed: lexmap::Request = serde_json::from_value(request).unwrap();
        assert_eq!(server.ids(serde_json::to_value(parsed).unwrap()), ids);
    }
}

#[test]
fn a_bad_request_gets_its_cause_and_the_next_is_answered() {
    let shop = shop();
    let mut server = Server::start(&shop, "ix");
    for (line, kind, phrase) in [
        (
            &br#"{"id":1,"op":"search","fliter":["tag=home"]}"#[..],
            "invalid_input",
            "`fliter`",
        ),
        (br#"{"id":1,"op":"search","k":-1}"#, "invalid_input", "`k`"),
        (
            br#"{"id":1,"op":"search","filter":{"price":{"~":1}}}"#,
            "invalid_input",
            "operator",
        ),
        (
            br#"{"id":1,"op":"search","filter":{"tag":null}}"#,
            "invalid_input",
            "\"tag\"",
        ),
        (
            br#"{"id":1,"op":"search","text":"a AND","syntax":true}"#,
            "syntax",
            "AND",
        ),
        (
            br#"{"id":1,"op":"search","text":"lamp","timeout":0}"#,
            "cancelled",
            "deadline",
        ),
        (br#"{"id":1,"op":"find"}"#, "invalid_input", "`op`"),
        (br#"{"id":1,"op":"delete"}"#, "invalid_input", "`ids`"),
        (
            br#"{"id":1,"op":"delete","filter":[]}"#,
            "invalid_input",
            "tests nothing",
        ),
        (
            br#"{"id":1,"op":"put","documents":[{"id":"e"},{"id":""}]}"#,
            "invalid_input",
            "documents[1]",
        ),
        (
            br#"{"id":1,"op":"put","update":true,"documents":[{"id":"e"}]}"#,
            "unknown_id",
            "\"e\"",
        ),
    ] {
        let answer = server.send(line);
        assert_eq!(
            [&answer["id"], &answer["error"]["kind"]],
            [&json!(1), &json!(kind)],
            "{answer}"
        );
        assert!(
            answer["error"]["message"]
                .as_str()
                .unwrap()
                .contains(phrase),
            "{answer}"
        );
    }
    let repeated = br#"{"op":"search","filter":"tag=home","filter":"price>1"}"#;
    for line in [
        &b"lamp"[..],
        b"[]",
        b"{\"op\":\"\xff\"}",
        b"{\"op\":",
        repeated,
    ] {
        assert_eq!(server.send(line)["error"]["kind"], "invalid_input");
    }
    assert_eq!(server.ids(json!({})), "a b c d");
}

#[test]
fn it_sees_every_commit_and_holds_the_lock_only_while_it_writes() {
    let shop = shop();
    let mut server = Server::start(&shop, "ix");
    let record = json!({"id": 5, "text": "wick", "tag": ["oil"]});
    assert_eq!(
        server.ask(json!({"op": "put", "documents": [record]}))["committed"],
        1
    );
    assert_eq!(shop.ids("--filter tag=oil"), "5");
    shop.ok("delete ix b");
    assert_eq!(server.ids(json!({})), "5 a c d");

    server.ask(json!({"op": "put", "update": true, "documents": [{"id": 5, "price": 2}]}));
    let got = server.ask(json!({"op": "get", "ids": [5, "b"], "source": true}));
    let source = json!({"id": 5, "text": "wick", "tag": ["oil"], "price": 2});
    assert_eq!(
        got["documents"],
        json!([{"id": "5", "source": source}, null])
    );

    let counted = server.ask(json!({"op": "delete", "query": "lamp", "dry_run": true}));
    assert_eq!(counted["deleted"], 2);
    assert_eq!(
        server.ask(json!({"op": "delete", "ids": ["a", "b"]}))["deleted"],
        1
    );
    assert_eq!(
        server.ask(json!({"op": "delete", "filter": "price<10"}))["deleted"],
        1
    );
    assert_eq!(shop.ids("--total"), "c d");
}

#[test]
fn shards_are_searched_as_one() {
    let shop = shop();
    shop.write("more.jsonl", r#"{"id":"e","text":"lamp"}"#);
    shop.ok("index other more.jsonl");
    let mut server = Server::start(&shop, "ix --with other");
    assert_eq!(
        server.ids(json!({"text": "lamp"})),
        shop.ids("lamp --with other")
    );
    assert_eq!(server.ids(json!({"filter": "id=e"})), "e");
    let copied = server.ask(json!({"op": "put", "documents": [{"id": "e", "text": "copy"}]}));
    assert_eq!(copied["error"]["kind"], "invalid_input");
}

#[test]
fn one_name_stands_for_a_list_and_a_delete_takes_every_filter() {
    let service = lexmap::Service::new(lexmap::Index::in_memory().unwrap());
    let ask = |request: Value| -> Value {
        serde_json::from_str(&service.answer(request.to_string())).unwrap()
    };
    let records = json!([{"id": "a", "name": "lamp", "tag": "x"}, {"id": "b", "name": "lamp"}]);
    let put = ask(json!({"op": "put", "documents": records, "keyword": "tag"}));
    assert_eq!(put.get("error"), None);
    assert_eq!(ask(json!({"op": "delete", "lacks": "tag"}))["deleted"], 1);
    let found = ask(json!({"op": "search", "text": "lamp", "fields": "tag"}));
    assert_eq!(found["hits"][0]["fields"], json!({"tag": "x"}));
    assert_eq!(ask(json!({"op": "delete", "has": ["tag"]}))["deleted"], 1);
}

#[test]
fn a_batch_is_one_commit_with_its_metadata_or_none() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, "ix --create");
    let put = json!({"op": "put", "keyword": "file", "documents": [{"text": "one", "file": "a"}, {"text": "two", "file": "b"}]});
    assert_eq!(server.ask(put)["ids"], json!(["0", "1"]));
    let mut requests = vec![
        json!({"op": "delete", "ids": [1]}),
        json!({"op": "put", "replace": {"file": "a"}, "documents": [{"text": "three", "file": "a"}]}),
        json!({"op": "put", "update": true, "documents": [{"id": "missing"}]}),
    ];
    let batch = |requests: &[Value]| json!({"op": "batch", "requests": requests, "metadata": {"position": "41"}});
    let message = server.ask(batch(&requests))["error"]["message"].to_string();
    assert!(message.contains("requests[2]"), "{message}");
    assert_eq!(server.ids(json!({})), "0 1");
    assert_eq!(server.ask(json!({"op": "stats"}))["metadata"], json!({}));

    requests.pop();
    let answers =
        json!([{"deleted": 1}, {"committed": 1, "ids": ["2"], "deleted": 1, "warnings": []}]);
    assert_eq!(server.ask(batch(&requests))["answers"], answers);
    assert_eq!(
        sandbox.json("stats ix")["metadata"],
        json!({"position": "41"})
    );
    assert_eq!(server.ask(json!({"op": "merge"}))["segments"], 1);
    assert_eq!(server.ask(json!({"op": "check"}))["ok"], true);
    assert_eq!(
        server.ask(json!({"op": "backup", "dest": "copy"}))["documents"],
        1
    );
    assert_eq!(sandbox.documents("copy"), sandbox.documents("ix"));
}
