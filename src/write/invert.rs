//! Turns a buffer's log into postings lists.
//!
//! Every position in the segment has a *place*: one number that gives both document and position.
//! Sorting the log gives each term's places, and a small table leads from a place to its document.

use super::buffer::Buffer;
use super::order::Order;
use crate::error::Result;
use crate::segment::file::SharedFile;
use crate::segment::postings::{ListWriter, Stretch};
use crate::segment::summary::Summary;
use crate::segment::{dictionary, tags};

/// A document's first place is a multiple of this, so most documents need one [`Owner`].
const PLACES_TO_AN_OWNER: u32 = 512;
/// About this many tokens of a term are turned into postings at a time.
const STRETCH: usize = 2048;

/// The document that has a stretch of places.
#[derive(Clone, Copy)]
struct Owner {
    doc: u32,
    first_place: u32,
}

pub(super) fn write_terms(
    buffer: &mut Buffer,
    order: &Order,
    summary: &Summary,
    file: &SharedFile,
) -> Result<()> {
    let terms = buffer.words.terms.sorted();
    let mut term_of_word = vec![0; buffer.words.terms.len()];
    for (term, (_, words)) in (0..).zip(terms.groups()) {
        words
            .iter()
            .for_each(|&word| term_of_word[word as usize] = term);
    }
    let mut owners = Vec::with_capacity(order.entries.len());
    let values = order.entries.iter().zip(0..).flat_map(|(&entry, doc)| {
        let values = &buffer.entries[entry as usize].values;
        let values = &buffer.values[values.start as usize..values.end as usize];
        let first_place = owners.len() as u32 * PLACES_TO_AN_OWNER;
        let places = values
            .last()
            .map_or(0, |last| last.first_position + last.tokens.len() as u32);
        owners.resize(
            owners.len() + places.div_ceil(PLACES_TO_AN_OWNER) as usize,
            Owner { doc, first_place },
        );
        values.iter().map(move |value| {
            (
                value.tokens.start as usize..value.tokens.end as usize,
                first_place + value.first_position,
            )
        })
    });
    let (places, ends) = buffer
        .log
        .sort(&term_of_word, values)
        .map_err(super::no_memory)?;

    let (mut lists, mut scratch, mut start) =
        (ListWriter::new(summary, file), Scratch::default(), 0);
    for ((term, _), end) in terms.groups().zip(ends) {
        let mut rest = &places[std::mem::replace(&mut start, end as usize)..end as usize];
        // Some tokens repeat within a document.
        lists.begin(rest.len() as u64 * 2 / 3);
        while !rest.is_empty() {
            lists.extend(scratch.take_stretch(&mut rest, &owners, &order.lengths))?;
        }
        lists.end(term)?;
    }
    dictionary::write_table(file, tags::TERMS, lists.finish()?)
}

#[derive(Default)]
struct Scratch {
    docs: Vec<u32>,
    frequencies: Vec<u32>,
    lengths: Vec<u32>,
    positions: Vec<u32>,
}

impl Scratch {
    /// Turns the front of `places`, up to the end of some document, into postings.
    fn take_stretch(
        &mut self,
        places: &mut &[u32],
        owners: &[Owner],
        lengths: &[u32],
    ) -> Stretch<'_> {
        let owner = |place: u32| owners[(place / PLACES_TO_AN_OWNER) as usize];
        let least = places.len().min(STRETCH);
        let last = owner(places[least - 1]).doc;
        let tokens = least
            + places[least..]
                .iter()
                .take_while(|&&place| owner(place).doc == last)
                .count();
        let taken;
        (taken, *places) = places.split_at(tokens);
        for column in [&mut self.docs, &mut self.frequencies, &mut self.lengths] {
            column.resize(STRETCH, 0);
        }
        self.positions.resize(self.positions.len().max(tokens), 0);

        // Without a branch: each token overwrites its document's entry, and leaves its end there.
        let (mut posting, mut previous) = (usize::MAX, u32::MAX);
        for ((&place, position), end) in taken.iter().zip(&mut self.positions).zip(1..) {
            let Owner { doc, first_place } = owner(place);
            posting = posting.wrapping_add(usize::from(doc != previous));
            (self.docs[posting], self.frequencies[posting]) = (doc, end);
            (*position, previous) = (place - first_place, doc);
        }
        let (len, mut start) = (posting + 1, 0);
        for ((&doc, end), length) in self.docs[..len]
            .iter()
            .zip(&mut self.frequencies)
            .zip(&mut self.lengths)
        {
            *end -= std::mem::replace(&mut start, *end);
            *length = lengths[doc as usize];
        }
        Stretch {
            docs: &self.docs[..len],
            frequencies: &self.frequencies[..len],
            lengths: &self.lengths[..len],
            positions: &self.positions[..tokens],
        }
    }
}
