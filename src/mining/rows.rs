//! Turns the postings, which go by term, into rows, which go by document.

use std::io::Write;
use std::ops::Range;

use tempfile::TempDir;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::Space;
use super::columns::Columns;
use super::norms::Norms;
use crate::error::{Error, Result};
use crate::storage::{Bytes, Folder, Storage};

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Entry {
    pub column: u32,
    pub weight: f32,
}

/// A sparse matrix. Each row has an entry for each of its selected terms, in their order.
pub(super) struct Rows {
    entries: Entries,
    spans: Vec<Range<usize>>,
}

enum Entries {
    Heap(Vec<Entry>),
    /// The map is dropped before its folder.
    Mapped {
        map: Box<dyn Bytes>,
        _folder: TempDir,
    },
}

impl Rows {
    /// `spans` has each row's part of `entries`.
    pub fn new(entries: Vec<Entry>, spans: Vec<Range<usize>>) -> Self {
        Self {
            entries: Entries::Heap(entries),
            spans,
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn clear(&mut self, row: usize) {
        self.spans[row] = 0..0;
    }

    /// The entries of all the rows, in no promised order.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        match &self.entries {
            Entries::Heap(entries) => entries,
            Entries::Mapped { map, .. } => {
                <[Entry]>::ref_from_bytes(map.bytes()).unwrap_or_default()
            }
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[Entry] {
        self.entries()
            .get(self.spans[row].clone())
            .unwrap_or_default()
    }
}

/// Cuts `0..len` into runs whose sizes add up to no more than `max_size`, or which have one member.
pub(super) fn runs(
    len: usize,
    max_size: usize,
    size: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut total = 0;
    for at in 0..len {
        let size = size(at);
        total += size;
        if total > max_size && at > start {
            runs.push(start..at);
            (start, total) = (at, size);
        }
    }
    runs.extend((start < len).then_some(start..len));
    runs
}

/// All that is needed to make the row of any document.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub columns: &'a Columns,
    /// By document, as is `scales`.
    pub terms: &'a [u32],
    pub scales: &'a [f64],
}

impl<'a> Source<'a> {
    /// For rows as the weighting scales them.
    pub fn weighted(columns: &'a Columns, norms: &'a Norms) -> Self {
        Self {
            columns,
            terms: &norms.terms,
            scales: norms.scales(),
        }
    }
}

impl Space<'_> {
    /// Cuts `docs` into runs whose rows fit the job's memory.
    pub(super) fn batches(&self, source: Source, docs: &[u32]) -> Vec<Range<usize>> {
        let max_entries = self.job.memory / size_of::<Entry>();
        runs(docs.len(), max_entries, |row| {
            source.terms[docs[row] as usize] as usize
        })
    }

    /// The rows of `docs`, on the heap, from one pass over the postings.
    pub(super) fn batch(&self, source: Source, docs: &[u32]) -> Result<Rows> {
        let mut sorted = docs.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let terms_of = |doc: u32| source.terms[doc as usize] as usize;
        let mut starts = vec![0; self.documents()];
        let mut total = 0;
        for &doc in &sorted {
            starts[doc as usize] = total;
            total += terms_of(doc);
        }
        let span_of = |&doc: &u32| starts[doc as usize]..starts[doc as usize] + terms_of(doc);
        let spans = docs.iter().map(span_of).collect();
        drop(starts);

        let mut entries = vec![Entry::default(); total];
        let parts = self.parts(&sorted);
        let stage = self.job.stage(Self::sweep_work(source.columns, &parts));
        let mut rest = &mut entries[..];
        let tasks = parts.iter().map(|&part| {
            let len: usize = part.docs.iter().map(|&doc| terms_of(doc)).sum();
            (part, rest.split_off_mut(..len).unwrap_or_default())
        });
        self.job.map(tasks, |(part, entries)| {
            // Where each document's next entry goes, and its scale. The unwanted point past the end.
            let mut slots = vec![(usize::MAX, 0.0); part.span().len()];
            let mut next = 0;
            for &doc in part.docs {
                slots[doc as usize - part.span().start] = (next, source.scales[doc as usize]);
                next += terms_of(doc);
            }
            self.sweep(source.columns, part, &stage, |column, at, count| {
                let (next, scale) = &mut slots[at];
                if let Some(entry) = entries.get_mut(*next) {
                    let weight = self.statistics.damping.of(count) * source.columns.idfs[column];
                    (entry.column, entry.weight) = (column as u32, (weight * *scale) as f32);
                    *next += 1;
                }
            })
        })?;
        Ok(Rows::new(entries, spans))
    }

    /// The rows of `docs`. If they outgrow the job's memory, they are mapped from a temporary file.
    pub(super) fn rows(&self, source: Source, docs: &[u32]) -> Result<Rows> {
        const NAME: &str = "rows";
        let batches = self.batches(source, docs);
        if batches.len() <= 1 {
            return self.batch(source, docs);
        }
        let failed = |error| Error::io(&std::env::temp_dir(), "keep vectors in a file", error);
        let temporary = TempDir::with_prefix("lexmap-").map_err(failed)?;
        let folder = Folder::new(temporary.path());
        let mut file = folder.create(NAME).map_err(failed)?;
        let mut spans = Vec::with_capacity(docs.len());
        let mut written = 0;
        for batch in batches {
            let rows = self.batch(source, &docs[batch])?;
            file.write_all(rows.entries().as_bytes()).map_err(failed)?;
            spans.extend(
                rows.spans
                    .iter()
                    .map(|span| span.start + written..span.end + written),
            );
            written += rows.entries().len();
        }
        drop(file);
        let map = folder.map(NAME).map_err(failed)?;
        // Where a mapped file can be removed, a job that is killed then leaves no bytes behind.
        let _ = folder.remove(NAME);
        Ok(Rows {
            entries: Entries::Mapped {
                map,
                _folder: temporary,
            },
            spans,
        })
    }

    /// Every row, scaled to a length of 1.
    pub(super) fn unit_rows(&self, columns: &Columns) -> Result<Rows> {
        let norms = self.norms_from(columns)?;
        let source = Source {
            columns,
            terms: &norms.terms,
            scales: &norms.inverse,
        };
        self.rows(source, self.order()?)
    }

    pub(super) fn source<'c>(&'c self, columns: &'c Columns) -> Result<Source<'c>> {
        Ok(Source::weighted(columns, self.norms_from(columns)?))
    }
}
