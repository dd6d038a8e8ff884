//! Turns a buffer's log into postings lists.
//!
//! Every position in the segment has an *address*: one number that gives both document and
//! position. Sorting the log gives each term's addresses, and [`Slots`] leads back from an address
//! to its document.

use std::io;
use std::ops::Range;

use super::buffer::Buffer;
use super::log::Counts;
use super::order::Order;
use super::spellings::Listed;
use super::strings::Strings;
use crate::error::Result;
use crate::pool;
use crate::segment::DocId;
use crate::segment::dictionary::WrittenPart;
use crate::segment::file::SharedFile;
use crate::segment::postings::{ListWriter, PostingsChunk};
use crate::segment::sections::common_terms;
use crate::segment::summary::Summary;

/// Addresses are given out in slots of this many. Most documents then take one slot, and the most
/// that a buffer holds still leave room in 32 bits.
const SLOT_ADDRESSES: u32 = 512;
/// About this many tokens of a term are turned into postings at a time, which fits the L1 cache.
const STRETCH: usize = 2048;
/// A thread takes terms with about this many tokens at a time: some tens of milliseconds of work.
const TASK_TOKENS: usize = if cfg!(test) { 1 << 10 } else { 1 << 20 };

/// The document that has a slot.
#[derive(Clone, Copy)]
struct Owner {
    doc: DocId,
    first_address: u32,
}

/// The owner of each slot.
#[derive(Default)]
struct Slots {
    /// Short documents come first, so up to here slot `n` is all of document `n`. Leaving them out
    /// of the table keeps it in the cache.
    direct: u32,
    later: Vec<Owner>,
}

impl Slots {
    /// Gives the next document its slots, and returns its first address.
    fn push(&mut self, doc: DocId, addresses: u32) -> u32 {
        let first_address = (self.direct + self.later.len() as u32) * SLOT_ADDRESSES;
        if self.later.is_empty() && addresses <= SLOT_ADDRESSES {
            self.direct += 1;
        } else {
            let len = self.later.len() + addresses.div_ceil(SLOT_ADDRESSES) as usize;
            self.later.resize(len, Owner { doc, first_address });
        }
        first_address
    }

    #[inline(always)]
    fn owner(&self, address: u32) -> Owner {
        let slot = address / SLOT_ADDRESSES;
        match slot.checked_sub(self.direct) {
            Some(index) => self.later[index as usize],
            None => Owner {
                doc: slot,
                first_address: slot * SLOT_ADDRESSES,
            },
        }
    }
}

/// What gives meaning to the addresses of a sorted log.
pub(super) struct Inverted {
    /// Ascending.
    terms: Strings,
    /// Where each term's addresses end.
    ends: Vec<u32>,
    slots: Slots,
    pub counts: Counts,
    pub spellings: Box<Listed>,
}

impl Inverted {
    /// Sorts the buffer's log. Fails only for want of memory.
    pub fn new(buffer: &mut Buffer, order: &Order) -> io::Result<Self> {
        let mut terms = Strings::default();
        let mut term_of_word = vec![0; buffer.words.terms.len()];
        for (number, (term, words)) in (0..).zip(buffer.words.terms.sorted().groups()) {
            terms.push(term);
            for &word in words {
                term_of_word[word as usize] = number;
            }
        }
        let mut slots = Slots::default();
        let values = order.entries.iter().zip(0..).flat_map(|(&entry, doc)| {
            let values = &buffer.entries[entry as usize].values;
            let values = &buffer.values[values.start as usize..values.end as usize];
            let end =
                (values.last()).map_or(0, |last| last.first_position + last.tokens.len() as u32);
            let first_address = slots.push(doc, end);
            values.iter().map(move |value| {
                let tokens = value.tokens.start as usize..value.tokens.end as usize;
                (tokens, first_address + value.first_position)
            })
        });
        // The documents lie scattered, and the misses overlap only in a loop of their own.
        let values = Vec::from_iter(values);
        let by_doc = (values.iter().filter(|(tokens, _)| !tokens.is_empty()))
            .map(|(tokens, address)| (slots.owner(*address).doc, tokens.clone()));
        let spellings = (buffer.words.spellings).list(&term_of_word, &mut buffer.log, by_doc)?;
        let (ends, counts) = buffer.log.sort(&term_of_word, &values)?;
        Ok(Self {
            terms,
            ends,
            slots,
            counts,
            spellings: spellings.into(),
        })
    }

    /// Where the addresses of `term` start, or for the last term plus one, where they all end.
    fn start(&self, term: usize) -> usize {
        term.checked_sub(1)
            .map_or(0, |before| self.ends[before] as usize)
    }

    /// The terms from `first` on that have about `tokens` between them, and at least one term.
    fn terms_from(&self, first: usize, tokens: usize) -> Range<usize> {
        let limit = self.start(first) + tokens;
        let end = self.ends.partition_point(|&end| end as usize <= limit);
        first..end.max(first + 1)
    }
}

pub(super) struct TermWriter<'a, 'f> {
    pub inverted: &'a Inverted,
    pub addresses: &'a [u32],
    /// Of each document.
    pub lengths: &'a [u32],
    pub summary: &'a Summary,
    pub file: &'a SharedFile<'f>,
}

impl TermWriter<'_, '_> {
    /// Works alone until `spare_threads` gives it some, and then shares what is left with them.
    pub fn write(&self, spare_threads: impl Fn() -> usize) -> Result<()> {
        let terms = self.inverted.ends.len();
        let mut lists = ListWriter::new(self.summary, self.file).listing_common_terms();
        let mut next = 0;
        let mut threads = 1;
        while next < terms {
            let range = self.inverted.terms_from(next, TASK_TOKENS);
            next = range.end;
            self.write_lists(range, &mut lists)?;
            if next < terms {
                threads += spare_threads();
            }
            if threads > 1 {
                break;
            }
        }
        let mut parts = lists.finish()?;
        parts.extend(self.write_in_parallel(next, threads)?);
        common_terms::write_term_tables(self.file, self.summary, parts)
    }

    fn write_in_parallel(&self, mut next: usize, threads: usize) -> Result<Vec<WrittenPart>> {
        let mut ranges = Vec::new();
        while next < self.inverted.ends.len() {
            let range = self.inverted.terms_from(next, TASK_TOKENS);
            next = range.end;
            ranges.push(range);
        }
        let write = |(): &mut (), range| {
            let mut lists = ListWriter::new(self.summary, self.file).listing_common_terms();
            self.write_lists(range, &mut lists)?;
            lists.finish()
        };
        let parts = pool::map(threads, ranges, || (), write)?;
        Ok(parts.into_iter().flatten().collect())
    }

    fn write_lists(&self, terms: Range<usize>, lists: &mut ListWriter) -> Result<()> {
        let inverted = self.inverted;
        let mut scratch = Scratch::new(self.addresses.len().min(STRETCH));
        for term in terms {
            let mut rest = &self.addresses[inverted.start(term)..inverted.start(term + 1)];
            // Some tokens repeat within a document.
            lists.begin(rest.len() as u64 * 2 / 3);
            while !rest.is_empty() {
                lists.extend(scratch.take_stretch(&mut rest, &inverted.slots, self.lengths))?;
            }
            lists.end(inverted.terms.get(term as u32))?;
        }
        Ok(())
    }
}

struct Scratch {
    docs: Vec<DocId>,
    frequencies: Vec<u32>,
    lengths: Vec<u32>,
    positions: Vec<u32>,
}

impl Scratch {
    fn new(postings: usize) -> Self {
        Self {
            docs: vec![0; postings],
            frequencies: vec![0; postings],
            lengths: vec![0; postings],
            positions: Vec::new(),
        }
    }

    /// Turns the front of `addresses`, up to the end of some document, into postings.
    fn take_stretch(
        &mut self,
        addresses: &mut &[u32],
        slots: &Slots,
        lengths: &[u32],
    ) -> PostingsChunk<'_> {
        let least = addresses.len().min(STRETCH);
        let last_doc = slots.owner(addresses[least - 1]).doc;
        let is_in_last = |&&address: &&u32| slots.owner(address).doc == last_doc;
        let tokens = least + addresses[least..].iter().take_while(is_in_last).count();
        let taken = addresses.split_off(..tokens).unwrap_or_default();
        self.positions.resize(self.positions.len().max(tokens), 0);

        // Without a branch: each token overwrites its document's entry, and leaves its end there.
        let docs = &mut self.docs[..least];
        let ends = &mut self.frequencies[..least];
        let mut posting = usize::MAX;
        let mut previous = DocId::MAX;
        for ((&address, position), end) in taken.iter().zip(&mut self.positions).zip(1..) {
            let Owner { doc, first_address } = slots.owner(address);
            posting = posting.wrapping_add(usize::from(doc != previous));
            docs[posting] = doc;
            ends[posting] = end;
            *position = address - first_address;
            previous = doc;
        }
        let len = posting + 1;
        let mut start = 0;
        for ((&doc, end), length) in docs[..len].iter().zip(ends).zip(&mut self.lengths) {
            *end -= std::mem::replace(&mut start, *end);
            *length = lengths[doc as usize];
        }
        PostingsChunk {
            docs: &self.docs[..len],
            frequencies: &self.frequencies[..len],
            lengths: &self.lengths[..len],
            positions: &self.positions[..tokens],
        }
    }
}
