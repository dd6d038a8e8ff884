//! `lexmap delete`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use super::filter::FilterArgs;
use super::open;
use crate::failure::Result;
use crate::output::{Out, count, quoted, some_of, warn};

/// Delete documents by id or by filter, and commit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap delete notes.lexmap old/a.md old/b.md
  lexmap delete shop.lexmap --filter 'brand=Acme' --filter 'year<2020'")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// The ids to delete; an unknown one gets a warning
    #[arg(
        value_name = "ID",
        required_unless_present_any = ["filter", "filter_any"],
        conflicts_with_all = ["filter", "filter_any"],
        allow_negative_numbers = true
    )]
    ids: Vec<String>,
    #[command(flatten)]
    filters: FilterArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let index = open::index(&self.index)?;
        let mut writer = index.writer()?;
        // Opened under the writer's lock, this snapshot is what the writer sees.
        let reader = index.reader()?;
        let (mut deleted, mut unknown) = (0, Vec::new());
        if let Some(query) = self.filters.query(&reader)? {
            deleted = writer.delete_matching(query)?;
        }
        for id in BTreeSet::from_iter(&self.ids) {
            if reader.contains(id)? {
                writer.delete(id)?;
                deleted += 1;
            } else {
                unknown.push(quoted(id));
            }
        }
        drop(reader);
        writer.commit()?;
        if !unknown.is_empty() {
            warn(format!("no document has the id {}", some_of(unknown)));
        }
        match json {
            true => writeln!(out, "{{\"deleted\":{deleted}}}")?,
            false => writeln!(out, "Deleted {}.", count(deleted, "document"))?,
        }
        Ok(())
    }
}
