//! A scratch folder to run the command in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

pub struct Sandbox(tempfile::TempDir);

/// Splits at spaces, except between single quotes.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (n, part) in line.split('\'').enumerate() {
        match n % 2 {
            0 => words.extend(part.split(' ').filter(|word| !word.is_empty())),
            _ => words.push(part),
        }
    }
    words
}

/// Waits for what another process is about to do. The limit only ends a test that would hang.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox with the index `ix`, made from these JSON Lines and flags.
    pub fn indexed(lines: &str, flags: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("in.jsonl", lines);
        sandbox.ok(&format!("index ix in.jsonl {flags}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lexmap"));
        command.args(words(line)).current_dir(&self.0);
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> (String, String) {
        let Output {
            status: got,
            stdout,
            stderr,
        } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(got.code(), Some(status), "{line}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line, 0).0
    }

    /// Runs a command that must end with `status` and say each of `phrases` on standard error.
    #[track_caller]
    pub fn says(&self, line: &str, status: i32, phrases: &[&str]) {
        let (_, message) = self.run(line, status);
        for phrase in phrases {
            assert!(
                message.contains(phrase),
                "{line}: no {phrase:?} in {message}"
            );
        }
    }

    #[track_caller]
    pub fn json_lines(&self, line: &str) -> Vec<Value> {
        let output = self.ok(&format!("--json {line}"));
        output
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let [value] = self.json_lines(line).try_into().unwrap();
        value
    }

    /// The ids and scores that `search ARGUMENTS` finds.
    #[track_caller]
    pub fn scores(&self, arguments: &str) -> Vec<(String, f64)> {
        let answer = self.json(&format!("search {arguments}"));
        let pair = |hit: &Value| {
            (
                hit["id"].as_str().unwrap().into(),
                hit["score"].as_f64().unwrap(),
            )
        };
        answer["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(pair)
            .collect()
    }

    /// The ids that `search ix ARGUMENTS` finds, joined by spaces.
    #[track_caller]
    pub fn ids(&self, arguments: &str) -> String {
        let hits = self.scores(&format!("ix {arguments}")).into_iter();
        hits.map(|(id, _)| id).collect::<Vec<_>>().join(" ")
    }

    /// The documents of an index as sorted JSON Lines.
    #[track_caller]
    pub fn documents(&self, index: &str) -> Vec<String> {
        let output = self.ok(&format!("export {index}"));
        let mut lines: Vec<_> = output.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    }
}
