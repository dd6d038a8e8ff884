//! A sorted map from byte strings to numbers: FSTs over ranges of the keys, under a small table.
//!
//! The fst crate trusts its bytes, so an FST is verified whole before any use. Cutting the map up
//! keeps that cheap, and bounds the memory that building takes.

use fst::raw::{Builder, Fst, Stream};
use fst::{Automaton, IntoStreamer, Streamer};
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::file::{FileWriter, Pages, Span, Tag};
use crate::error::{Error, ErrorKind, Result};

/// An FST ends once its keys take this many bytes.
const KEY_BYTES: usize = 256 << 10;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Part {
    at: U64,
    len: U32,
    /// Where its least key lies among the keys that follow the table.
    key_at: U64,
    key_len: U32,
}

/// Takes keys in ascending order. Finished FSTs go to the file between whatever else is written.
#[derive(Default)]
pub(crate) struct DictionaryWriter {
    building: Option<Builder<Vec<u8>>>,
    key_bytes: usize,
    parts: Vec<Part>,
    least_keys: Vec<u8>,
}

/// An FST in memory fails on nothing else, and only a forged segment gives a merge such keys.
fn out_of_order(_: fst::Error) -> Error {
    Error::new(ErrorKind::Damaged, "a dictionary's keys are out of order")
}

impl DictionaryWriter {
    pub fn insert(&mut self, file: &mut FileWriter, key: &[u8], value: u64) -> Result<()> {
        let builder = self.building.get_or_insert_with(|| {
            self.parts.push(Part {
                at: U64::ZERO,
                len: U32::ZERO,
                key_at: (self.least_keys.len() as u64).into(),
                key_len: (key.len() as u32).into(),
            });
            self.least_keys.extend_from_slice(key);
            Builder::memory()
        });
        builder.insert(key, value).map_err(out_of_order)?;
        self.key_bytes += key.len();
        if self.key_bytes >= KEY_BYTES {
            self.end_part(file)?;
        }
        Ok(())
    }

    fn end_part(&mut self, file: &mut FileWriter) -> Result<()> {
        if let (Some(builder), Some(part)) = (self.building.take(), self.parts.last_mut()) {
            let span = file.write(&builder.into_inner().map_err(out_of_order)?)?;
            (part.at, part.len) = (span.at.into(), (span.len as u32).into());
        }
        self.key_bytes = 0;
        Ok(())
    }

    pub fn finish(mut self, file: &mut FileWriter, tag: Tag) -> Result<()> {
        self.end_part(file)?;
        let count = (self.parts.len() as u64).to_le_bytes();
        file.section(tag, &[&count, self.parts.as_bytes(), &self.least_keys])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Dictionary<'a> {
    pages: Pages<'a>,
    parts: &'a [Part],
    least_keys: &'a [u8],
}

impl<'a> Dictionary<'a> {
    pub fn open(pages: Pages<'a>, span: Span) -> Result<Self> {
        let table = U64::read_from_prefix(pages.get(span.at, span.len)?).ok();
        let table = table.and_then(|(count, rest)| {
            <[Part]>::ref_from_prefix_with_elems(rest, count.get().try_into().ok()?).ok()
        });
        let (parts, least_keys) =
            table.ok_or_else(|| pages.damaged("a dictionary is cut short"))?;
        Ok(Self {
            pages,
            parts,
            least_keys,
        })
    }

    fn least_key(&self, part: &Part) -> &'a [u8] {
        let from = self.least_keys.get(part.key_at.get() as usize..);
        from.and_then(|from| from.get(..part.key_len.get() as usize))
            .unwrap_or_default()
    }

    fn fst(&self, part: &Part) -> Result<Fst<&'a [u8]>> {
        let bytes = self.pages.get(part.at.get(), part.len.get().into())?;
        Fst::new(bytes).map_err(|_| self.pages.damaged("a dictionary is malformed"))
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<u64>> {
        let after = self
            .parts
            .partition_point(|part| self.least_key(part) <= key);
        match self.parts[..after].last() {
            Some(part) => Ok(self.fst(part)?.get(key).map(|output| output.value())),
            None => Ok(None),
        }
    }

    /// The FSTs that may hold keys which `automaton` accepts, verified, for [`Entries`] to borrow.
    pub fn parts_for(&self, automaton: &impl Automaton) -> Result<Vec<Fst<&'a [u8]>>> {
        let mut fsts = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            let (least, next) = (self.least_key(part), self.parts.get(index + 1));
            if may_accept(automaton, least, next.map(|next| self.least_key(next))) {
                fsts.push(self.fst(part)?);
            }
        }
        Ok(fsts)
    }
}

/// False only if `automaton` accepts no key from `least` up to `next`.
fn may_accept(automaton: &impl Automaton, least: &[u8], next: Option<&[u8]>) -> bool {
    let next = next.unwrap_or(&[u8::MAX]);
    let shared = least.iter().zip(next).take_while(|(a, b)| a == b).count();
    let state = (least[..shared].iter()).fold(automaton.start(), |state, &byte| {
        automaton.accept(&state, byte)
    });
    let mut following =
        least.get(shared).map_or(0, |&byte| byte)..=next.get(shared).map_or(u8::MAX, |&byte| byte);
    automaton.is_match(&state)
        || following.any(|byte| automaton.can_match(&automaton.accept(&state, byte)))
}

/// The entries of one dictionary that an automaton accepts, in order.
pub(crate) struct Entries<'a, A: Automaton> {
    automaton: &'a A,
    parts: std::slice::Iter<'a, Fst<&'a [u8]>>,
    stream: Option<Stream<'a, &'a A>>,
}

impl<'a, A: Automaton> Entries<'a, A> {
    pub fn new(parts: &'a [Fst<&'a [u8]>], automaton: &'a A) -> Self {
        Self {
            automaton,
            parts: parts.iter(),
            stream: None,
        }
    }

    /// Replaces `key` by the next one, and gives its value.
    pub fn next(&mut self, key: &mut Vec<u8>) -> Option<u64> {
        loop {
            if let Some((found, output)) = self.stream.as_mut().and_then(Streamer::next) {
                found.clone_into(key);
                return Some(output.value());
            }
            self.stream = Some(self.parts.next()?.search(self.automaton).into_stream());
        }
    }
}
