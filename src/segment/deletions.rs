//! The documents of a segment that are no longer live, and the small file that keeps them.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, IntoBytes};

use super::Segment;
use super::file::Stamp;
use crate::codec::bitmap::{self, Word};
use crate::codec::simd::Simd;
use crate::error::Result;
use crate::segment::DocId;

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

    /// The length of the file for `segment`.
    pub fn file_len(segment: &Segment) -> u64 {
        let words = segment.summary().fields.len() + bitmap::words_for(segment.documents());
        (MAGIC.len() + size_of::<u128>() + 8 * words + size_of::<u32>()) as u64
    }

    /// The file names its segment and has its own checksum, so a salvage can use it with no manifest.
    pub fn encode(&self, id: u128, segment: &Segment) -> (Vec<u8>, Stamp) {
        let owner = segment.stamp().id.to_le_bytes();
        let mut bytes = [
            &MAGIC[..],
            &owner,
            self.tokens.as_bytes(),
            self.words.as_bytes(),
        ]
        .concat();
        let checksum = crc32fast::hash(&bytes);
        bytes.extend(checksum.to_le_bytes());
        let len = bytes.len() as u64;
        (bytes, Stamp { id, len, checksum })
    }

    /// Gives the stamp to compare with the one expected, or says what is wrong.
    pub fn decode(
        bytes: &[u8],
        id: u128,
        segment: &Segment,
    ) -> Result<(Self, Stamp), &'static str> {
        let (body, checksum) = bytes
            .split_last_chunk()
            .map(|(body, checksum)| (body, u32::from_le_bytes(*checksum)))
            .filter(|(body, checksum)| crc32fast::hash(body) == *checksum)
            .ok_or("it fails its checksum")?;
        let deletions = Self::parse(body, segment).ok_or("it does not fit its segment")?;
        let len = bytes.len() as u64;
        Ok((deletions, Stamp { id, len, checksum }))
    }

    fn parse(bytes: &[u8], segment: &Segment) -> Option<Self> {
        let (fields, documents) = (&segment.summary().fields, segment.documents());
        let owner = segment.stamp().id.to_le_bytes();
        let words =
            <[U64]>::ref_from_bytes(bytes.strip_prefix(&MAGIC)?.strip_prefix(&owner)?).ok()?;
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
