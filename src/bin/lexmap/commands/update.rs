//! `lexmap update`.

use std::io::Write;
use std::path::PathBuf;

use lexmap::Record;

use super::filter::SelectionArgs;
use super::open::{self, ChangeArgs};
use crate::failure::{Failure, Result};
use crate::output::{Out, count, json_line, object};

/// Change some fields of the documents with these ids, words or filters, and commit
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  lexmap update mail.lexmap m1 m2 --set '{"state": "read"}'
  lexmap update shop.lexmap --filter 'brand=Acme' --set '{"price": 10, "sale": null}'"#)]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// A JSON object: each field replaces the document's, and a null removes it
    #[arg(long, value_name = "JSON")]
    set: String,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let changes = Record::from_json(&self.set).map_err(|error| {
            Failure::from(error).hint(r#"--set takes a JSON object, such as '{"state": "read"}'"#)
        })?;
        let index = open::index(&self.index)?;
        let updated = (self.selection).apply(&index, &self.change, |writer, selection| {
            writer.update_matching(selection, changes)
        })?;
        if json {
            return Ok(json_line(out, &object!(updated: updated))?);
        }
        let verb = if self.selection.dry_run {
            "Would update"
        } else {
            "Updated"
        };
        Ok(writeln!(out, "{verb} {}.", count(updated, "document"))?)
    }
}
