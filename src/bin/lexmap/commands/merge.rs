//! `lexmap merge`.

use std::io::Write;
use std::path::PathBuf;

use indicatif::DecimalBytes;
use lexmap::{Mapping, RecordWriter, Settings, Writer};

use super::open::{self, ChangeArgs, ResourceArgs};
use crate::failure::Result;
use crate::output::{Out, count, json_line, progress};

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
    change: ChangeArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let others = self.from.iter().map(|path| open::reader(path));
        let others = others.collect::<Result<Vec<_>>>()?;
        let options = self.resources.options();
        let options = options.progress(progress::steps("Merging"));
        let mut writer = match others.first() {
            None => self.change.open(&open::index(&self.index)?, options)?,
            Some(first) => {
                let settings = Settings::new().analyzer(first.analyzer().clone());
                let settings = settings.store_documents(first.stores_documents());
                let writer = open::writer(&self.index, settings, self.change.lock.add_to(options))?;
                let mut writer = RecordWriter::new(writer, Mapping::new())?;
                writer.merge_from(&others)?;
                self.change.set_metadata(&mut writer)?;
                writer
            }
        };
        writer.committing(Writer::merge)?;
        let stats = open::finish(writer)?.reader()?.stats();
        if json {
            return Ok(json_line(out, &stats)?);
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
