//! `lexmap purge`.

use std::io::Write;
use std::path::PathBuf;

use lexmap::Writer;

use super::open::{self, ChangeArgs, ResourceArgs};
use crate::failure::Result;
use crate::output::{Out, count, json_line, progress};

/// Erase deleted and replaced documents, and replaced values, from the index's folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap purge mail.lexmap")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let options = (self.resources.options()).progress(progress::steps("Purging"));
        let mut writer = self.change.open(&open::index(&self.index)?, options)?;
        let rewritten = count(writer.committing(Writer::purge)?, "segment");
        let index = open::finish(writer)?;
        if json {
            return Ok(json_line(out, &index.reader()?.stats())?);
        }
        Ok(writeln!(
            out,
            "Rewrote {rewritten}. No deleted or replaced data is left."
        )?)
    }
}
