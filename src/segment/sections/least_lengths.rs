//! The least length in each stretch of documents.
//!
//! A search that starts with a cold disk would read nearly all the lengths, for candidates that lie
//! scattered. These few numbers bound their scores, and most then need no length. The bounds are
//! close, since documents are numbered by their length.

use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::{Flush, Kind, Merge, Merging, Section, Writers};
use crate::error::Result;
use crate::segment::file::{IfUnknown, SharedFile, Tag};
use crate::segment::{DocId, Segment};

const TAG: Tag = *b"LMIN";
/// The documents of a stretch.
const STRETCH: u32 = 512;

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Accelerator { is_worthwhile },
    writers: Some(Writers {
        flush,
        merge: Merging::Whole(merge),
    }),
    check,
};

fn is_worthwhile(segment: &Segment) -> bool {
    segment.documents() > STRETCH
}

#[derive(Default)]
struct Least {
    each: Vec<U32>,
    documents: u32,
}

impl Least {
    fn push(&mut self, length: u32) {
        match self.each.last_mut() {
            Some(least) if !self.documents.is_multiple_of(STRETCH) => {
                least.set(least.get().min(length));
            }
            _ => self.each.push(length.into()),
        }
        self.documents += 1;
    }

    fn write(&self, file: &SharedFile) -> Result<()> {
        if self.documents > STRETCH {
            let mut file = file.lock();
            let span = file.write(self.each.as_bytes())?;
            file.end_section(TAG, IfUnknown::Drop, span.at);
        }
        Ok(())
    }
}

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    let mut least = Least::default();
    input.lengths.iter().for_each(|&length| least.push(length));
    least.write(file)
}

fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut least = Least::default();
    for source in input.sources {
        let each = (0..).zip(source.lengths.all()?);
        each.filter(|&(doc, _)| source.segment.is_live(doc))
            .for_each(|(_, length)| least.push(length));
    }
    least.write(file)
}

fn check(segment: &Segment) -> Result<()> {
    let mut least = Least::default();
    (segment.lengths()?.all()?).for_each(|length| least.push(length));
    match segment.least_lengths()? {
        Some(stored) if stored.0 != least.each => {
            Err((segment.pages()).damaged("its least lengths differ from the documents'"))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LeastLengths<'a>(&'a [U32]);

impl LeastLengths<'_> {
    /// The document is no shorter than this.
    pub fn of(&self, doc: DocId) -> u32 {
        let least = self.0.get((doc / STRETCH) as usize);
        least.map_or(0, |least| least.get())
    }
}

impl Segment {
    pub fn least_lengths(&self) -> Result<Option<LeastLengths<'_>>> {
        let Some(span) = self.optional_section(TAG)? else {
            return Ok(None);
        };
        self.pages().prefetch(span.at, span.len);
        let count = span.len / size_of::<U32>() as u64;
        Ok(Some(LeastLengths(self.pages().array(span.at, count)?)))
    }
}
