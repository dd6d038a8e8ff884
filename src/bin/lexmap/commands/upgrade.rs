//! `lexmap upgrade`.

use std::io::Write;
use std::path::PathBuf;

use encoding_rs::Encoding;

use super::analyze::{self, AnalyzerArgs};
use super::open::{self, ChangeArgs, ResourceArgs};
use crate::failure::Result;
use crate::input;
use crate::output::{Out, count, json_line, progress};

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
    change: ChangeArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let options = self.resources.options();
        let options = options.progress(progress::steps("Merging"));
        let mut writer = self.change.open(&open::index(&self.index)?, options)?;
        let newest = writer.writer().index().analyzer().newest();
        let analyzer = self.analysis.applied_to(newest, self.encoding)?;
        writer.committing(|writer| writer.upgrade(analyzer))?;
        let reader = open::reader(&self.index)?;
        if json {
            return Ok(json_line(out, &reader.stats())?);
        }
        let documents = count(reader.stats().documents(), "document");
        let analyzer = analyze::describe_with_version(reader.analyzer());
        Ok(writeln!(
            out,
            "The index has {documents}, and the analyzer {analyzer}."
        )?)
    }
}
