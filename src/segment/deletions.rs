//! The documents of a segment that are no longer live, and the small file that keeps them.

use std::path::Path;

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, IntoBytes};

use super::Segment;
use super::file::Stamp;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Simd;
use crate::error::{Error, Result};

const MAGIC: [u8; 8] = *b"lexmapDL";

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

    pub fn insert(&mut self, segment: &Segment, doc: u32) -> Result<()> {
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

    /// The length of the file for `segment`.
    pub fn file_len(segment: &Segment) -> u64 {
        let words = segment.summary().fields.len() + bitmap::words_for(segment.documents());
        (MAGIC.len() + 8 * words) as u64
    }

    pub fn encode(&self, id: u128) -> (Vec<u8>, Stamp) {
        let bytes = [&MAGIC, self.tokens.as_bytes(), self.words.as_bytes()].concat();
        let (len, checksum) = (bytes.len() as u64, crc32fast::hash(&bytes));
        (bytes, Stamp { id, len, checksum })
    }

    pub fn decode(bytes: &[u8], stamp: Stamp, segment: &Segment, path: &Path) -> Result<Self> {
        if bytes.len() as u64 != stamp.len || crc32fast::hash(bytes) != stamp.checksum {
            return Err(Error::damaged(path, "it fails its checksum"));
        }
        Self::parse(bytes, segment)
            .ok_or_else(|| Error::damaged(path, "it does not fit its segment"))
    }

    fn parse(bytes: &[u8], segment: &Segment) -> Option<Self> {
        let (fields, documents) = (&segment.summary().fields, segment.documents());
        let words = <[U64]>::ref_from_bytes(bytes.strip_prefix(&MAGIC)?).ok()?;
        let (tokens, words) = words.split_at_checked(fields.len())?;
        let fits = words.len() == bitmap::words_for(documents)
            && (documents..words.len() as u32 * 64).all(|doc| !bitmap::contains(words, doc))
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
