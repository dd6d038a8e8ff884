//! Ids for the records that have none. Such an id never costs another document its place.

use std::ops::{Range, RangeInclusive};

use crate::api::{Reader, Writer};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::query::Query;
use crate::records::message::quoted;

/// A series of ids: a prefix and a number that only rises, so that no id is given twice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Series {
    prefix: &'static str,
    first: u64,
    /// The metadata key of the next number.
    key: &'static str,
}

/// For a program's records. The key is as 0.2 stored it.
pub(super) const NUMBERED: Series = Series {
    prefix: "",
    first: 0,
    key: "lexmap.python.next_id",
};
/// For those of a pipe, whose name and rows are the same in every run.
pub(super) const PIPED: Series = Series {
    prefix: "-:",
    first: 1,
    key: "lexmap.next_piped",
};
/// The metadata key that marks an index in which some ids are `PATH:ROW`.
pub(super) const HAS_ROWS: &str = "lexmap.has_rows";

impl Series {
    /// The number of an id that the series could give.
    fn number(self, id: &str) -> Option<u64> {
        let digits = id.strip_prefix(self.prefix)?;
        let is_plain = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
        is_plain.then(|| digits.parse().ok())?
    }

    fn next(self, metadata: Option<&[u8]>) -> u64 {
        let bytes = metadata.and_then(|bytes| bytes.try_into().ok());
        bytes.map_or(self.first, u64::from_le_bytes)
    }
}

/// A series within one transaction.
#[derive(Debug)]
pub(super) struct Counter {
    series: Series,
    next: u64,
    /// The numbers given in this put, rising.
    given: Vec<Range<u64>>,
    /// Covers the later numbers that records have brought as their own ids.
    claimed: Option<RangeInclusive<u64>>,
}

impl Counter {
    pub fn new(series: Series, writer: &Writer) -> Self {
        Self {
            series,
            next: series.next(writer.metadata(series.key)),
            given: Vec::new(),
            claimed: None,
        }
    }

    pub fn start_put(&mut self) {
        self.given.clear();
    }

    /// The next id that neither the writer nor any of the `shards` has.
    pub fn take(&mut self, writer: &mut Writer, shards: &[Reader]) -> Result<String> {
        loop {
            let number = self.next;
            self.next = (number.checked_add(1))
                .ok_or_else(|| Error::invalid("the index has run out of automatic ids"))?;
            let id = format!("{}{number}", self.series.prefix);
            // To look among the waiting puts makes the writer keep copies of them.
            let is_taken = if (self.claimed.as_ref()).is_some_and(|span| span.contains(&number)) {
                writer.contains(&id)?
            } else {
                writer.is_in_segments(&id)?
            };
            if !is_taken && !is_in_any(shards, &id)? {
                match self.given.last_mut().filter(|run| run.end == number) {
                    Some(run) => run.end = self.next,
                    None => self.given.push(number..self.next),
                }
                return Ok(id);
            }
        }
    }

    /// Notes a record's own id, and refuses one that an earlier record of this put was given.
    pub fn claim(&mut self, id: &str) -> Result<()> {
        let Some(number) = self.series.number(id) else {
            return Ok(());
        };
        if number >= self.next {
            let (low, high) = self
                .claimed
                .take()
                .map_or((number, number), RangeInclusive::into_inner);
            self.claimed = Some(low.min(number)..=high.max(number));
        }
        let run = self
            .given
            .get(self.given.partition_point(|run| run.end <= number));
        if run.is_some_and(|run| run.contains(&number)) {
            return Err(Error::invalid(format!(
                "the id {id} went to an earlier record that had none, which this one would replace; \
                 give every record an id, or put those that have one first"
            )));
        }
        Ok(())
    }

    pub fn save(&self, writer: &mut Writer) -> Result<()> {
        if self.next == self.series.next(writer.metadata(self.series.key)) {
            return Ok(());
        }
        writer.set_metadata(self.series.key, self.next.to_le_bytes())
    }

    /// Goes on from the furthest of `others`, whose documents the writer has taken in.
    pub fn follow(&mut self, others: &[Reader]) {
        let nexts = others
            .iter()
            .map(|other| self.series.next(other.metadata(self.series.key)));
        self.next = nexts.fold(self.next, u64::max);
    }
}

pub(super) fn is_in_any(readers: &[Reader], id: &str) -> Result<bool> {
    readers
        .iter()
        .try_fold(false, |found, reader| Ok(found || reader.contains(id)?))
}

/// Refuses a merge in which a document would replace a different one, only because each index
/// numbered its own records.
pub(super) fn check_merge(writer: &mut Writer, others: &[Reader]) -> Result<()> {
    let metadata = |key| {
        let theirs = others.iter().map(move |other| other.metadata(key));
        Vec::from_iter(theirs.chain([writer.metadata(key)]))
    };
    let numbered = metadata(NUMBERED.key)
        .into_iter()
        .map(|next| NUMBERED.next(next))
        .max()
        .unwrap_or(0);
    let mut has_rows = metadata(HAS_ROWS).iter().any(Option::is_some);
    for other in others {
        has_rows |= other.count(Query::id_prefix(PIPED.prefix))? > 0;
    }
    if numbered == 0 && !has_rows {
        return Ok(());
    }
    let stores = writer.index().stores_documents();
    for (position, other) in others.iter().enumerate() {
        for document in other.documents() {
            writer.check_cancelled()?;
            let document = document?;
            let id = document.id();
            let is_numbered = NUMBERED.number(id).is_some_and(|number| number < numbered);
            let is_row = has_rows
                && id
                    .rsplit_once(':')
                    .is_some_and(|(_, row)| NUMBERED.number(row).is_some());
            if !is_numbered && !is_row {
                continue;
            }
            let mut earlier = writer.get(id)?;
            for other in &others[..position] {
                earlier = other.get(id)?.or(earlier);
            }
            let is_lost = |earlier: &Document| {
                let is_automatic = !stores || earlier.lacks_id() || document.lacks_id();
                // A table's row keeps no record that could show where its id came from.
                let may_be_automatic = is_automatic || is_row && document.shape().is_empty();
                may_be_automatic && (!stores || *earlier != document)
            };
            if earlier.as_ref().is_some_and(is_lost) {
                let message = format!(
                    "two of the indexes gave the id {} to different records that had none, and a \
                     merge would keep only one; give the records ids, or put one index's records \
                     into the other",
                    quoted(id)
                );
                return Err(Error::new(ErrorKind::Conflict, message));
            }
        }
    }
    Ok(())
}
