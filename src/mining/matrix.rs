//! The matrix of weights, streamed as vectors or as text.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use super::columns::Columns;
use super::norms::Norms;
use super::rows::{self, Entry, Rows, Source};
use super::{Space, Vector};
use crate::error::{Error, Result};

/// One task formats about this many entries, into about a megabyte.
const TASK_ENTRIES: usize = 50_000;
const REPORTED_ROWS: usize = 1024;

/// The weights of many documents: a row for each, and a column for each selected term of the index.
/// A row has an entry for each of its terms, even where the weight is 0.
///
/// It needs no stored text. Rows are made as they are read, in batches that fit
/// [`TfIdf::memory`](crate::TfIdf::memory) at 8 bytes an entry; each batch takes one pass over the
/// postings. Reading them can fail as any [`TfIdf`](crate::TfIdf) job can.
pub struct Matrix<'a> {
    space: Space<'a>,
    columns: Columns,
    norms: &'a Norms,
    docs: Cow<'a, [u32]>,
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

impl<'a> Space<'a> {
    pub fn matrix(self) -> Result<Matrix<'a>> {
        let docs = self.order()?;
        self.matrix_with(docs.into())
    }

    pub fn matrix_of(self, ids: impl Iterator<Item = impl AsRef<str>>) -> Result<Matrix<'a>> {
        let docs = ids
            .map(|id| self.find(id.as_ref()))
            .collect::<Result<_>>()?;
        self.matrix_with(docs)
    }

    fn matrix_with(self, docs: Cow<'a, [u32]>) -> Result<Matrix<'a>> {
        let columns = self.columns()?;
        Ok(Matrix {
            norms: self.norms_from(&columns)?,
            space: self,
            columns,
            docs,
        })
    }
}

impl Matrix<'_> {
    /// The term of each column, in the order of their bytes.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.terms.iter()
    }

    /// The id of each row.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = Result<&str>> {
        self.docs.iter().map(|&doc| self.space.id(doc))
    }

    /// The id and the vector of each row. They are made as the iterator advances.
    pub fn rows(&self) -> impl Iterator<Item = Result<(&str, Vector)>> {
        let stage = self.space.job.stage(self.docs.len());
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
            if (row + 1) % REPORTED_ROWS == 0 || row + 1 == self.docs.len() {
                stage.advance(REPORTED_ROWS)?;
            }
            Ok((self.space.id(self.docs[row])?, vector))
        })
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
        let terms = &self.norms.terms;
        let entries: u64 = self
            .docs
            .iter()
            .map(|&doc| u64::from(terms[doc as usize]))
            .sum();
        let (rows, columns) = (self.docs.len(), self.columns.terms.len());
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
        let stage = job.stage(self.docs.len());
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

    /// Each batch of rows, with the number of its first. Progress goes by rows, so it reports none.
    fn batches(&self) -> impl Iterator<Item = Result<(usize, Rows)>> {
        let (source, job) = (
            Source::weighted(&self.columns, self.norms),
            self.space.job.silent(),
        );
        let batches = self.space.batches(source, &self.docs).into_iter();
        batches.map(move |batch| {
            let space = Space {
                job: &job,
                ..self.space.clone()
            };
            Ok((batch.start, space.batch(source, &self.docs[batch])?))
        })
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
            .field("rows", &self.docs.len())
            .field("columns", &self.columns.terms.len())
            .finish()
    }
}
