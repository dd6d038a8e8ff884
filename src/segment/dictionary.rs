//! A sorted map from byte strings to numbers: FSTs over ranges of the keys, under a small table.
//!
//! An FST's pages are verified whole before any use. Cutting the map up keeps that cheap, and bounds
//! the memory that building takes and the work that a forged FST can cause.

pub(super) mod transducer;

use fst::Automaton;
use fst::automaton::AlwaysMatch;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use self::transducer::{Fst, Malformed, TrieBuilder, Walk};
use super::file::{Pages, SharedFile, Span, Tag};
use crate::cancel::Cancellation;
use crate::error::{Error, ErrorKind, Result};

/// An FST ends once its keys take this many bytes. No key comes near the other half of the limit.
const KEY_BYTES: usize = transducer::MAX_KEY_BYTES / 2;
/// A smaller trie is left as it is. Minimizing it would save a few KiB, and the fst crate takes a
/// tenth of a small commit's time just to start.
const MIN_MINIMIZED_BYTES: usize = 16 << 10;
/// A key's last transition takes about this much. A trie with no more for each key, such as one of
/// counted ids, has no endings to share.
const LEAF_BYTES: usize = 6;
/// Minimizing saves under half of a trie, which is not worth the time if its lists take this many
/// times its bytes.
const DWARFED_BY: usize = 20;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct DictionaryChunk {
    at: U64,
    len: U32,
    /// Where its least key lies among the keys that follow the table.
    key_at: U64,
    key_len: U32,
}

/// The keys from one up to, and without, another. `None` is past every key.
pub(crate) type KeyRange<'a> = (&'a [u8], Option<&'a [u8]>);
pub(crate) const ALL_KEYS: KeyRange = (&[], None);

/// An FST that is in the file, but not yet in a table.
pub(crate) struct WrittenPart {
    least_key: Vec<u8>,
    span: Span,
    /// It belongs to the dictionary of common terms that is written beside another.
    pub(super) is_common: bool,
}

/// Takes keys in ascending order. Finished FSTs go to the file between whatever else is written.
pub(crate) struct DictionaryWriter<'f, 'a> {
    file: &'f SharedFile<'a>,
    /// With its least key.
    building: Option<(TrieBuilder, Vec<u8>)>,
    keys: usize,
    key_bytes: usize,
    /// Of the lists that those keys lead to.
    list_bytes: usize,
    minimizes: bool,
    parts: Vec<WrittenPart>,
}

/// Only a forged segment gives a merge such keys.
fn out_of_order() -> Error {
    Error::new(ErrorKind::Damaged, "a dictionary's keys are out of order")
}

/// The same map, with the ends of its keys shared too. `None` only if `trie` is malformed.
fn minimize(trie: &[u8]) -> Option<Vec<u8>> {
    let mut builder = fst::raw::Builder::memory();
    let mut walk = Walk::new(&AlwaysMatch);
    walk.start(Fst::new(trie).ok()?, &[]).ok()?;
    while let Some(value) = walk.next().ok()? {
        builder.insert(walk.key(), value).ok()?;
    }
    builder.into_inner().ok()
}

impl<'f, 'a> DictionaryWriter<'f, 'a> {
    pub fn new(file: &'f SharedFile<'a>) -> Self {
        Self {
            file,
            building: None,
            keys: 0,
            key_bytes: 0,
            list_bytes: 0,
            minimizes: !file.is_temporary,
            parts: Vec::new(),
        }
    }

    /// Leaves each FST a trie, which is larger, and several times as quick to make.
    pub fn unminimized(mut self) -> Self {
        self.minimizes = false;
        self
    }

    /// Notes the size of the lists that the next keys lead to.
    pub fn add_list_bytes(&mut self, bytes: usize) {
        self.list_bytes += bytes;
    }

    pub fn insert(&mut self, key: &[u8], value: u64) -> Result<()> {
        let (builder, _) = self
            .building
            .get_or_insert_with(|| (TrieBuilder::new(), key.to_vec()));
        if !builder.insert(key, value) {
            return Err(out_of_order());
        }
        self.keys += 1;
        self.key_bytes += key.len();
        if self.key_bytes >= KEY_BYTES {
            self.end_part()?;
        }
        Ok(())
    }

    fn end_part(&mut self) -> Result<()> {
        if let Some((builder, least_key)) = self.building.take() {
            let mut bytes = builder.finish();
            let least = (self.keys * LEAF_BYTES).max(self.list_bytes / DWARFED_BY);
            if self.minimizes && bytes.len() >= least.max(MIN_MINIMIZED_BYTES) {
                bytes = minimize(&bytes).ok_or_else(out_of_order)?;
            }
            self.parts.push(WrittenPart {
                least_key,
                span: self.file.lock().write(&bytes)?,
                is_common: false,
            });
        }
        self.keys = 0;
        self.key_bytes = 0;
        self.list_bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<WrittenPart>> {
        self.end_part()?;
        Ok(self.parts)
    }
}

/// Makes one dictionary of parts whose ranges of keys do not overlap.
pub(crate) fn write_table(file: &SharedFile, tag: Tag, parts: Vec<WrittenPart>) -> Result<()> {
    file.lock().section(tag, &[&encode_table(parts)])
}

pub(super) fn encode_table(mut parts: Vec<WrittenPart>) -> Vec<u8> {
    parts.sort_unstable_by(|a, b| a.least_key.cmp(&b.least_key));
    let mut table = Vec::new();
    let mut least_keys = Vec::new();
    for WrittenPart {
        least_key, span, ..
    } in parts
    {
        table.push(DictionaryChunk {
            at: span.at.into(),
            len: (span.len as u32).into(),
            key_at: (least_keys.len() as u64).into(),
            key_len: (least_key.len() as u32).into(),
        });
        least_keys.extend(least_key);
    }
    let count = (table.len() as u64).to_le_bytes();
    [&count, table.as_bytes(), &least_keys].concat()
}

#[derive(Clone, Copy)]
pub(crate) struct Dictionary<'a> {
    pages: Pages<'a>,
    parts: &'a [DictionaryChunk],
    least_keys: &'a [u8],
}

impl<'a> Dictionary<'a> {
    pub fn open(pages: Pages<'a>, span: Span) -> Result<Self> {
        let table = U64::read_from_prefix(pages.get(span.at, span.len)?).ok();
        let table = table.and_then(|(count, rest)| {
            <[DictionaryChunk]>::ref_from_prefix_with_elems(rest, count.get().try_into().ok()?).ok()
        });
        let (parts, least_keys) =
            table.ok_or_else(|| pages.damaged("a dictionary is cut short"))?;
        Ok(Self {
            pages,
            parts,
            least_keys,
        })
    }

    fn least_key(&self, part: &DictionaryChunk) -> &'a [u8] {
        let from = self.least_keys.get(part.key_at.get() as usize..);
        from.and_then(|from| from.get(..part.key_len.get() as usize))
            .unwrap_or_default()
    }

    fn fst(&self, part: &DictionaryChunk) -> Result<Fst<'a>> {
        let bytes = self.pages.get(part.at.get(), part.len.get().into())?;
        Fst::new(bytes).map_err(|Malformed| self.malformed())
    }

    pub(super) fn malformed(&self) -> Error {
        self.pages.damaged("a dictionary is malformed")
    }

    /// The only FST that may hold `key`.
    pub(super) fn part_for(&self, key: &[u8]) -> Result<Option<Fst<'a>>> {
        let after = self
            .parts
            .partition_point(|part| self.least_key(part) <= key);
        self.parts[..after]
            .last()
            .map(|part| self.fst(part))
            .transpose()
    }

    pub(super) fn pages(&self) -> Pages<'a> {
        self.pages
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<u64>> {
        let Some(fst) = self.part_for(key)? else {
            return Ok(None);
        };
        fst.get(key).map_err(|Malformed| self.malformed())
    }

    /// Ranges that cover all keys, and each hold one of its FSTs.
    pub fn ranges(&self) -> Vec<KeyRange<'a>> {
        let cuts = || self.parts.iter().skip(1).map(|part| self.least_key(part));
        [ALL_KEYS.0]
            .into_iter()
            .chain(cuts())
            .zip(cuts().map(Some).chain([None]))
            .collect()
    }

    /// The same with only the FSTs that may hold keys in `range`.
    fn around(mut self, (from, until): KeyRange) -> Self {
        let end = self
            .parts
            .partition_point(|part| until.is_none_or(|until| self.least_key(part) < until));
        let after = self.parts[..end].partition_point(|part| self.least_key(part) <= from);
        self.parts = &self.parts[after.saturating_sub(1)..end];
        self
    }

    /// The bytes of each FST.
    #[cfg(test)]
    pub fn fsts(&self) -> impl Iterator<Item = &'a [u8]> {
        let fsts = self.parts.iter().filter_map(|part| self.fst(part).ok());
        fsts.map(|fst| fst.bytes())
    }
}

/// False only if `automaton` accepts no key from `least` up to `next`.
fn may_accept(automaton: &impl Automaton, least: &[u8], next: Option<&[u8]>) -> bool {
    let next = next.unwrap_or_default();
    let shared = least.iter().zip(next).take_while(|(a, b)| a == b).count();
    let state = (least[..shared].iter()).fold(automaton.start(), |state, &byte| {
        automaton.accept(&state, byte)
    });
    let mut following =
        least.get(shared).map_or(0, |&byte| byte)..=next.get(shared).map_or(u8::MAX, |&byte| byte);
    automaton.is_match(&state)
        || following.any(|byte| automaton.can_match(&automaton.accept(&state, byte)))
}

/// Whether it rejects some keys although they may start with any letter, as one for typos does.
fn is_scattered(automaton: &impl Automaton) -> bool {
    let start = automaton.start();
    let may_start_with = |byte| automaton.can_match(&automaton.accept(&start, byte));
    !automaton.will_always_match(&start) && may_start_with(b'a') && may_start_with(b'z')
}

/// The entries of one dictionary in a range that an automaton accepts, in order.
pub(super) struct Entries<'a, A: Automaton> {
    /// With only the FSTs that are still to be walked.
    dictionary: Dictionary<'a>,
    automaton: &'a A,
    range: KeyRange<'a>,
    cancellation: &'a Cancellation,
    walk: Walk<'a, A>,
    /// In place of the walk: the entries of the FST in hand, with the current one last.
    sifted: Option<Vec<(Vec<u8>, u64)>>,
}

impl<'a, A: Automaton> Entries<'a, A> {
    pub fn new(
        dictionary: Dictionary<'a>,
        automaton: &'a A,
        range: KeyRange<'a>,
        cancellation: &'a Cancellation,
    ) -> Self {
        Self {
            dictionary: dictionary.around(range),
            automaton,
            range,
            cancellation,
            walk: Walk::new(automaton),
            sifted: (range == ALL_KEYS && is_scattered(automaton)).then(Vec::new),
        }
    }

    /// The key whose value [`next`](Self::next) last gave.
    #[inline]
    pub fn key(&self) -> &[u8] {
        match &self.sifted {
            Some(sifted) => sifted.last().map_or(&[], |(key, _)| key),
            None => self.walk.key(),
        }
    }

    /// Moves to the next key, and gives its value.
    #[inline]
    pub fn next(&mut self) -> Result<Option<u64>> {
        self.sifted.as_mut().and_then(Vec::pop);
        loop {
            let found = match &self.sifted {
                Some(sifted) => Ok(sifted.last().map(|&(_, value)| value)),
                None => self.walk.next(),
            };
            if let Some(value) = found.map_err(|Malformed| self.dictionary.malformed())? {
                let is_in_range = self.range.1.is_none_or(|until| self.key() < until);
                return Ok(is_in_range.then_some(value));
            }
            if !self.start_next_part()? {
                return Ok(None);
            }
        }
    }

    /// Skips the FSTs that can hold no accepted key, and says whether one is left.
    fn start_next_part(&mut self) -> Result<bool> {
        let dictionary = &mut self.dictionary;
        while let Some(part) = dictionary.parts.split_off_first() {
            let next = dictionary
                .parts
                .first()
                .map(|next| dictionary.least_key(next));
            if may_accept(self.automaton, dictionary.least_key(part), next) {
                self.cancellation.check()?;
                let fst = dictionary.fst(part)?;
                let started = match &mut self.sifted {
                    Some(sifted) => transducer::sift(fst, self.automaton).map(|all| *sifted = all),
                    None => self.walk.start(fst, self.range.0),
                };
                started.map_err(|Malformed| dictionary.malformed())?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
