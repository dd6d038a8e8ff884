//! `lexmap alter`.

use std::io::Write;
use std::path::PathBuf;

use super::mapping::{self, FieldArgs};
use super::open::{self, ChangeArgs, ResourceArgs};
use crate::failure::Result;
use crate::output::{Out, count, json_line, object};

/// Give fields other kinds, or drop them, in one commit; a field that no flag names stays as it is
#[derive(clap::Args)]
#[command(
    mut_arg("id", |id| id.hide(true)),
    mut_arg("text", |text| text.help("Fields to search as well; a keyword stays one too")),
    mut_arg("keyword", |keyword| keyword.help("Fields to match whole; text stays searchable too")),
    after_help = "\
Examples:
  lexmap alter shop.lexmap --number price --keyword brand
  lexmap alter shop.lexmap --text notes --drop old_price,votes"
)]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    #[command(flatten)]
    fields: FieldArgs,
    /// Fields to remove from every document; the name of an object removes all of its fields
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = mapping::name, help_heading = "Fields")]
    drop: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let mut writer =
            (self.change).open(&open::index(&self.index)?, self.resources.options())?;
        let altered = writer.alter(self.fields.mapping(), &self.drop)?;
        writer.commit()?;
        open::finish(writer)?;
        if json {
            return Ok(json_line(out, &object!(altered: altered))?);
        }
        Ok(writeln!(out, "Altered {}.", count(altered, "document"))?)
    }
}
