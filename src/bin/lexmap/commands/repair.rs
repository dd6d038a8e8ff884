//! `lexmap backup`, `check` and `salvage`: keeping data safe.

use std::io::Write;
use std::path::PathBuf;

use lexmap::Index;

use super::analyze::AnalyzerArgs;
use super::inspect::size;
use super::open;
use crate::failure::{Result, chain};
use crate::output::{Out, Safe, count, json_line, object, progress, warn};

/// Make a consistent copy of an index, while a writer goes on
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lexmap backup notes.lexmap /mnt/backups/notes-monday.lexmap")]
pub struct Backup {
    /// The index's folder
    index: PathBuf,
    /// A new or empty folder for the copy, which is itself an index
    dest: PathBuf,
}

impl Backup {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let index = open::index(&self.index)?;
        progress::during("Copying", || index.backup(&self.dest))?;
        let stats = open::reader(&self.dest)?.stats();
        if json {
            return Ok(json_line(out, &stats)?);
        }
        let size = size(&stats);
        let dest = self.dest.to_string_lossy();
        Ok(writeln!(out, "Copied {size}, to {}.", Safe(&dest))?)
    }
}

/// Verify every byte and invariant of an index; fails and names the damage if there is any
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lexmap check notes.lexmap")]
pub struct Check {
    /// The index's folder
    index: PathBuf,
}

impl Check {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let index = open::index(&self.index)?;
        progress::during("Checking", || index.check())?;
        if json {
            return Ok(json_line(out, &object!(ok: true))?);
        }
        let stats = index.reader()?.stats();
        let size = size(&stats);
        Ok(writeln!(out, "No damage in {size}.")?)
    }
}

/// Copy what is still readable in a damaged index into a new one, and say what was lost
///
/// The analysis flags say what the index was created with. They are needed only if its manifest is
/// lost and lexmap 0.1 wrote it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap salvage notes.lexmap rescued.lexmap
  lexmap salvage notes.lexmap rescued.lexmap --json > lost.json")]
pub struct Salvage {
    /// The damaged index's folder, which is left as it is
    index: PathBuf,
    /// A new or empty folder for the new index
    dest: PathBuf,
    #[command(flatten)]
    analysis: Option<AnalyzerArgs>,
}

impl Salvage {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let analyzer = self
            .analysis
            .map(|flags| flags.analyzer(None))
            .transpose()?;
        let salvage = progress::during("Salvaging", || match &analyzer {
            Some(analyzer) => Index::salvage_with(&self.index, &self.dest, analyzer),
            None => Index::salvage(&self.index, &self.dest),
        })?;
        let recovered = salvage.recovered();
        let lost = salvage.lost();
        let ids = salvage.lost_ids();
        let problems: Vec<_> = salvage
            .problems()
            .iter()
            .map(|error| chain(error))
            .collect();
        if json {
            let report =
                object!(recovered: recovered, lost: lost, lost_ids: ids, problems: problems);
            return Ok(json_line(out, &report)?);
        }
        problems.iter().for_each(warn);
        writeln!(
            out,
            "Recovered {} and lost {lost}.",
            count(recovered, "document")
        )?;
        for id in ids {
            writeln!(out, "  lost: {}", Safe(id))?;
        }
        let nameless = lost.saturating_sub(ids.len() as u64);
        if nameless > 0 {
            writeln!(
                out,
                "  lost: {} whose id is unreadable too",
                count(nameless, "document")
            )?;
        }
        Ok(())
    }
}
