//! What one commit changes, which is what a record of the log holds.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::manifest::{self, EncodedStamp, Manifest};
use crate::document::FieldKind;
use crate::segment::LiveSegment;
use crate::segment::file::Stamp;

/// The members in the order of the file.
#[derive(Default, PartialEq, Encode, Decode)]
pub(crate) struct Delta {
    /// Fields that are new, or of a wider kind, each with the code of that.
    fields: Vec<(String, u32)>,
    /// Each key with its new value, or with none if it is removed.
    metadata: Vec<(String, Option<Vec<u8>>)>,
    /// The ids of the segments that are no longer part of the index.
    pub removed: Vec<u128>,
    /// Each new segment, its number of documents, and whether the record holds it.
    added: Vec<(EncodedStamp, u32, bool)>,
    pub changed: Vec<Change>,
}

/// New deletions or updates in one segment.
#[derive(PartialEq, Encode, Decode)]
pub(crate) struct Change {
    pub segment: u128,
    /// The live documents that it leaves.
    pub live: u32,
    /// From [`LiveSegment::changes_since`].
    pub bytes: Vec<u8>,
}

pub(crate) struct Added {
    pub stamp: Stamp,
    pub documents: u32,
    /// Where it lies in the log, unless it has a file.
    pub in_log: Option<Range<usize>>,
}

/// A manifest, whose own list of segments is ignored, and segments.
pub(super) type Commit<'a> = (&'a Manifest, &'a [LiveSegment]);

/// Whether segments that were written under `old` mean the same under `new`.
pub(super) fn is_continued(old: &Manifest, new: &Manifest) -> bool {
    old.analyzer == new.analyzer
        && old.stores_documents == new.stores_documents
        && (old.fields.iter())
            .all(|(name, kind)| new.fields.get(name).is_some_and(|new| new.admits(*kind)))
}

impl Delta {
    /// The second commit [continues](is_continued) the first. Also gives the new segments for which
    /// `is_held` is true, and which the record must hold in that order.
    pub(super) fn between<'a>(
        (old, old_segments): Commit,
        (new, new_segments): Commit<'a>,
        is_held: impl Fn(&LiveSegment) -> bool,
    ) -> (Self, Vec<&'a LiveSegment>) {
        let (mut delta, mut held) = (Self::default(), Vec::new());
        for (name, kind) in &new.fields {
            if old.fields.get(name) != Some(kind) {
                delta.fields.push((name.clone(), kind.code()));
            }
        }
        for key in old.metadata.keys() {
            if !new.metadata.contains_key(key) {
                delta.metadata.push((key.clone(), None));
            }
        }
        for (key, value) in &new.metadata {
            if old.metadata.get(key) != Some(value) {
                delta.metadata.push((key.clone(), Some(value.clone())));
            }
        }
        for stamp in old_segments.iter().map(|segment| segment.stamp()) {
            if !new_segments.iter().any(|kept| kept.stamp() == stamp) {
                delta.removed.push(stamp.id);
            }
        }
        for segment in new_segments {
            let stamp = segment.stamp();
            if let Some(earlier) = old_segments.iter().find(|old| old.stamp() == stamp) {
                delta.note_changes(segment, earlier);
                continue;
            }
            let encoded = (stamp.id, stamp.len, stamp.checksum);
            (delta.added).push((encoded, segment.documents(), is_held(segment)));
            held.extend(is_held(segment).then_some(segment));
            delta.note_changes(segment, &segment.bare());
        }
        (delta, held)
    }

    fn note_changes(&mut self, segment: &LiveSegment, earlier: &LiveSegment) {
        if !segment.is_unchanged_since(earlier) {
            self.changed.push(Change {
                segment: segment.stamp().id,
                live: segment.live_documents(),
                bytes: segment.changes_since(earlier),
            });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        manifest::encode_value(self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        manifest::decode_whole(bytes)
    }

    /// Brings the fields and the metadata up to date. `None` if a field cannot have its new kind.
    pub fn apply_to(&mut self, manifest: &mut Manifest) -> Option<()> {
        for (key, value) in self.metadata.drain(..) {
            match value {
                Some(value) => manifest.metadata.insert(key, value),
                None => manifest.metadata.remove(&key),
            };
        }
        manifest.generation = manifest.generation.wrapping_add(1);
        self.fields.drain(..).try_for_each(|(name, code)| {
            let kind = FieldKind::from_code(code)?;
            manifest::declare(&mut manifest.fields, [(&*name, kind)]).ok()
        })
    }

    /// The new segments, if those that the record holds fill `room` exactly.
    pub fn added(&self, room: Range<usize>) -> Option<Vec<Added>> {
        let mut start = room.start;
        let each = (self.added.iter()).map(|&((id, len, checksum), documents, is_held)| {
            let mut in_log = None;
            if is_held {
                let end = start.checked_add(len.try_into().ok()?)?;
                in_log = Some(std::mem::replace(&mut start, end)..end);
            }
            Some(Added {
                stamp: Stamp { id, len, checksum },
                documents,
                in_log,
            })
        });
        each.collect::<Option<_>>().filter(|_| start == room.end)
    }
}
