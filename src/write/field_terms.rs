//! Finds the common terms of one field in a buffer's log, for the short fields' own lists.

use std::ops::Range;

use super::buffer::Buffer;
use super::log::Counts;
use super::order::Order;
use crate::error::Result;
use crate::segment::DocId;
use crate::segment::postings::RARE_POSTINGS;
use crate::segment::sections::short_fields::TermVisitor;

/// Visits the terms in byte order. The log has been sorted, so one word stands for each term there.
/// A term with few tokens is in as few documents.
pub(super) fn for_each(
    buffer: &Buffer,
    order: &Order,
    counts: &Counts,
    field: u32,
    visit: &mut TermVisitor,
) -> Result<()> {
    let tokens = &counts.of_term;
    let is_common = |&(word, _): &(u32, DocId)| tokens[word as usize] > RARE_POSTINGS;
    let occurrences = || {
        let values = values(buffer, order, field);
        let words =
            values.flat_map(|(doc, value)| buffer.log.words(value).map(move |word| (word, doc)));
        words.filter(is_common)
    };
    // A counting sort by word, which leaves each word's documents ascending.
    let mut ends = vec![0_u32; tokens.len()];
    occurrences().for_each(|(word, _)| ends[word as usize] += 1);
    let mut lists = Vec::new();
    let mut total = 0;
    for (word, end) in (0..).zip(&mut ends).filter(|(_, count)| **count > 0) {
        let start = total;
        total += std::mem::replace(end, start);
        lists.push((buffer.words.terms.get(word), start as usize..total as usize));
    }
    let mut docs = vec![0; total as usize];
    occurrences().for_each(|(word, doc)| {
        let end = &mut ends[word as usize];
        docs[*end as usize] = doc;
        *end += 1;
    });
    lists.sort_unstable_by_key(|&(term, _)| term);
    (lists.into_iter()).try_for_each(|(term, range)| visit(term, &docs[range]))
}

/// The part of the log that each value of `field` takes, by document.
fn values<'a>(
    buffer: &'a Buffer,
    order: &'a Order,
    field: u32,
) -> impl Iterator<Item = (DocId, Range<u32>)> + 'a {
    (0..).zip(&order.entries).flat_map(move |(doc, &entry)| {
        let own = &buffer.entries[entry as usize].values;
        let own = buffer.values[own.start as usize..own.end as usize].iter();
        own.filter(move |value| value.field == field)
            .map(move |value| (doc, value.tokens.clone()))
    })
}
