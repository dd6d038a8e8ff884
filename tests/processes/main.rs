//! Real processes on the real file system. `docs/durability.md` describes the long form.

mod creation;
mod folders;
#[cfg(unix)]
mod forks;
mod kills;
#[cfg(unix)]
mod limits;
mod service;
mod turns;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Picks the size of a test: `long` if `LEXMAP_LONG` is set.
fn size<T>(quick: T, long: T) -> T {
    if env::var_os("LEXMAP_LONG").is_some() {
        long
    } else {
        quick
    }
}

/// In a process that [`child`] started, its role and its index.
fn role() -> Option<(String, PathBuf)> {
    Some((
        env::var("LEXMAP_ROLE").ok()?,
        env::var_os("LEXMAP_INDEX")?.into(),
    ))
}

/// Runs the calling test again, in a process of its own that has a [`role`].
fn child(role: &str, index: &Path) -> Command {
    child_by(&[], &env::current_exe().unwrap(), role, index)
}

/// As [`child`], by way of `launcher`, from this `program`.
fn child_by(launcher: &[&str], program: &Path, role: &str, index: &Path) -> Command {
    // Under qemu, Cargo's runner must start the child too. Wine starts it unaided.
    let prefix = format!("CARGO_TARGET_{}_", env::consts::ARCH.to_uppercase());
    let runner =
        env::vars().find(|(name, _)| name.starts_with(&prefix) && name.ends_with("_RUNNER"));
    let runner = runner
        .iter()
        .filter(|_| cfg!(unix))
        .flat_map(|(_, words)| words.split_whitespace());
    let mut words = launcher
        .iter()
        .copied()
        .chain(runner)
        .chain(program.to_str());
    let mut command = Command::new(words.next().unwrap());
    command
        .args(words)
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
            "--quiet",
        ])
        .env("LEXMAP_ROLE", role)
        .env("LEXMAP_INDEX", index)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    command
}

/// The numbers that a child printed after `label`, each on a whole line.
fn reported(output: &[u8], label: &str) -> Vec<u64> {
    let lines = str::from_utf8(output).unwrap().split_inclusive('\n');
    let numbers = lines.filter_map(|line| line.strip_prefix(label)?.strip_suffix('\n'));
    numbers
        .map(|number| number.trim().parse().unwrap())
        .collect()
}

/// The number of files in a folder, and their bytes.
fn usage(folder: &Path) -> (usize, u64) {
    let lengths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().len());
    lengths.fold((0, 0), |(files, bytes), len| (files + 1, bytes + len))
}
