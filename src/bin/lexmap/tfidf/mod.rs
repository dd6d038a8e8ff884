//! The TF-IDF commands.

mod classify;
mod cluster;
mod fields;
mod open;
mod similar;
mod train;
mod vectors;
pub mod weighting;
mod words;

use crate::failure::Result;
use crate::output::Out;

#[derive(clap::Subcommand)]
pub enum Command {
    Keywords(words::Keywords),
    Summarize(words::Summarize),
    Vectors(vectors::Args),
    Similar(similar::Similar),
    Duplicates(similar::Duplicates),
    Cluster(cluster::Args),
    Train(train::Args),
    Classify(classify::Args),
}

impl Command {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        match self {
            Self::Keywords(args) => args.run(out, json),
            Self::Summarize(args) => args.run(out, json),
            Self::Vectors(args) => args.run(out, json),
            Self::Similar(args) => args.run(out, json),
            Self::Duplicates(args) => args.run(out, json),
            Self::Cluster(args) => args.run(out, json),
            Self::Train(args) => args.run(out, json),
            Self::Classify(args) => args.run(out, json),
        }
    }
}
