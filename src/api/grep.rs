//! The lines of a field that match a pattern.

use super::Reader;
use crate::error::Result;
use crate::query::Query;
use crate::query::pattern::{self, Pattern, Source};
use crate::search::SearchOptions;

/// What [`Reader::grep`] looks for: a pattern, a line at a time, as ripgrep does.
///
/// ```
/// let index = lexmap::Index::in_memory()?;
/// let mut writer = index.writer()?;
/// writer.put(lexmap::Document::new("a.rs").text("text", "let a = 1;\nx.unwrap_or(0);\n"))?;
/// writer.commit()?;
///
/// let (reader, options) = (index.reader()?, lexmap::SearchOptions::new());
/// let mut found = reader.grep(&lexmap::Grep::new("text", r"unwrap\w*\("), &options)?;
/// let (id, lines) = found.next().ok_or("no match")??;
/// assert_eq!((&*id, lines), ("a.rs", vec![(2, "x.unwrap_or(0);".to_owned())]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Grep {
    field: String,
    source: Source,
    filter: Option<Query>,
}

impl Grep {
    /// For a [regular expression](Query::regex), whose `^` and `$` are the ends of a line.
    pub fn new(field: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            source: Source {
                text: pattern.into(),
                is_regex: true,
                ignores_case: false,
                by_line: true,
            },
            filter: None,
        }
    }

    /// Whether the pattern is the very characters to find.
    pub fn fixed(mut self, is_fixed: bool) -> Self {
        self.source.is_regex = !is_fixed;
        self
    }

    /// Whether it matches in any letter case.
    pub fn ignore_case(mut self, ignores_case: bool) -> Self {
        self.source.ignores_case = ignores_case;
        self
    }

    /// Only the documents that match `filter` too.
    pub fn filter(mut self, filter: impl Into<Query>) -> Self {
        self.filter = Some(Query::all(self.filter.into_iter().chain([filter.into()])));
        self
    }
}

/// A document's id, and its matching lines, each with its number.
type Lines = (String, Vec<(u64, String)>);

impl Reader {
    /// Each document that has a matching line, by id, with those lines and their numbers from 1. A
    /// line ends at a line feed, and the lines of several values are numbered on. Of `options`, only
    /// the deadline and the cancel flag apply.
    ///
    /// # Errors
    /// As [`search_with`](Self::search_with), here and for each document.
    pub fn grep(
        &self,
        grep: &Grep,
        options: &SearchOptions,
    ) -> Result<impl Iterator<Item = Result<Lines>> + use<>> {
        let matching = Query::of_pattern(grep.field.clone(), grep.source.clone());
        let options = options.for_best(usize::MAX);
        let hits = self.search_with(grep.filter.iter().fold(matching, Query::filter), &options)?;
        let (reader, field, pattern) = (
            self.clone(),
            grep.field.clone(),
            Pattern::new(&grep.source)?,
        );
        Ok(hits
            .into_iter()
            .filter_map(|hit| hit.address)
            .map(move |address| {
                options.check_cancelled()?;
                let (segment, meter) = (
                    reader.0.corpus.segment(address.segment),
                    options.cancellation.meter(),
                );
                let document = segment.known_document(&mut segment.stored(), address.doc)?;
                let values = document
                    .get_all(&field)
                    .filter_map(|value| value.filtered_keyword().or(value.as_str()));
                let mut lines = Vec::new();
                for (number, line) in
                    (1..).zip(values.flat_map(|value| pattern::lines(value.as_bytes())))
                {
                    if pattern.occurs_in(line, &meter)? {
                        lines.push((number, String::from_utf8_lossy(line).into_owned()));
                    }
                }
                Ok((document.id().to_owned(), lines))
            }))
    }
}
