//! The documents of a segment that are no longer live.

use zerocopy::FromBytes;
use zerocopy::little_endian::U64;

use super::Segment;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Simd;
use crate::codec::varint::Input;
use crate::error::Result;
use crate::segment::DocId;

#[derive(Clone)]
pub(crate) struct Deletions {
    pub words: Vec<Word>,
    pub count: u32,
    /// The deleted documents' tokens in each field, so that opening need not add them up.
    pub tokens: Vec<U64>,
}

impl Deletions {
    pub fn none(segment: &Segment) -> Self {
        Self {
            words: bitmap::zeroed(segment.documents()),
            count: 0,
            tokens: vec![U64::ZERO; segment.summary().fields.len()],
        }
    }

    pub fn insert(&mut self, segment: &Segment, doc: DocId) -> Result<()> {
        if bitmap::contains(&self.words, doc) {
            return Ok(());
        }
        let mut extents = Vec::new();
        segment.layout(doc, segment.lengths()?.get(doc)?, &mut extents)?;
        for extent in extents {
            self.tokens[extent.field as usize] += u64::from(extent.len);
        }
        bitmap::insert(&mut self.words, doc);
        self.count += 1;
        Ok(())
    }

    /// Adds `docs`, which are in `segment`, and reads the tokens that all the deleted then have.
    pub(super) fn replay(
        &mut self,
        docs: &[DocId],
        input: &mut Input,
        segment: &Segment,
    ) -> Option<()> {
        for &doc in docs {
            self.count += u32::from(!bitmap::contains(&self.words, doc));
            bitmap::insert(&mut self.words, doc);
        }
        for (tokens, field) in self.tokens.iter_mut().zip(&segment.summary().fields) {
            tokens.set(input.u64().filter(|&deleted| deleted <= field.tokens)?);
        }
        Some(())
    }

    /// Reads the tokens and then the words, if they fit `segment`.
    pub(super) fn decode(input: &mut Input, segment: &Segment) -> Option<Self> {
        let (fields, documents) = (&segment.summary().fields, segment.documents());
        let len = fields.len() + bitmap::words_for(documents);
        let (words, rest) = <[U64]>::ref_from_prefix_with_elems(input.0, len).ok()?;
        input.0 = rest;
        let (tokens, words) = words.split_at_checked(fields.len())?;
        let fits = (documents..words.len() as u32 * 64).all(|doc| !bitmap::contains(words, doc))
            && tokens
                .iter()
                .zip(fields)
                .all(|(deleted, field)| deleted.get() <= field.tokens);
        fits.then(|| Self {
            words: words.to_vec(),
            count: Simd::detect().count_ones(words) as u32,
            tokens: tokens.to_vec(),
        })
    }
}
