//! The `lexmap` command: a thin client of the library's public API.
#![forbid(unsafe_code)]

mod cli;
mod commands;
mod failure;
mod input;
mod interrupt;
mod output;
mod tfidf;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = match cli::Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return cli::report(&error),
    };
    let mut out = output::stdout();
    let outcome = cli.run(&mut out);
    // What was printed before a failure still goes out, and ahead of the message.
    let flushed = out.flush();
    if outcome.is_err() {
        interrupt::resume();
    }
    match outcome.and_then(|()| Ok(flushed?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
