//! Files, folders and standard input as a stream of records.
//!
//! A file that the user names is read whole or the command fails, with the file and line. A text
//! file met in a folder may be skipped, and then it is counted in the [`Notes`].

mod args;
mod delimiter;
mod json;
mod notes;
mod rows;
mod source;
mod table;
mod text;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use indicatif::ProgressBar;
use lexmap::Record;

pub use args::{InputArgs, encoding};
pub use lexmap::shared::same_name;
pub use notes::Notes;
pub use source::Format;

use crate::failure::{Cause, Failure, Result};
use crate::output::count;
use source::Source;
use text::{Text, Unreadable};

/// More names than this in one object of a source tree's `.json` file mark a lock file or the like,
/// whose keys are data and would use up the index's fields.
const MAX_RECORD_NAMES: usize = 500;

/// Takes each record, with where it came from.
pub type Each<'a> = dyn FnMut(Origin, Record) -> Result + 'a;

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: &'a str,
    pub is_pipe: bool,
    /// The record's number in its file, from 1. A whole text file has none.
    pub row: Option<u64>,
}

impl Origin<'_> {
    /// The id of a record that has none of its own.
    pub fn id(self) -> String {
        match self.row {
            Some(row) => format!("{}:{row}", self.file),
            None => self.file.to_owned(),
        }
    }
}

/// The files to read, found before any is opened.
pub struct Input {
    sources: Vec<Source>,
    args: InputArgs,
    notes: Notes,
    /// Names that show a table's first row to be its header.
    expected_columns: Vec<String>,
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
            let files = source::list(path, except, |reason| notes.unreadable.add(reason));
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
            expected_columns: Vec::new(),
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
            expected_columns: Vec::new(),
            records_among_texts: 0,
        })
    }

    /// A table whose first row has none of these names, nor a usual one, gets a warning.
    pub fn expect_columns<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.expected_columns
            .extend(names.into_iter().map(str::to_owned));
    }

    /// Whether it is files, and no pipe, of which some are JSON or tables by their names.
    pub fn is_named_as_records(&self) -> bool {
        self.bytes().is_some()
            && self
                .sources
                .iter()
                .any(|source| source.format() != Format::Text)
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
            crate::interrupt::check()?;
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
                let origin = Origin {
                    file: &source.name,
                    is_pipe: source.length.is_none(),
                    row: None,
                };
                let taken = each(origin, Record::from_text(&source.name, text));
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

    /// Calls `each` with the records of a JSON file or a table, and the JSON of each, if any. It gives a
    /// table's header.
    fn parse(
        &self,
        source: &Source,
        format: Format,
        bar: &ProgressBar,
        each: &mut dyn FnMut(Record, &str) -> Result,
    ) -> Result<Option<table::Header>> {
        let opened = open(source, self.args.encoding, bar);
        let mut text = opened.map_err(|reason| Failure::from(reason).at(source.title()))?;
        let outcome = match format {
            Format::Csv => table::read(&mut text, b',', &self.args, &mut |row| each(row, "")),
            Format::Tsv => table::read(&mut text, b'\t', &self.args, &mut |row| each(row, "")),
            Format::Json | Format::Text => json::read(&mut text, each).map(|()| None),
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
        let mut check = |record: Record, _: &str| {
            if HashSet::<&str>::from_iter(record.names()).len() > MAX_RECORD_NAMES {
                return Err(Failure::input("it has too many keys to be a record"));
            }
            Ok(record.id(None).map(drop)?)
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
        let mut taken = 0_u64;
        let mut wrapped = None;
        let outcome = self.parse(source, format, bar, &mut |record, json| {
            if taken == 0 && !source.walked && matches!(record.id(None), Ok(None)) {
                wrapped = json::wrapped_list(json).map(|(_, path)| path);
            }
            taken += 1;
            let origin = Origin {
                file: &source.name,
                is_pipe: source.length.is_none(),
                row: Some(taken),
            };
            each(origin, record)
        });
        if source.among_texts {
            self.records_among_texts += taken;
        }
        let title = source.title();
        let outcome = outcome.map(|header| {
            if let Some(warning) =
                header.and_then(|header| header.ambiguity_warning(&self.expected_columns))
            {
                self.notes.headers.add(format!("{title}, {warning}"));
            }
        });
        match (outcome, wrapped) {
            (Ok(()), Some(list)) if taken == 1 => self.notes.other.push(format!(
                "{title} is one object, so it became one document; if the items of {list} are \
                 the documents, pipe them in: jq -c '{list}[]' FILE | lexmap index INDEX -"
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
