//! `lexmap delete`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use lexmap::{Index, RecordWriter, Selection};

use super::filter::SelectionArgs;
use super::open::{self, ChangeArgs};
use crate::failure::Result;
use crate::output::{Out, count, json_line, object, quoted, some_of, warn};

/// Delete documents by id, by their words or by filter, and commit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap delete notes.lexmap old/a.md old/b.md
  lexmap delete shop.lexmap --filter 'brand=Acme' --filter 'year<2020'
  lexmap delete mail.lexmap --query 'weekly newsletter' --dry-run")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let index = open::index(&self.index)?;
        let deleted = self
            .selection
            .apply(&index, &self.change, RecordWriter::delete)?;
        if json {
            return Ok(json_line(out, &object!(deleted: deleted))?);
        }
        let verb = if self.selection.dry_run {
            "Would delete"
        } else {
            "Deleted"
        };
        Ok(writeln!(out, "{verb} {}.", count(deleted, "document"))?)
    }
}

impl SelectionArgs {
    /// Makes a change to the selected documents in one commit, unless it is a dry run, and counts them.
    pub fn apply(
        &self,
        index: &Index,
        flags: &ChangeArgs,
        change: impl FnOnce(&mut RecordWriter, &Selection) -> lexmap::Result<u64>,
    ) -> Result<u64> {
        let (selection, reader) = (self.selection()?, index.reader()?);
        let mut unknown = Vec::new();
        for id in BTreeSet::from_iter(&self.ids) {
            if !reader.contains(id)? {
                unknown.push(quoted(id));
            }
        }
        if !unknown.is_empty() {
            warn(format!("no document has the id {}", some_of(unknown)));
        }
        if self.dry_run {
            return Ok(selection.count(&reader)?);
        }
        drop(reader);
        let mut writer = flags.open(index, open::interruptible())?;
        let changed = change(&mut writer, &selection)?;
        writer.commit()?;
        open::finish(writer)?;
        Ok(changed)
    }
}
