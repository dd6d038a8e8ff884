//! Each limit of docs/limits.md that the command can reach: the last size taken, and one more.

use serde_json::json;

use crate::sandbox::Sandbox;

fn fields(n: usize) -> String {
    let fields = (0..n).map(|n| (format!("f{n}"), json!("x")));
    serde_json::Value::from_iter(fields).to_string()
}

#[test]
fn a_document_at_a_limit_is_taken_and_one_past_it_is_refused() {
    type Record = fn(usize) -> String;
    let records: [(usize, Record); 5] = [
        (4096, |n| json!({"id": "x".repeat(n)}).to_string()),
        (4096, |n| json!({"tag": "x".repeat(n)}).to_string()),
        (1024, |n| json!({"x".repeat(n): "y"}).to_string()),
        // The flag declares one.
        (9999, fields),
        (64, |n| "{\"a\":".repeat(n) + "1" + &"}".repeat(n)),
    ];
    for (limit, record) in records {
        let sandbox = Sandbox::indexed(&record(limit), "--keyword tag");
        sandbox.write("more.jsonl", record(limit + 1));
        sandbox.says("index ix more.jsonl", 1, &["more.jsonl, line 1", "limit"]);
    }
}

#[test]
fn a_query_at_a_limit_is_taken_and_one_past_it_is_refused() {
    let sandbox = Sandbox::indexed(r#"{"text":"x"}"#, "");
    type Text = fn(usize) -> String;
    let texts: [(usize, Text); 4] = [
        (1 << 20, |n| "x".to_owned() + &" ".repeat(n - 1)),
        (100_000, |n| "x ".repeat(n)),
        (256, |n| "x* ".repeat(n)),
        (64, |n| "(".repeat(n) + "x" + &")".repeat(n)),
    ];
    let search = "search ix --queries q.jsonl --syntax --count";
    for (limit, text) in texts {
        sandbox.write("q.jsonl", json!({"text": text(limit)}).to_string());
        assert_eq!(sandbox.ok(search), "1\t1\n");
        sandbox.write("q.jsonl", json!({"text": text(limit + 1)}).to_string());
        sandbox.says(search, 1, &[&format!("the limit is {limit}")]);
    }
}

/// The cap is on address space, so that it holds whatever else the machine is doing.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "takes minutes unless it is built with --release"]
fn ten_million_short_values_fit_in_two_gibibytes_and_one_more_is_refused_in_far_less() {
    let sandbox = Sandbox::new();
    for (values, kibibytes, status) in [(10_000_000, 2 << 20, 0), (10_000_001, 400 << 10, 1)] {
        sandbox.write(
            "in.jsonl",
            format!("{{\"t\":[{}\"x\"]}}", "\"x\",".repeat(values - 1)),
        );
        let script = format!("ulimit -v {kibibytes} && exec \"$0\" index ix in.jsonl --threads 1");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_lexmap")]);
        let output = shell.current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
}
