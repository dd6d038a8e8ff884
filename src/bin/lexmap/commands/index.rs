//! `lexmap index`.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use lexmap::{FieldKind, Settings};

use super::analyze::AnalyzerArgs;
use super::open::{ResourceArgs, Target};
use crate::failure::Result;
use crate::input::{Input, InputArgs};
use crate::mapping::{FieldArgs, Mapping, Remembered, contradiction};
use crate::output::{Out, Safe, count, progress, some_of, warn};

/// Add documents to an index, creating it if need be
///
/// A document replaces any with the same id. The run is all or nothing, unless --commit-every is
/// given. The index remembers its analyzer, its fields' kinds, --id, --text and --no-store, so
/// later runs need not repeat them.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap index notes.lexmap ~/notes
  lexmap index shop.lexmap products.csv --id sku --keyword brand --number price
  lexmap index news.lexmap 2025.jsonl.gz 2026.jsonl.gz --text title,body --language de
  producer | lexmap index log.lexmap - --commit-every 1000 --json")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// A .jsonl, .json, .csv or .tsv file (each also .gz), any other text file, a folder, or - for
    /// JSON Lines on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Keep only ids, not the documents: a smaller index with no snippets
    #[arg(long)]
    no_store: bool,
    /// Commit after each N documents; with --json, print {"committed":TOTAL} once each is durable
    #[arg(long, value_name = "N")]
    commit_every: Option<NonZero<u64>>,
    #[command(flatten)]
    fields: FieldArgs,
    #[command(flatten)]
    analysis: AnalyzerArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

struct Run {
    target: Target,
    mapping: Mapping,
    /// Documents put so far.
    put: u64,
    /// How many of them are durable, once there has been a commit.
    committed: Option<u64>,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let start = Instant::now();
        let input = Input::find(&self.paths, Some(&self.index), &self.input)?;
        let bar = progress::bytes("Indexing", input.bytes());
        let mut run = self.open(&bar)?;
        let before = run.target.index.reader()?.stats().documents();
        let mut commit = |run: &mut Run, at_end| -> Result {
            if run.commit(at_end)? && json {
                bar.suspend(|| acknowledge(out, run.put))?;
            }
            Ok(())
        };
        let notes = input.read(&bar, &mut |source, record| {
            run.target
                .writer
                .put(run.mapping.document(source, record)?)?;
            run.put += 1;
            match self.commit_every {
                Some(every) if run.put % every == 0 => commit(&mut run, false),
                _ => Ok(()),
            }
        });
        let notes = notes.and_then(|notes| {
            bar.set_message("committing");
            commit(&mut run, true).map(|()| notes)
        });
        bar.finish_and_clear();
        let notes = notes.map_err(|failure| match run.committed {
            Some(n) => failure.hint(format!(
                "the index keeps the first {}",
                count(n, "document")
            )),
            None => failure,
        })?;
        notes.report();
        run.mapping.warnings().into_iter().for_each(warn);
        if !json {
            run.summarize(out, before, start)?;
        }
        Ok(())
    }

    fn open(&self, bar: &indicatif::ProgressBar) -> Result<Run> {
        let analyzer = self.analysis.analyzer(self.input.encoding)?;
        let settings = Settings::new()
            .analyzer(analyzer.clone())
            .store_documents(!self.no_store);
        let bar = bar.clone();
        let options = self.resources.options().progress(move |done, total| {
            bar.set_message(match done < total {
                true => format!("merging {:.0}%", done as f64 * 100.0 / total as f64),
                false => String::new(),
            });
        });
        let mut target = Target::open(&self.index, settings, options)?;
        self.analysis.check(&analyzer, target.index.analyzer())?;
        let store = target.index.stores_documents();
        if self.no_store && store {
            return Err(contradiction(
                "--no-store".into(),
                "stored documents".into(),
            ));
        }
        let writer = &mut target.writer;
        let remembered = Remembered::decode(writer.metadata(Remembered::KEY))?;
        let mapping = Mapping::new(&self.fields, writer.fields(), remembered, store)?;
        for (name, kind) in mapping.new_fields() {
            writer.declare_field(name, kind)?;
        }
        Ok(Run {
            target,
            mapping,
            put: 0,
            committed: None,
        })
    }
}

impl Run {
    /// Says whether there was anything to commit.
    fn commit(&mut self, at_end: bool) -> Result<bool> {
        if self.committed == Some(self.put) {
            return Ok(false);
        }
        if self.committed.is_none() && self.put > 0 {
            self.mapping.check_text(at_end)?;
        }
        let (writer, remembered) = (&mut self.target.writer, self.mapping.remembered().encode());
        if writer.metadata(Remembered::KEY) != Some(&remembered) {
            writer.set_metadata(Remembered::KEY, &remembered)?;
        }
        writer.commit()?;
        self.target.keep();
        self.committed = Some(self.put);
        Ok(true)
    }

    fn summarize(&self, out: &mut Out, before: u64, start: Instant) -> Result {
        let after = self.target.index.reader()?.stats().documents();
        let seconds = start.elapsed().as_secs_f64();
        write!(
            out,
            "Indexed {} in {seconds:.1} s",
            count(self.put, "document")
        )?;
        let replaced = (before + self.put).saturating_sub(after);
        if replaced > 0 {
            write!(
                out,
                ", replacing {} with the same id",
                count(replaced, "document")
            )?;
        }
        writeln!(out, ". The index has {}.", indicatif::HumanCount(after))?;
        let texts = self
            .target
            .writer
            .fields()
            .filter(|(_, kind)| *kind == FieldKind::Text);
        let texts = some_of(texts.map(|(name, _)| name));
        Ok(writeln!(out, "Searchable fields: {}", Safe(&texts))?)
    }
}

/// Stopping here on a closed pipe would report success with the input half read, so indexing goes
/// on unheard.
fn acknowledge(out: &mut Out, total: u64) -> io::Result<()> {
    match writeln!(out, "{{\"committed\":{total}}}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
