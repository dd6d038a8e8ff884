//! The matrix of weights, streamed as vectors or as text.

use std::borrow::Borrow;
use std::fmt;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use super::columns::Columns;
use super::norms::Norms;
use super::rows::{self, Entry, Rows, Source};
use super::terms::Terms;
use super::vector::Counts;
use super::{Space, Vector};
use crate::document::Document;
use crate::error::{Error, Result};

/// One task formats about this many entries, into about a megabyte.
const TASK_ENTRIES: usize = 50_000;
/// A report takes a lock, which costs as much as making a short row.
const REPORTED_ROWS: usize = 1024;
/// New documents are analysed in tasks of this many, a few milliseconds' work.
const TASK_DOCUMENTS: usize = 64;
/// So that the threads rarely wait for the last task of a round.
const TASKS_PER_THREAD: usize = 16;

/// The weights of many documents: a row for each, and a column for each selected term of the index.
/// A row has an entry for each of its terms, even where the weight is 0.
///
/// It needs no stored text. The rows of the index's documents are made as they are read, in batches that fit
/// [`TfIdf::memory`](crate::TfIdf::memory) at 8 bytes an entry; each batch takes one pass over the
/// postings. Reading them can fail as any [`TfIdf`](crate::TfIdf) job can.
pub struct Matrix<'a> {
    space: Space<'a>,
    columns: Columns,
    content: Content<'a>,
}

enum Content<'a> {
    /// Documents of the index, whose rows come from its postings.
    Indexed { norms: &'a Norms, docs: Vec<u32> },
    /// Other documents, whose rows are made already.
    New { ids: Terms, rows: Arc<Rows> },
}

impl Columns {
    pub(super) fn vector(&self, row: &[Entry]) -> Vector {
        let mut vector = Vector::default();
        for entry in row {
            vector.push(self.terms.get(entry.column as usize), entry.weight);
        }
        vector
    }
}

/// Automatic ids are numbers, or a file's name with a colon and a number. Those numbers go by their
/// values, which keeps the order of the table that they came from.
fn row_key(id: &str) -> (&str, usize, &str) {
    let (name, number) = id.split_at(id.rfind(':').map_or(0, |colon| colon + 1));
    if number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit()) {
        return (id, 0, "");
    }
    let digits = number.trim_start_matches('0');
    (name, digits.len(), digits)
}

impl<'a> Space<'a> {
    pub fn matrix(self) -> Result<Matrix<'a>> {
        let keyed = self.order()?.iter();
        let keyed = keyed.map(|&doc| Ok((row_key(self.id(doc)?), doc)));
        let mut keyed = keyed.collect::<Result<Vec<_>>>()?;
        keyed.sort_by_key(|&(key, _)| key);
        self.matrix_with(keyed.into_iter().map(|(_, doc)| doc).collect())
    }

    pub fn matrix_of(self, ids: impl Iterator<Item = impl AsRef<str>>) -> Result<Matrix<'a>> {
        let docs = ids
            .map(|id| self.find(id.as_ref()))
            .collect::<Result<_>>()?;
        self.matrix_with(docs)
    }

    fn matrix_with(self, docs: Vec<u32>) -> Result<Matrix<'a>> {
        let columns = self.columns()?;
        let norms = self.norms_from(&columns)?;
        Ok(Matrix {
            space: self,
            columns,
            content: Content::Indexed { norms, docs },
        })
    }

    pub fn matrix_of_new(
        self,
        mut documents: impl Iterator<Item = impl Borrow<Document>>,
    ) -> Result<Matrix<'a>> {
        let columns = self.columns()?;
        let pivot = self.pivot()?;
        let stage = self.job.stage(documents.size_hint().0);
        let round_size = self
            .job
            .threads()
            .saturating_mul(TASK_DOCUMENTS * TASKS_PER_THREAD);
        let mut ids = Terms::default();
        let mut entries = Vec::new();
        let mut spans = Vec::new();
        loop {
            let round: Vec<_> = documents.by_ref().take(round_size).collect();
            let round: Vec<&Document> = round.iter().map(Borrow::borrow).collect();
            let rows = self.job.map(round.chunks(TASK_DOCUMENTS), |task| {
                let rows = task
                    .iter()
                    .map(|document| self.new_row(document, &columns, pivot));
                rows.collect::<Result<Vec<_>>>()
            })?;
            for (document, row) in round.iter().zip(rows.iter().flatten()) {
                ids.push(document.id());
                spans.push(entries.len()..entries.len() + row.len());
                entries.extend_from_slice(row);
            }
            stage.advance(round.len())?;
            if round.len() < round_size {
                break;
            }
        }
        let rows = Arc::new(Rows::new(entries, spans));
        Ok(Matrix {
            space: self,
            columns,
            content: Content::New { ids, rows },
        })
    }

    fn new_row(&self, document: &Document, columns: &Columns, pivot: f64) -> Result<Vec<Entry>> {
        let known = |term| {
            Ok(columns
                .terms
                .find(term)
                .map(|column| (column, columns.idfs[column])))
        };
        let counts = Counts::of_document(self.analyzer, document, None);
        let (weights, _) = counts.weigh(self.weighting(), pivot, known)?;
        let entry = |(column, weight)| Entry {
            column: column as u32,
            weight: weight as f32,
        };
        Ok(weights.into_iter().map(entry).collect())
    }
}

impl Matrix<'_> {
    /// The term of each column, in the order of their bytes.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.terms.iter()
    }

    /// The id of each row.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = Result<&str>> {
        (0..self.len()).map(|row| self.id(row))
    }

    /// The id and the vector of each row. They are made as the iterator advances.
    pub fn rows(&self) -> impl Iterator<Item = Result<(&str, Vector)>> {
        let stage = self.space.job.stage(self.len());
        let vectors = self.batches().flat_map(move |batch| {
            let len = batch.as_ref().map_or(1, |(_, rows)| rows.len());
            let mut batch = batch.map_err(Some);
            (0..len).filter_map(move |row| match &mut batch {
                Ok((first, rows)) => Some(Ok((*first + row, self.columns.vector(rows.get(row))))),
                Err(error) => error.take().map(Err),
            })
        });
        vectors.map(move |made| {
            let (row, vector) = made?;
            if (row + 1) % REPORTED_ROWS == 0 || row + 1 == self.len() {
                stage.advance(REPORTED_ROWS)?;
            }
            Ok((self.id(row)?, vector))
        })
    }

    /// Calls `visit` with the row, the column and the weight of each entry, by row and then by
    /// column, both counted from 0. It is the quickest way to fill another library's sparse matrix.
    pub fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, f32)) -> Result<()> {
        let stage = self.space.job.stage(self.len());
        for batch in self.batches() {
            let (first, rows) = batch?;
            for row in 0..rows.len() {
                for entry in rows.get(row) {
                    visit(first + row, entry.column as usize, entry.weight);
                }
            }
            stage.advance(rows.len())?;
        }
        Ok(())
    }

    /// Writes the SVMlight format: a line for each row, with the target 0 and columns counted from 1.
    /// It writes in large pieces, so `out` needs no buffer.
    ///
    /// # Errors
    /// [`Io`](crate::ErrorKind::Io) if `out` fails.
    pub fn write_svmlight(&self, out: impl Write) -> Result<()> {
        self.write(out, |text, _, entries| {
            text.push(b'0');
            for entry in entries {
                text.push(b' ');
                put_entry(text, entry, b':');
            }
            text.push(b'\n');
        })
    }

    /// Writes the Matrix Market coordinate format, with rows and columns counted from 1. It writes in
    /// large pieces, so `out` needs no buffer.
    ///
    /// # Errors
    /// [`Io`](crate::ErrorKind::Io) if `out` fails.
    pub fn write_matrix_market(&self, mut out: impl Write) -> Result<()> {
        let rows = self.len();
        let columns = self.columns.terms.len();
        let entries: u64 = match &self.content {
            Content::Indexed { norms, docs } => docs
                .iter()
                .map(|&doc| u64::from(norms.terms[doc as usize]))
                .sum(),
            Content::New { rows, .. } => rows.entries().len() as u64,
        };
        let header = "%%MatrixMarket matrix coordinate real general";
        writeln!(out, "{header}\n{rows} {columns} {entries}").map_err(Error::output)?;
        self.write(out, |text, row, entries| {
            let mut digits = itoa::Buffer::new();
            let row = digits.format(row + 1).as_bytes();
            for entry in entries {
                text.extend_from_slice(row);
                text.push(b' ');
                put_entry(text, entry, b' ');
                text.push(b'\n');
            }
        })
    }

    fn write(
        &self,
        mut out: impl Write,
        format: impl Fn(&mut Vec<u8>, usize, &[Entry]) + Sync,
    ) -> Result<()> {
        let job = self.space.job;
        let stage = job.stage(self.len());
        let mut texts = vec![Vec::new(); job.threads().min(16) * 2];
        for batch in self.batches() {
            let (first, rows) = batch?;
            let tasks = rows::runs(rows.len(), TASK_ENTRIES, |row| rows.get(row).len() + 1);
            for round in tasks.chunks(texts.len()) {
                job.map(round.iter().zip(&mut texts), |(task, text)| {
                    text.clear();
                    task.clone()
                        .for_each(|row| format(text, first + row, rows.get(row)));
                    Ok(())
                })?;
                for (task, text) in round.iter().zip(&texts) {
                    out.write_all(text).map_err(Error::output)?;
                    stage.advance(task.len())?;
                }
            }
        }
        out.flush().map_err(Error::output)
    }

    fn len(&self) -> usize {
        match &self.content {
            Content::Indexed { docs, .. } => docs.len(),
            Content::New { ids, .. } => ids.len(),
        }
    }

    fn id(&self, row: usize) -> Result<&str> {
        match &self.content {
            Content::Indexed { docs, .. } => self.space.id(docs[row]),
            Content::New { ids, .. } => Ok(ids.get(row)),
        }
    }

    /// Each batch of rows, with the number of its first.
    fn batches(&self) -> impl Iterator<Item = Result<(usize, Arc<Rows>)>> {
        let batches = match &self.content {
            Content::Indexed { norms, docs } => self
                .space
                .batches(Source::weighted(&self.columns, norms), docs),
            Content::New { .. } => Vec::from_iter(std::iter::once(0..self.len())),
        };
        batches
            .into_iter()
            .map(|batch| Ok((batch.start, self.batch(batch)?)))
    }

    fn batch(&self, batch: Range<usize>) -> Result<Arc<Rows>> {
        match &self.content {
            Content::Indexed { norms, docs } => {
                // Progress goes by rows, so this pass reports none.
                let space = Space {
                    job: &self.space.job.silent(),
                    ..self.space.clone()
                };
                let source = Source::weighted(&self.columns, norms);
                space.batch(source, &docs[batch]).map(Arc::new)
            }
            Content::New { rows, .. } => Ok(Arc::clone(rows)),
        }
    }
}

/// The weight has the fewest digits that read back as the same `f32`.
#[inline]
fn put_entry(text: &mut Vec<u8>, entry: &Entry, between: u8) {
    text.extend_from_slice(itoa::Buffer::new().format(entry.column + 1).as_bytes());
    text.push(between);
    text.extend_from_slice(zmij::Buffer::new().format_finite(entry.weight).as_bytes());
}

impl fmt::Debug for Matrix<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matrix")
            .field("rows", &self.len())
            .field("columns", &self.columns.terms.len())
            .finish()
    }
}
