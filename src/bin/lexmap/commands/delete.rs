//! `lexmap delete`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use lexmap::{Query, Reader, Searcher};

use super::filter::FilterArgs;
use super::open;
use crate::failure::Result;
use crate::output::{Out, count, quoted, some_of, warn};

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
    /// The ids to delete; an unknown one gets a warning
    #[arg(
        value_name = "ID",
        required_unless_present_any = FilterArgs::NAMES.into_iter().chain(["query"]),
        conflicts_with_all = FilterArgs::NAMES.into_iter().chain(["query"]),
        allow_negative_numbers = true
    )]
    ids: Vec<String>,
    /// Delete the documents that have all these words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
    /// Count the documents, and delete none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let index = open::index(&self.index)?;
        let writer = (!self.dry_run).then(|| index.writer()).transpose()?;
        // Opened under the writer's lock, this snapshot is what the writer sees.
        let reader = index.reader()?;
        let query = self.query(&reader)?;
        let deleted = match writer {
            None => reader.count(query)?,
            Some(mut writer) => {
                drop(reader);
                let deleted = writer.delete_matching(query)?;
                writer.commit()?;
                writer.wait_for_merges()?;
                deleted
            }
        };
        if json {
            return Ok(writeln!(out, "{{\"deleted\":{deleted}}}")?);
        }
        let verb = if self.dry_run {
            "Would delete"
        } else {
            "Deleted"
        };
        Ok(writeln!(out, "{verb} {}.", count(deleted, "document"))?)
    }

    fn query(&self, reader: &Reader) -> Result<Query> {
        if self.ids.is_empty() {
            let mut request = self.filters.request();
            request.all = true;
            let searcher = Searcher::new(reader, &request);
            let searcher = searcher.map_err(|error| self.filters.explain(reader, error))?;
            return Ok(searcher.query(self.query.as_deref())?);
        }
        let mut unknown = Vec::new();
        for id in BTreeSet::from_iter(&self.ids) {
            if !reader.contains(id)? {
                unknown.push(quoted(id));
            }
        }
        if !unknown.is_empty() {
            warn(format!("no document has the id {}", some_of(unknown)));
        }
        Ok(Query::ids(&self.ids))
    }
}
