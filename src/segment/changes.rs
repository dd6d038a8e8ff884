//! What has happened to a segment since it was written, as bytes: its deletions and its updates.
//!
//! A commit either logs the difference from the commit before, or keeps the whole in a small file.

use std::collections::BTreeMap;

use zerocopy::IntoBytes;

use super::deletions::Deletions;
use super::file::Stamp;
use super::patch::Patch;
use super::updates::Updates;
use super::{DocId, LiveSegment};
use crate::codec::varint::{self, Input};

const MAGIC: [u8; 8] = *b"lexmapDL";

impl LiveSegment {
    /// `earlier` is an earlier state of the same file, here and below.
    pub fn is_unchanged_since(&self, earlier: &Self) -> bool {
        // Deletions only grow, so the same number means the same ones.
        self.live_documents() == earlier.live_documents() && self.has_same_updates(earlier)
    }

    /// The documents that have been deleted since, and the patches that are new.
    pub fn changes_since(&self, earlier: &Self) -> Vec<u8> {
        let (mut out, mut deleted) = (Vec::new(), Vec::new());
        if self.live_documents() != earlier.live_documents() {
            for (index, word) in self.deleted().iter().enumerate() {
                let old = earlier.deleted().get(index).map_or(0, |old| old.get());
                let mut new = word.get() & !old;
                while new != 0 {
                    deleted.push(index as DocId * 64 + new.trailing_zeros());
                    new &= new - 1;
                }
            }
        }
        put_docs(&deleted, &mut out);
        if let Some(deletions) = self.deletions().filter(|_| !deleted.is_empty()) {
            // With these, opening an index reads nothing of the deleted documents.
            (deletions.tokens.iter()).for_each(|tokens| varint::put(&mut out, tokens.get()));
        }
        self.put_updates(earlier.updates(), &mut out);
        out
    }

    /// The segment after each of `changes` in turn. `None` if one is malformed.
    pub fn with_changes(&self, changes: &[&[u8]]) -> Option<Self> {
        let (mut segment, mut deletions) = (self.clone(), None);
        for bytes in changes {
            let mut input = Input(bytes);
            let docs = take_docs(&mut input, self.documents())?;
            if !docs.is_empty() {
                let copy = || (self.deletions().cloned()).unwrap_or_else(|| Deletions::none(self));
                (deletions.get_or_insert_with(copy)).replay(&docs, &mut input, self)?;
            }
            segment.take_updates(input)?;
        }
        if deletions.is_some() {
            segment = segment.with_deletions(deletions);
        }
        Some(segment)
    }

    /// The file `id` with all the changes, if there are any. It names its segment and has its own
    /// checksum, so a salvage can use it with no manifest.
    pub fn changes_file(&self, id: u128) -> Option<(Vec<u8>, Stamp)> {
        if self.is_as_written() {
            return None;
        }
        let none = Deletions::none(self);
        let Deletions { tokens, words, .. } = self.deletions().unwrap_or(&none);
        let owner = self.stamp().id.to_le_bytes();
        let mut bytes = [&MAGIC[..], &owner, tokens.as_bytes(), words.as_bytes()].concat();
        self.put_updates(None, &mut bytes);
        let checksum = crc32fast::hash(&bytes);
        bytes.extend(checksum.to_le_bytes());
        let len = bytes.len() as u64;
        Some((bytes, Stamp { id, len, checksum }))
    }

    /// The segment with the changes of the file `id` in place of its own, and the stamp to compare
    /// with the one expected; or else what is wrong with the file.
    pub fn with_changes_file(&self, bytes: &[u8], id: u128) -> Result<(Self, Stamp), &'static str> {
        let (body, checksum) = bytes
            .split_last_chunk()
            .map(|(body, checksum)| (body, u32::from_le_bytes(*checksum)))
            .filter(|(body, checksum)| crc32fast::hash(body) == *checksum)
            .ok_or("it fails its checksum")?;
        let segment = self.parse(body).ok_or("it does not fit its segment")?;
        let len = bytes.len() as u64;
        Ok((segment, Stamp { id, len, checksum }))
    }

    fn parse(&self, body: &[u8]) -> Option<Self> {
        let owner = self.stamp().id.to_le_bytes();
        let mut input = Input(body.strip_prefix(&MAGIC)?.strip_prefix(&owner)?);
        let deletions = Deletions::decode(&mut input, self)?;
        let mut segment = (self.bare()).with_deletions(Some(deletions).filter(|all| all.count > 0));
        segment.take_updates(input)?;
        Some(segment)
    }

    /// Each distinct patch that `earlier` lacks, with its documents.
    fn put_updates(&self, earlier: Option<&Updates>, out: &mut Vec<u8>) {
        let mut groups = BTreeMap::<&[u8], Vec<DocId>>::new();
        for (doc, patch) in self
            .updates()
            .into_iter()
            .flat_map(|all| all.since(earlier))
        {
            groups.entry(patch.as_bytes()).or_default().push(doc);
        }
        for (patch, docs) in groups {
            varint::put_bytes(out, patch);
            put_docs(&docs, out);
        }
    }

    /// Takes the patches of [`put_updates`](Self::put_updates) in place of its documents' own.
    fn take_updates(&mut self, mut input: Input) -> Option<()> {
        while !input.is_empty() {
            let patch = Patch::parse(input.bytes()?)?;
            let docs = take_docs(&mut input, self.documents()).filter(|docs| !docs.is_empty())?;
            self.updates_mut().replace(&docs, &patch)?;
        }
        Some(())
    }
}

/// Their number, and the gap before each of the ascending `docs`.
fn put_docs(docs: &[DocId], out: &mut Vec<u8>) {
    varint::put(out, docs.len() as u64);
    let mut next = 0;
    for doc in docs {
        varint::put(out, (doc - next).into());
        next = doc + 1;
    }
}

fn take_docs(input: &mut Input, documents: u32) -> Option<Vec<DocId>> {
    let mut next = 0_u32;
    let each = (0..input.u32()?).map(|_| {
        let doc = next
            .checked_add(input.u32()?)
            .filter(|&doc| doc < documents)?;
        next = doc + 1;
        Some(doc)
    });
    each.collect()
}
