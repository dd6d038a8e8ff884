//! `lexmap index`.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use lexmap::{Filter, Record, RecordWriter, Settings, Writer};
use serde_json::json;

use super::analyze::AnalyzerArgs;
use super::mapping::FieldArgs;
use super::open::{self, ChangeArgs, ResourceArgs};
use crate::failure::{Result, contradiction};
use crate::input::{Input, InputArgs, Origin};
use crate::interrupt;
use crate::output::{Out, Safe, count, progress, some_of, warn};

/// Add documents to an index, creating it if need be
///
/// A document replaces any with the same id. The run is all or nothing, unless --commit-every is
/// given. The index remembers its analyzer, its fields' kinds, --id, --text and --no-store, so
/// later runs need not repeat them.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap index shop.lexmap products.csv --id sku --keyword brand --number price
  lexmap index news.lexmap 2025.jsonl.gz 2026.jsonl.gz --text title,body --language de
  lexmap index shop.lexmap prices.csv --update
  lexmap index rag.lexmap passages.jsonl --keyword file --replace file=a.md
  producer | lexmap index log.lexmap - --commit-every 1000 --json")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// A .jsonl, .json, .csv or .tsv file (each also .gz), any other text file, a folder, or - for
    /// JSON Lines on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change existing documents: each field given replaces its values, null removes one, and the
    /// rest stay
    #[arg(long, conflicts_with = "no_store")]
    update: bool,
    /// First delete the documents that meet this filter, in the same commit
    #[arg(long, value_name = "FILTER", conflicts_with_all = ["update", "commit_every"])]
    replace: Option<Filter>,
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
    change: ChangeArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

struct Run {
    writer: RecordWriter,
    /// Documents put so far.
    put: u64,
    /// How many of them are durable, once there has been a commit.
    committed: Option<u64>,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let start = Instant::now();
        let mut input = Input::find(&self.paths, Some(&self.index), &self.input)?;
        let bar = progress::bytes("Indexing", input.bytes());
        let writer = self.open(&bar)?;
        let before = writer.index().reader()?.stats().documents();
        let mut writer = RecordWriter::new(writer, self.fields.mapping())?;
        input.expect_columns(self.fields.names());
        input.expect_columns(writer.writer().fields().map(|(name, _)| name));
        let replace = self.replace.clone().map(|filter| {
            let mut selection = lexmap::Selection::from(filter);
            selection.time_zone = self.fields.time_zone.clone();
            writer.delete(&selection)
        });
        let deleted = replace.transpose()?.unwrap_or(0);
        let mut run = Run {
            writer,
            put: 0,
            committed: None,
        };
        let mut commit = |run: &mut Run, at_end| -> Result {
            interrupt::check()?;
            if at_end {
                self.change.set_metadata(&mut run.writer)?;
                run.writer.commit_last()?;
            } else {
                run.writer.commit()?;
            }
            if run.committed.replace(run.put) != Some(run.put) && json {
                bar.suspend(|| acknowledge(out, run.put))?;
            }
            Ok(())
        };
        let notes = input.read(&bar, &mut |origin, record| {
            run.add(origin, record, self.update)?;
            match self.commit_every {
                Some(every) if run.put % every == 0 => commit(&mut run, false),
                _ => Ok(()),
            }
        });
        bar.set_message("committing");
        let notes = notes.and_then(|notes| commit(&mut run, true).map(|()| notes));
        let warnings = run.writer.warnings();
        let finished = notes.and_then(|notes| Ok((notes, open::finish(run.writer)?)));
        bar.finish_and_clear();
        let (notes, index) = finished.map_err(|failure| match run.committed {
            Some(n) => failure.hint(format!(
                "the index keeps the first {}",
                count(n, "document")
            )),
            None => failure,
        })?;
        notes.report();
        warnings.into_iter().for_each(warn);
        if json {
            return Ok(());
        }
        if self.update {
            return Ok(writeln!(out, "Made {}.", count(run.put, "update"))?);
        }
        let reader = index.reader()?;
        let (after, seconds) = (reader.stats().documents(), start.elapsed().as_secs_f64());
        write!(
            out,
            "Indexed {} in {seconds:.1} s",
            count(run.put, "document")
        )?;
        let replaced = (before + run.put).saturating_sub(after);
        if replaced > 0 {
            let reason = if deleted > 0 { "" } else { " with the same id" };
            write!(out, ", replacing {}{reason}", count(replaced, "document"))?;
        }
        writeln!(out, ". The index has {}.", indicatif::HumanCount(after))?;
        let texts = reader.fields().filter(|(_, kind)| kind.is_text());
        let texts = some_of(texts.map(|(name, _)| name));
        Ok(writeln!(out, "Searchable fields: {}", Safe(&texts))?)
    }

    fn open(&self, bar: &indicatif::ProgressBar) -> Result<Writer> {
        let analyzer = self.analysis.analyzer(self.input.encoding)?;
        let settings = Settings::new()
            .analyzer(analyzer.clone())
            .store_documents(!self.no_store);
        let bar = bar.clone();
        let options = self.resources.options().progress(move |done, total| {
            if done < total {
                bar.set_message(format!(
                    "merging {:.0}%",
                    done as f64 * 100.0 / total as f64
                ));
            } else {
                bar.set_message("");
            }
        });
        let options = self.change.lock.add_to(options);
        let writer = if self.update {
            open::index(&self.index)?.writer_with(options)?
        } else {
            open::writer(&self.index, settings, options)?
        };
        self.analysis.check(&analyzer, writer.index().analyzer())?;
        let store = writer.index().stores_documents();
        if self.no_store && store {
            return Err(contradiction(
                "--no-store".into(),
                "stored documents".into(),
            ));
        }
        Ok(writer)
    }
}

impl Run {
    fn add(&mut self, origin: Origin, record: Record, is_update: bool) -> Result {
        match origin.row {
            _ if is_update => self.writer.update(record),
            _ if origin.is_pipe => self.writer.put_piped(record),
            Some(row) => self.writer.put_row(record, origin.file, row),
            None => self.writer.put(record),
        }?;
        self.put += 1;
        Ok(())
    }
}

/// Stopping here on a closed pipe would report success with the input half read, so indexing goes
/// on unheard.
fn acknowledge(out: &mut Out, total: u64) -> io::Result<()> {
    match writeln!(out, "{}", json!({"committed": total})).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
