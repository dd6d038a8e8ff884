//! What one segment's words dictionary says of a spelling: the value of its key.

use super::malformed;
use super::record::Record;
use crate::codec::simd::{LANES, Simd};
use crate::error::Result;
use crate::segment::postings::{BLOCK, List};
use crate::segment::{DocId, Segment};

const SHARED_BITS: u32 = 4;
const MAX_SHARED: usize = (1 << SHARED_BITS) - 1;
const FORM_BITS: u32 = 2;
/// With a longer list, a mask would take more bytes than a record.
const MAX_MASK_BITS: u32 = 32;

#[derive(Clone, Copy)]
pub(crate) struct Listing {
    /// The segment's index among those that were walked.
    pub segment: usize,
    pub(super) shared_bytes: u8,
    form: Form,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// Every document with the term has it. They are no more than this many.
    All(u64),
    /// A bit for each rank.
    Mask(u64),
    /// The offset of a [`Record`].
    Record(u64),
    /// Up to this many of the documents with the term may have it.
    Unproven(u64),
}

impl Form {
    /// The form that says as much as `record` with no bytes of its own, if there is one.
    pub fn inline(record: Record) -> Option<Self> {
        if record.len == record.df {
            Some(Self::All(record.df.into()))
        } else if record.len == 0 {
            Some(Self::Unproven(record.unproven))
        } else if record.unproven == 0 && record.df <= MAX_MASK_BITS {
            Some(Self::Mask(record.ranks().map(|rank| 1 << rank).sum()))
        } else {
            None
        }
    }

    pub fn encode(self, key: &[u8], term: &[u8]) -> u64 {
        let (code, payload) = match self {
            Self::All(documents) => (0, documents),
            Self::Mask(mask) => (1, mask),
            Self::Record(at) => (2, at),
            Self::Unproven(documents) => (3, documents.min(u32::MAX.into())),
        };
        let shared = key.iter().zip(term).take_while(|(a, b)| a == b).count();
        (payload << FORM_BITS | code) << SHARED_BITS | shared.min(MAX_SHARED) as u64
    }
}

impl Listing {
    /// That of a spelling which every document with the term has.
    pub const ALL: Self = Self {
        segment: 0,
        shared_bytes: 0,
        form: Form::All(u64::MAX),
    };

    pub(super) fn decode(segment: usize, value: u64, is_released: bool) -> Self {
        let payload = value >> (SHARED_BITS + FORM_BITS);
        let form = match (value >> SHARED_BITS) % (1 << FORM_BITS) {
            _ if is_released => Form::Unproven(value >> SHARED_BITS),
            0 => Form::All(payload),
            1 => Form::Mask(payload),
            2 => Form::Record(payload),
            _ => Form::Unproven(payload),
        };
        Self {
            segment,
            shared_bytes: value as u8 & MAX_SHARED as u8,
            form,
        }
    }

    /// Whether every document with the term has the spelling.
    pub fn is_all(&self) -> bool {
        matches!(self.form, Form::All(_))
    }

    /// No more documents than this have the spelling.
    pub fn most_documents(&self, segment: &Segment) -> Result<u64> {
        Ok(match self.form {
            Form::All(documents) | Form::Unproven(documents) => documents,
            Form::Mask(mask) => mask.count_ones().into(),
            Form::Record(at) => {
                let record = record_at(segment, at)?;
                record.unproven.saturating_add(record.len.into())
            }
        })
    }

    /// Up to this many documents may have the spelling besides those that are known to.
    pub fn unproven(&self, segment: &Segment) -> Result<u64> {
        match self.form {
            Form::All(_) | Form::Mask(_) => Ok(0),
            Form::Record(at) => record_at(segment, at).map(|record| record.unproven),
            Form::Unproven(documents) => Ok(documents),
        }
    }

    /// Of the documents that are known to have it, in the term's list of `df`. They ascend.
    pub(super) fn ranks<'a>(
        &self,
        segment: &'a Segment,
        df: u32,
    ) -> Result<Box<dyn Iterator<Item = u32> + 'a>> {
        Ok(match self.form {
            Form::All(_) => Box::new(0..df),
            Form::Mask(mask) => {
                Box::new((0..df.min(MAX_MASK_BITS)).filter(move |rank| mask >> rank & 1 == 1))
            }
            Form::Record(at) => match record_at(segment, at)? {
                record if record.df == df => record.ranks(),
                _ => return Err(malformed(segment)),
            },
            Form::Unproven(_) => Box::new(0..0),
        })
    }

    /// Gives `visit` the documents that are known to have the spelling, deleted ones included, up to
    /// 128 at a time, while it gives true. `list` is that of the spelling's term.
    pub fn for_each_batch(
        &self,
        segment: &Segment,
        list: &List,
        mut visit: impl FnMut(&[DocId]) -> Result<bool>,
    ) -> Result<()> {
        let simd = Simd::detect();
        let mut ranks = self.ranks(segment, list.df)?.peekable();
        let mut docs = [0; LANES];
        while let Some(&first) = ranks.peek() {
            let block = first as usize / BLOCK;
            list.docs(simd, block, &mut docs)?;
            let mut len = 0;
            while let Some(rank) = ranks.next_if(|&rank| rank as usize / BLOCK == block) {
                docs[len] = docs[rank as usize % BLOCK];
                len += 1;
            }
            if !visit(&docs[..len])? {
                break;
            }
        }
        Ok(())
    }

    /// Whether it fits a term that is in `df` documents.
    pub(super) fn is_sound(&self, segment: &Segment, df: u32) -> Result<bool> {
        let known = self.ranks(segment, df)?.count() as u64;
        let most = self.most_documents(segment)?;
        let fits = self.is_all() && known <= most;
        Ok(most > 0 && (fits || known.saturating_add(self.unproven(segment)?) == most))
    }
}

fn record_at(segment: &Segment, at: u64) -> Result<Record<'_>> {
    Record::read(segment.pages(), at)?.ok_or_else(|| malformed(segment))
}
