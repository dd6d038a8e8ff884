//! `lexmap merge`.

use std::io::Write;
use std::path::PathBuf;

use indicatif::DecimalBytes;
use lexmap::{Mapper, Settings};

use super::inspect::json_stats;
use super::open::{self, ResourceArgs};
use crate::failure::Result;
use crate::output::{Out, count, progress};

/// Compact an index to one segment, first taking in other indexes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap merge notes.lexmap
  lexmap merge all.lexmap --from part-1.lexmap part-2.lexmap")]
pub struct Args {
    /// The index's folder; with --from, it is created if need be
    index: PathBuf,
    /// Indexes whose documents to take in; on a shared id the later wins
    #[arg(long, value_name = "OTHER", num_args = 1..)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let others = self.from.iter().map(|path| open::reader(path));
        let others = others.collect::<Result<Vec<_>>>()?;
        let options = self
            .resources
            .options()
            .progress(progress::steps("Merging"));
        let stats = match others.first() {
            None => {
                let index = open::index(&self.index)?;
                index.writer_with(options)?.merge()?;
                index.reader()?.stats()
            }
            Some(first) => {
                let settings = Settings::new().analyzer(first.analyzer().clone());
                let settings = settings.store_documents(first.stores_documents());
                let mut writer = open::writer(&self.index, settings, options)?;
                Mapper::merge_from(&mut writer, &others)?;
                writer.merge()?;
                writer.index().reader()?.stats()
            }
        };
        if json {
            return Ok(json_stats(out, &stats)?);
        }
        let (documents, size) = (
            count(stats.documents(), "document"),
            DecimalBytes(stats.bytes()),
        );
        let segments = count(stats.segments() as u64, "segment");
        Ok(writeln!(
            out,
            "The index has {documents} in {segments}, {size}."
        )?)
    }
}
