//! `lexmap upgrade`.

use std::io::Write;
use std::path::PathBuf;

use encoding_rs::Encoding;

use super::analyze::{self, AnalyzerArgs};
use super::inspect::json_stats;
use super::open::{self, ResourceArgs};
use crate::failure::Result;
use crate::input;
use crate::output::{Out, count, progress};

/// Move an index to the newest version of its analyzer, or to another one
///
/// The stored documents are analysed again, and replace the index in one commit. The language and
/// the stop words stay as they are, unless their flags or --analyzer are given.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap upgrade notes.lexmap
  lexmap upgrade notes.lexmap --language de")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// The encoding of the --stop-words file, if it has no byte-order mark [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = input::encoding, requires = "stop_words")]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let options = self
            .resources
            .options()
            .progress(progress::steps("Merging"));
        let mut writer = open::index(&self.index)?.writer_with(options)?;
        let analyzer = self
            .analysis
            .applied_to(writer.index().analyzer().newest(), self.encoding)?;
        writer.upgrade(analyzer)?;
        let reader = writer.index().reader()?;
        if json {
            return Ok(json_stats(out, &reader.stats())?);
        }
        let documents = count(reader.stats().documents(), "document");
        let analyzer = analyze::describe_with_version(reader.analyzer());
        Ok(writeln!(
            out,
            "The index has {documents}, and the analyzer {analyzer}."
        )?)
    }
}
