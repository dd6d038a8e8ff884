//! The list of commands.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    alter, analyze, delete, grep, index, inspect, merge, purge, repair, search, serve, sync,
    update, upgrade,
};
use crate::failure::Result;
use crate::output::{Out, Safe};

/// A persistent full-text index: BM25 search and TF-IDF over your documents
#[derive(Parser)]
#[command(
    name = "lexmap",
    version,
    after_help = "\
Examples:
  lexmap sync notes.lexmap ~/notes
  lexmap search notes.lexmap 'boiler repair'
  lexmap help search

Exit status: 0 on success, with or without hits; 1 on failure; 2 on wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object per line
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Index(Box<index::Args>),
    Sync(Box<sync::Args>),
    Search(Box<search::Args>),
    Grep(grep::Args),
    Serve(serve::Args),
    Get(inspect::Get),
    Update(update::Args),
    Delete(delete::Args),
    Stats(inspect::Stats),
    Export(inspect::Export),
    Analyze(analyze::Args),
    Alter(Box<alter::Args>),
    Merge(merge::Args),
    Purge(purge::Args),
    Upgrade(upgrade::Args),
    Backup(repair::Backup),
    Check(repair::Check),
    Salvage(repair::Salvage),
    #[command(flatten)]
    TfIdf(Box<crate::tfidf::Command>),
    /// Print a script that completes lexmap's commands and flags in a shell
    #[command(after_help = "\
Examples:
  source <(lexmap completions bash)
  lexmap completions zsh > ~/.zfunc/_lexmap
  lexmap completions fish > ~/.config/fish/completions/lexmap.fish")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn run(self, out: &mut Out) -> Result {
        let json = self.json;
        match self.command {
            Command::Index(args) => args.run(out, json),
            Command::Sync(args) => args.run(out, json),
            Command::Search(args) => args.run(out, json),
            Command::Grep(args) => args.run(out, json),
            Command::Serve(args) => args.run(out),
            Command::Get(args) => args.run(out, json),
            Command::Update(args) => args.run(out, json),
            Command::Delete(args) => args.run(out, json),
            Command::Stats(args) => args.run(out, json),
            Command::Export(args) => args.run(out),
            Command::Analyze(args) => args.run(out, json),
            Command::Alter(args) => args.run(out, json),
            Command::Merge(args) => args.run(out, json),
            Command::Purge(args) => args.run(out, json),
            Command::Upgrade(args) => args.run(out, json),
            Command::Backup(args) => args.run(out, json),
            Command::Check(args) => args.run(out, json),
            Command::Salvage(args) => args.run(out, json),
            Command::TfIdf(command) => command.run(out, json),
            Command::Completions { shell } => {
                // The generator panics if a write fails, as it does on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "lexmap", &mut script);
                Ok(out.write_all(&script)?)
            }
        }
    }
}

/// Prints help, the version or a usage error. The last quotes arguments, so it is escaped.
pub fn report(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    for line in error.render().to_string().lines() {
        let _ = writeln!(io::stderr(), "{}", Safe(line));
    }
    ExitCode::from(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_accepted() {
        for command in Cli::command().get_subcommands() {
            let examples = command.get_after_help().unwrap().to_string();
            for line in examples.lines().skip(1) {
                let calls = line.split(" > ").next().unwrap().split(" | ");
                for call in calls.filter_map(|call| call.find("lexmap ").map(|at| &call[at..])) {
                    // Odd parts are between single quotes.
                    let parts = call.trim_end_matches(')').split('\'').enumerate();
                    let words = parts.flat_map(|(n, part)| match n % 2 {
                        0 => part.split_whitespace().collect(),
                        _ => vec![part],
                    });
                    assert!(Cli::try_parse_from(words).is_ok(), "{line}");
                }
            }
        }
    }

    #[test]
    fn every_command_has_an_example_and_every_flag_has_help() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let name = command.get_name();
            let examples = command.get_after_help().map(ToString::to_string);
            assert!(
                examples.is_some_and(|text| text.contains(&format!("lexmap {name}"))),
                "{name}"
            );
            for argument in command.get_arguments() {
                assert!(
                    argument.get_help().is_some(),
                    "{name} {}",
                    argument.get_id()
                );
            }
        }
    }
}
