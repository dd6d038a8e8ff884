//! Which terms are selected, and the pass over their postings that whole-index jobs start with.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::Space;
use super::job::Stage;
use super::labels;
use super::terms::Terms;
use super::weighting::TfForm;
use crate::codec::simd::LANES;
use crate::error::{Error, Result};
use crate::limits;
use crate::segment::postings::Postings;
use crate::segment::{DocId, union};

/// Fewer documents are not worth a thread, which must open every list of their segment.
const MIN_PART: usize = 1024;
/// A report takes a lock, and most lists hold one or two postings.
const LISTS_PER_REPORT: usize = 4096;

/// The selected terms, ascending.
#[derive(Default)]
pub(super) struct Columns {
    pub terms: Terms,
    pub dfs: Vec<u32>,
    pub idfs: Vec<f64>,
    /// For each segment, the columns that it has, ascending, with the offsets of their lists.
    lists: Vec<Vec<(u32, u64)>>,
}

/// Some documents of one segment, ascending, for one thread to read.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    segment: usize,
    pub docs: &'a [u32],
}

impl Part<'_> {
    /// From its first document to its last.
    pub fn span(&self) -> Range<usize> {
        self.docs[0] as usize..self.docs[self.docs.len() - 1] as usize + 1
    }
}

impl Space<'_> {
    pub(super) fn columns(&self) -> Result<Columns> {
        let features = self.features()?;
        self.columns_where(|term, df| {
            self.weighting().admits(df, self.corpus.documents)
                && features.is_none_or(|features| features.contains(term))
        })
    }

    /// As [`columns`](Self::columns), for a job that means nothing without terms.
    pub(super) fn some_columns(&self) -> Result<Columns> {
        let columns = self.columns()?;
        match (columns.terms.len(), self.corpus.tokens) {
            (0, 0) => Err(Error::invalid("no document has a word in a text field")),
            (0, _) => Err(Error::invalid(
                "no term is left within the limits on df; lower the least or raise the greatest",
            )),
            _ => Ok(columns),
        }
    }

    pub(super) fn columns_where(&self, selected: impl Fn(&str, u64) -> bool) -> Result<Columns> {
        let segments = &self.corpus.segments;
        let dictionaries = segments.iter().map(|segment| segment.terms());
        let mut columns = Columns {
            lists: vec![Vec::new(); segments.len()],
            ..Columns::default()
        };
        // Most terms are rare, and share a few values of df.
        let idf_of = |df| self.weighting().idf_of(df, self.corpus.documents);
        let small_idfs: Vec<_> = (1..=64).map(idf_of).collect();
        let dictionaries = dictionaries.collect::<Result<Vec<_>>>()?;
        union::for_each_key(&dictionaries, |key, holders| {
            self.job.check_cancelled()?;
            let damaged = |_| (segments[holders[0].source].pages()).damaged("a term is not UTF-8");
            let term = str::from_utf8(key).map_err(damaged)?;
            let mut df = 0;
            for holder in holders {
                df += u64::from(segments[holder.source].live_df(holder.value)?);
            }
            let df = self.visible_df(term, df);
            if df > 0 && selected(term, df) {
                let column = columns.terms.len();
                limits::check(column, u32::MAX as usize - 1, "terms for TF-IDF")?;
                for holder in holders {
                    columns.lists[holder.source].push((column as u32, holder.value));
                }
                let idf = small_idfs.get(df as usize - 1).copied();
                columns.terms.push(term);
                columns.dfs.push(df as u32);
                columns.idfs.push(idf.unwrap_or_else(|| idf_of(df)));
            }
            Ok(())
        })?;
        Ok(columns)
    }

    /// The idf of a term that `df` live documents hold, or `None` if it is not selected.
    pub(super) fn selected_idf(&self, term: &str, df: u64) -> Result<Option<f64>> {
        let weighting = self.weighting();
        let documents = self.corpus.documents;
        let df = self.visible_df(term, df);
        let selected = weighting.admits(df, documents)
            && (self.features()?).is_none_or(|features| features.contains(term));
        Ok(selected.then(|| weighting.idf_of(df, documents)))
    }

    /// The terms that `max_features` keeps, if it is set.
    pub(super) fn features(&self) -> Result<Option<&HashSet<Box<str>>>> {
        let weighting = self.weighting();
        let choose = |max_features| {
            let all = self.columns_where(|_, df| weighting.admits(df, self.corpus.documents))?;
            let totals = match weighting.tf {
                TfForm::Boolean => all.dfs.iter().map(|&df| df.into()).collect(),
                _ => self.occurrences(&all)?,
            };
            let mut ranked: Vec<_> = (0..totals.len()).collect();
            ranked.sort_by_key(|&column| Reverse(totals[column]));
            let kept = ranked.iter().take(max_features);
            Ok(kept.map(|&column| all.terms.get(column).into()).collect())
        };
        let cached = |max_features| {
            self.statistics
                .features
                .get_or_try_init(|| choose(max_features))
        };
        weighting.max_features.map(cached).transpose()
    }

    /// How often each column's term occurs in the live documents.
    fn occurrences(&self, columns: &Columns) -> Result<Vec<u64>> {
        let mut totals = vec![0; columns.terms.len()];
        let stage = self.job.stage(columns.lists.iter().map(Vec::len).sum());
        for (ordinal, segment) in self.corpus.segments.iter().enumerate() {
            let docs = 0..segment.documents();
            self.read_lists(columns, ordinal, docs, &stage, |column, docs, counts| {
                let live = docs
                    .iter()
                    .zip(counts)
                    .filter(|(doc, _)| segment.is_live(**doc));
                totals[column] += live.map(|(_, &count)| u64::from(count)).sum::<u64>();
            })?;
        }
        Ok(totals)
    }

    /// Shares ascending `docs` between the threads.
    pub(super) fn parts<'d>(&self, docs: &'d [u32]) -> Vec<Part<'d>> {
        let threads = self.job.threads();
        let mut parts = Vec::new();
        let mut rest = docs;
        for (segment, &end) in self.firsts[1..].iter().enumerate() {
            let here;
            (here, rest) = rest.split_at(rest.partition_point(|&doc| doc < end));
            let size = here.len().div_ceil(threads).max(MIN_PART);
            parts.extend(here.chunks(size).map(|docs| Part { segment, docs }));
        }
        parts
    }

    /// The work in sweeping `parts`.
    pub(super) fn sweep_work(columns: &Columns, parts: &[Part]) -> usize {
        parts
            .iter()
            .map(|part| columns.lists[part.segment].len())
            .sum()
    }

    /// Visits every posting in the span of `part`, column by column, as the column, the document's
    /// offset in the span, and the count. Documents that are not in the part come too.
    #[inline]
    pub(super) fn sweep(
        &self,
        columns: &Columns,
        part: Part,
        stage: &Stage,
        mut visit: impl FnMut(usize, usize, u32),
    ) -> Result<()> {
        let (_, start) = self.locate(part.docs[0]);
        let span = part.span().len() as u32;
        self.read_lists(
            columns,
            part.segment,
            start..start + span,
            stage,
            |column, docs, counts| {
                for (&doc, &count) in docs.iter().zip(counts) {
                    visit(column, (doc - start) as usize, count);
                }
            },
        )
    }

    #[inline]
    fn read_lists(
        &self,
        columns: &Columns,
        ordinal: usize,
        docs: Range<u32>,
        stage: &Stage,
        mut visit: impl FnMut(usize, &[u32], &[u32]),
    ) -> Result<()> {
        let mut block = Block::new();
        let segment = &self.corpus.segments[ordinal];
        for some in columns.lists[ordinal].chunks(LISTS_PER_REPORT) {
            for &(column, offset) in some {
                let mut postings = Postings::new(segment.list_at(offset)?, self.corpus.simd)?;
                let term = self.hidden.map(|_| columns.terms.get(column as usize));
                let hidden = term.map_or(&[][..], |term| self.hidden_counts(term, ordinal));
                block.read(&mut postings, hidden, docs.clone(), |docs, counts| {
                    visit(column as usize, docs, counts);
                })?;
            }
            stage.advance(some.len())?;
        }
        Ok(())
    }
}

/// Room for one block of postings.
pub(super) struct Block {
    docs: [u32; LANES],
    counts: [u32; LANES],
}

impl Block {
    pub fn new() -> Self {
        Self {
            docs: [0; LANES],
            counts: [0; LANES],
        }
    }

    /// Visits the documents of `postings` that are in `range`, with their counts less the `hidden` ones.
    #[inline]
    pub fn read(
        &mut self,
        postings: &mut Postings,
        hidden: &[(DocId, u32)],
        mut range: Range<u32>,
        mut visit: impl FnMut(&[u32], &[u32]),
    ) -> Result<()> {
        while !range.is_empty() {
            let len = postings.next_into(&mut range, Some(u8::MAX), &mut self.docs)?;
            if len > 0 {
                postings.frequencies(&self.docs[..len], &mut self.counts)?;
                let len = self.hide(hidden, len);
                visit(&self.docs[..len], &self.counts[..len]);
            }
        }
        Ok(())
    }

    /// Says how many of the first `len` documents still have a count.
    #[inline]
    fn hide(&mut self, hidden: &[(DocId, u32)], len: usize) -> usize {
        if hidden.is_empty() {
            return len;
        }
        labels::subtract(hidden, &self.docs[..len], &mut self.counts);
        (0..len).fold(0, |kept, at| {
            (self.docs[kept], self.counts[kept]) = (self.docs[at], self.counts[at]);
            kept + usize::from(self.counts[kept] > 0)
        })
    }
}
