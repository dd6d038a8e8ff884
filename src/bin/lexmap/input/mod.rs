//! Files, folders and standard input as a stream of records.
//!
//! A file that the user names is read whole or the command fails, with the file and line. A text
//! file met in a folder may be skipped, and then it is counted in the [`Notes`].

mod args;
mod flatten;
mod json;
mod notes;
mod record;
mod rows;
mod source;
mod table;
mod text;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use indicatif::ProgressBar;

pub use args::{InputArgs, encoding};
pub use notes::Notes;
pub use record::{Cell, CellKind, ID_NAMES, Record, same_name};
pub use source::Format;

use crate::failure::{Cause, Failure, Result};
use crate::output::count;
use source::Source;
use text::{Text, Unreadable};

/// More names than this in one object of a source tree's `.json` file mark a lock file or the like,
/// whose keys are data and would use up the index's fields.
const RECORD_NAMES: usize = 500;

/// Takes each record with the name of its file.
pub type Each<'a> = dyn FnMut(&str, Record) -> Result + 'a;

/// The files to read, found before any is opened.
pub struct Input {
    sources: Vec<Source>,
    args: InputArgs,
    notes: Notes,
    /// A source tree's fixtures can have more rows than it has files, and crowd those out.
    records_among_texts: u64,
}

impl Input {
    /// Lists the files of `paths`, leaving out the folder `except`: the index being written.
    pub fn find(paths: &[PathBuf], except: Option<&Path>, args: &InputArgs) -> Result<Self> {
        let (mut sources, mut notes) = (Vec::new(), Notes::default());
        for path in paths {
            if path == Path::new("-") || !path.is_dir() {
                sources.push(Source::named(path)?);
                continue;
            }
            let files = source::walk(path, except, |reason| notes.unreadable.add(reason));
            if files.is_empty() {
                let note = "has no files, apart from any hidden or ignored ones";
                notes.other.push(format!("{} {note}", path.display()));
            }
            sources.extend(files);
        }
        let args = args.clone();
        Ok(Self {
            sources,
            args,
            notes,
            records_among_texts: 0,
        })
    }

    /// One file that must hold records: JSON Lines, unless its name or `args` make it a table.
    pub fn records(path: &Path, args: &InputArgs) -> Result<Self> {
        let (source, mut args) = (Source::named(path)?, args.clone());
        if args.format == Some(Format::Text) {
            return Err(Failure::usage(
                "this file must hold records: give --format json, csv or tsv",
            ));
        }
        if source.format() == Format::Text {
            args.format.get_or_insert(Format::Json);
        }
        Ok(Self {
            sources: vec![source],
            args,
            notes: Notes::default(),
            records_among_texts: 0,
        })
    }

    /// The size of all the files, unless one of them is a pipe.
    pub fn bytes(&self) -> Option<u64> {
        self.sources.iter().map(|source| source.length).sum()
    }

    /// Calls `each` with every record, advancing `bar` by bytes. A failure of `each` that blames
    /// the input gets the record's file and line.
    pub fn read(mut self, bar: &ProgressBar, each: &mut Each) -> Result<Notes> {
        let sources = std::mem::take(&mut self.sources);
        let files = sources.len() as u64;
        for source in sources {
            match self.args.format.unwrap_or_else(|| source.format()) {
                Format::Text => _ = self.read_text(&source, bar, each)?,
                format => self.read_records(&source, format, bar, each)?,
            }
        }
        if self.records_among_texts > files && self.args.format.is_none() {
            self.notes.other.push(format!(
                "{} came from tables and JSON files among text files; --format text takes each \
                 file as one document",
                count(self.records_among_texts, "record")
            ));
        }
        Ok(self.notes)
    }

    /// Says whether the file was read, and not skipped.
    fn read_text(&mut self, source: &Source, bar: &ProgressBar, each: &mut Each) -> Result<bool> {
        match open(source, self.args.encoding, bar).and_then(Text::rest) {
            Ok(text) => {
                let cells = vec![Cell {
                    name: "text".into(),
                    value: text.into(),
                    kind: CellKind::String,
                }];
                let taken = each(&source.name, Record { cells, row: None });
                taken.map_err(|failure| failure.at(source.title()))?;
                return Ok(true);
            }
            Err(reason) if !source.walked => return Err(Failure::from(reason).at(source.title())),
            Err(Unreadable::Binary) => self.notes.binary.add(source.name.clone()),
            // A flag for the whole folder would garble the files that are right as they are.
            Err(Unreadable::Encoding(tried)) => self.notes.unreadable.add(format!(
                "{}: it is not valid {tried}; index it in a run of its own, with --encoding",
                source.name
            )),
            Err(reason) => (self.notes.unreadable).add(format!("{}: {reason}", source.name)),
        }
        Ok(false)
    }

    /// Calls `each` with the records of a JSON file or a table.
    fn parse(
        &self,
        source: &Source,
        format: Format,
        bar: &ProgressBar,
        each: &mut dyn FnMut(Record) -> Result,
    ) -> Result {
        let opened = open(source, self.args.encoding, bar);
        let mut text = opened.map_err(|reason| Failure::from(reason).at(source.title()))?;
        let outcome = match format {
            Format::Csv => table::read(&mut text, b',', &self.args, each),
            Format::Tsv => table::read(&mut text, b'\t', &self.args, each),
            Format::Json | Format::Text => json::read(&mut text, each),
        };
        outcome.map_err(|failure| failure.at(format!("{}, line {}", source.title(), text.line())))
    }

    /// Why a file is no set of records after all. A source tree is full of settings and fixtures
    /// that are named like one, so there such files are read through before any record is taken.
    fn doubt(&self, source: &Source, format: Format) -> Option<Failure> {
        let is_lines = matches!(&*source.extension(), "jsonl" | "ndjson");
        if !source.among_texts || is_lines || self.args.format.is_some() {
            return None;
        }
        let mut check = |record: Record| {
            if names(&record) > RECORD_NAMES {
                return Err(Failure::input("it has too many keys to be a record"));
            }
            (record.find(&ID_NAMES)).map_or(Ok(()), |place| record.id(place).map(drop))
        };
        (self.parse(source, format, &ProgressBar::hidden(), &mut check)).err()
    }

    fn read_records(
        &mut self,
        source: &Source,
        format: Format,
        bar: &ProgressBar,
        each: &mut Each,
    ) -> Result {
        if let Some(failure) = self.doubt(source, format) {
            if self.read_text(source, bar, each)? {
                self.notes.as_text.add(failure.message().to_owned());
            }
            return Ok(());
        }
        let (mut taken, mut wrapped) = (0_u64, None);
        let outcome = self.parse(source, format, bar, &mut |record| {
            if taken == 0 && !source.walked {
                wrapped = wrapped_list(&record);
            }
            taken += 1;
            each(&source.name, record)
        });
        if source.among_texts {
            self.records_among_texts += taken;
        }
        let title = source.title();
        match (outcome, wrapped) {
            (Ok(()), Some(list)) if taken == 1 => self.notes.other.push(format!(
                "{title} is one object, so it became one document; if the items of \"{list}\" are \
                 the documents, pipe them in: jq -c '.{list}[]' FILE | lexmap index INDEX -"
            )),
            (Ok(()), _) if taken == 0 && !source.walked => {
                self.notes.other.push(format!("{title} has no records"));
            }
            (Ok(()), _) if taken == 0 => self.notes.empty.add(title.to_owned()),
            (Ok(()), _) => {}
            (Err(failure), _) if source.walked && failure.cause() == Cause::Input => {
                let hint = "--format text takes each file as one document; an .ignore file leaves \
                            some out";
                return Err(failure.hint(hint));
            }
            (Err(failure), _) => return Err(failure),
        }
        Ok(())
    }
}

/// A whole file of settings, such as synonyms.
pub fn read_to_string(path: &Path, encoding: Option<&'static Encoding>) -> Result<String> {
    let source = Source::named(path)?;
    let text = open(&source, encoding, &ProgressBar::hidden()).and_then(Text::rest);
    text.map_err(|reason| Failure::from(reason).at(source.title()))
}

fn open(
    source: &Source,
    encoding: Option<&'static Encoding>,
    bar: &ProgressBar,
) -> Result<Text<'static>, Unreadable> {
    let encoding = encoding.unwrap_or(encoding_rs::UTF_8);
    Ok(Text::new(source.open(bar)?, encoding))
}

fn names(record: &Record) -> usize {
    let names: HashSet<_> = record.cells.iter().map(|cell| &cell.name).collect();
    names.len()
}

/// The key of a list of objects inside a record with no id, as in `{"data": [{…}, {…}]}`.
fn wrapped_list(record: &Record) -> Option<String> {
    if record.find(&ID_NAMES).is_some() {
        return None;
    }
    let mut seen = HashSet::new();
    let mut repeated = record.cells.iter().filter(|cell| !seen.insert(&cell.name));
    repeated.find_map(|cell| Some(cell.name.rsplit_once('.')?.0.to_owned()))
}
