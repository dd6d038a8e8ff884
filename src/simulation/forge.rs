//! Puts right checksums on wrong bytes, so that they reach the decoders.

use std::path::PathBuf;

use super::sample;
use crate::Analyzer;
use crate::commit::manifest::{self, Manifest, SegmentFiles};
use crate::commit::names::{self, FileKind};
use crate::segment::LiveSegment;
use crate::segment::Segment;
use crate::segment::file::{PAGE, page_checksum};
use crate::storage::simulated::Image;

/// The id of every forged file, so that one run's inputs mean the same in the next.
pub(super) const ID: u128 = 1;

const TRAILER: usize = 32;
const SECTION: usize = 24;

/// Gives a segment file the id [`ID`], and the length and checksums that fit its bytes.
pub(super) fn reseal(bytes: &mut [u8]) -> Option<()> {
    let trailer = bytes.len().checked_sub(TRAILER)?;
    let sections = u32::from_le_bytes(*bytes[trailer + 24..].first_chunk()?) as usize;
    let footer = trailer.checked_sub(sections.checked_mul(SECTION)?)?;
    let body_len = footer.checked_sub(4 * footer.div_ceil(PAGE + 4))?;
    let (body, checksums) = bytes[..footer].split_at_mut(body_len);
    for (number, (page, checksum)) in body.chunks(PAGE).zip(checksums.chunks_mut(4)).enumerate() {
        checksum.copy_from_slice(&page_checksum(ID, number, page).to_le_bytes());
    }
    bytes[trailer..][..16].copy_from_slice(&ID.to_le_bytes());
    bytes[trailer + 16..][..8].copy_from_slice(&(body_len as u64).to_le_bytes());
    let (sealed, checksum) = bytes[footer..].split_last_chunk_mut()?;
    *checksum = crc32fast::hash(sealed).to_le_bytes();
    Some(())
}

/// The first segment file of `image`, under [`ID`].
pub(super) fn segment_of(image: &Image) -> Vec<u8> {
    let is_segment = |name: &str| matches!(FileKind::parse(name), Some((FileKind::Segment, _)));
    let mut bytes = image
        .files()
        .find(|(name, _)| is_segment(name))
        .unwrap()
        .1
        .to_vec();
    reseal(&mut bytes).unwrap();
    bytes
}

pub(super) fn open(segment: &[u8]) -> Option<Segment> {
    Segment::open(Box::new(segment.to_vec()), PathBuf::new()).ok()
}

/// Where the segment's dictionaries have their FSTs.
#[cfg(test)]
pub(super) fn fst_offsets(segment: &Segment) -> Vec<usize> {
    let file = segment.pages().unverified().as_ptr().addr();
    let dictionaries = [segment.terms(), segment.keywords(), segment.id_dictionary()];
    let mut offsets = Vec::new();
    for dictionary in dictionaries.map(Result::unwrap) {
        for fst in dictionary.fsts() {
            let start = fst.as_ptr().addr() - file;
            offsets.extend(start..start + fst.len());
        }
    }
    offsets
}

/// The segment as if it lacked a section of rule 0, as those of release 0.1 do.
pub(super) fn without_section(mut bytes: Vec<u8>, tag: &[u8; 4]) -> Vec<u8> {
    let at = bytes.windows(4).rposition(|four| four == tag).unwrap();
    bytes[at] = b'_';
    reseal(&mut bytes).unwrap();
    bytes
}

/// An index of one segment file and perhaps a deletion file, whose manifest vouches for them.
pub(super) fn index(bytes: &[u8], deletions: Option<&[u8]>) -> Option<Image> {
    let segment = LiveSegment::from(open(bytes)?);
    let mut entry = SegmentFiles {
        segment: segment.stamp(),
        deletions: None,
        live: segment.documents(),
    };
    let mut files = vec![(FileKind::Segment.name(ID), bytes.to_vec())];
    if let Some(bytes) = deletions {
        let (decoded, stamp) = segment.with_changes_file(bytes, ID).ok()?;
        (entry.deletions, entry.live) = (Some(stamp), decoded.live_documents());
        files.push((FileKind::Deletions.name(ID), bytes.to_vec()));
    }
    let mut manifest = Manifest::new(Analyzer::standard().spec(), segment.stored().exists());
    let every_field = sample::rich(0).vector("emb", sample::embedding(0));
    let kinds = every_field
        .fields()
        .map(|(name, value)| (name, value.kind()));
    manifest::declare(&mut manifest.fields, kinds).unwrap();
    manifest.segments.push(entry);
    files.push((names::MANIFEST.to_owned(), manifest.encode().unwrap()));
    Some(Image::of(files))
}
