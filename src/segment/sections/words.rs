//! The words dictionary: a segment's words as they are written, with no postings.
//!
//! The terms of the standard analyzer are stems, so completions and corrections need this to know
//! which words occur. Every segment of its version 2 has the section.
//!
//! A key is a word in lower case and without accents. If the text writes it otherwise, a zero byte
//! and that spelling follow, or the zero alone for a first capital. Spellings that differ only in
//! case are one entry. A value is the word's count, above the bytes that it shares with its term.

use fst::Automaton;

use super::{Flush, Kind, Merge, Section, Writers};
use crate::analysis::{self, Analyzer};
use crate::cancel::Cancellation;
use crate::error::Result;
use crate::segment::dictionary::{self, ALL_KEYS, Dictionary, DictionaryWriter};
use crate::segment::file::{SharedFile, Tag};
use crate::segment::{Segment, union};

const TAG: Tag = *b"WORD";
const SHARED_BITS: u32 = 4;
const MAX_SHARED: usize = (1 << SHARED_BITS) - 1;
/// No real word has so many ways to place its accents, and each is compared with the others.
const MAX_SPELLINGS: usize = 64;

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Data,
    writers: Some(Writers { flush, merge }),
    check,
};

/// Is given each key of a segment that is being flushed, in order, with its value.
pub(crate) type EntryVisitor<'a> = dyn FnMut(&[u8], Usage) -> Result<()> + 'a;

/// What the dictionary knows of a word.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    /// Its occurrences, those in documents that have since been deleted included.
    pub count: u64,
    /// Its term starts with at least this many of its bytes.
    pub shared_bytes: usize,
}

impl Usage {
    pub fn new(key: &[u8], term: &[u8], count: u64) -> Self {
        let shared = key.iter().zip(term).take_while(|(a, b)| a == b).count();
        Self {
            count,
            shared_bytes: shared.min(MAX_SHARED),
        }
    }

    fn encode(self) -> u64 {
        self.count.min(u64::MAX >> SHARED_BITS) << SHARED_BITS | self.shared_bytes as u64
    }

    fn decode(value: u64) -> Self {
        Self {
            count: value >> SHARED_BITS,
            shared_bytes: value as usize & MAX_SHARED,
        }
    }

    fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.shared_bytes = self.shared_bytes.min(other.shared_bytes);
    }
}

/// One entry of the dictionary.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    key: &'a str,
    pub usage: Usage,
}

impl<'a> Entry<'a> {
    #[cfg(test)]
    pub fn new(key: &'a str, usage: Usage) -> Self {
        Self { key, usage }
    }

    /// In lower case, and without accents.
    pub fn word(&self) -> &'a str {
        self.key.split_once('\0').map_or(self.key, |(word, _)| word)
    }

    /// As the documents write it.
    pub fn spelling(&self) -> String {
        match self.key.split_once('\0') {
            None => self.key.to_owned(),
            Some((word, "")) => analysis::capitalized(word),
            Some((_, spelling)) => spelling.to_owned(),
        }
    }
}

/// Appends the key of `word`, which the text writes as `spelling`.
pub(crate) fn encode_key(word: &str, spelling: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(word.as_bytes());
    if spelling != word {
        out.push(0);
        if !analysis::is_capitalized(word, spelling) {
            out.extend_from_slice(spelling.as_bytes());
        }
    }
}

/// Takes keys in order, and makes one entry of each word's spellings that differ only in case. It
/// keeps the greatest, which is the one in lower case if there is one, whatever the order of merges.
#[derive(Default)]
struct CaseFolder {
    /// Those of the current word, and after them spare ones.
    entries: Vec<(String, Usage)>,
    len: usize,
}

impl CaseFolder {
    fn push(&mut self, entry: Entry, emit: &mut impl FnMut(Entry) -> Result<()>) -> Result<()> {
        if self.len > 0 && self.entry(0).word() != entry.word() {
            self.finish(emit)?;
        }
        for at in 0..self.len {
            let kept = self.entry(at);
            // Mostly a word meets itself from another segment, or its capitalized form.
            let is_usual = entry.key.strip_suffix('\0').unwrap_or(entry.key) == kept.key;
            if is_usual || analysis::differ_in_case_only(&kept.spelling(), &entry.spelling()) {
                if !is_usual && entry.spelling() > kept.spelling() {
                    entry.key.clone_into(&mut self.entries[at].0);
                }
                self.entries[at].1.add(entry.usage);
                return Ok(());
            }
        }
        if self.len == MAX_SPELLINGS {
            return Ok(());
        }
        if self.len == self.entries.len() {
            self.entries.push((String::new(), entry.usage));
        }
        entry.key.clone_into(&mut self.entries[self.len].0);
        self.entries[self.len].1 = entry.usage;
        self.len += 1;
        Ok(())
    }

    fn entry(&self, at: usize) -> Entry<'_> {
        let (key, usage) = &self.entries[at];
        Entry { key, usage: *usage }
    }

    fn finish(&mut self, emit: &mut impl FnMut(Entry) -> Result<()>) -> Result<()> {
        let len = std::mem::take(&mut self.len);
        self.entries[..len].sort_unstable_by(|a, b| a.0.cmp(&b.0));
        (0..len).try_for_each(|at| emit(self.entry(at)))
    }
}

fn write(file: &SharedFile, entries: impl FnOnce(&mut EntryVisitor) -> Result<()>) -> Result<()> {
    // Minimizing this dictionary would cost more of the indexing time than it saves of the size.
    let mut writer = DictionaryWriter::new(file).unminimized();
    let mut insert = |entry: Entry| writer.insert(entry.key.as_bytes(), entry.usage.encode());
    let mut folder = CaseFolder::default();
    entries(&mut |key, usage| match str::from_utf8(key) {
        Ok(key) => folder.push(Entry { key, usage }, &mut insert),
        Err(_) => Ok(()),
    })?;
    folder.finish(&mut insert)?;
    dictionary::write_table(file, TAG, writer.finish()?)
}

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    if !input.analyzer.lists_words() {
        return Ok(());
    }
    write(file, input.words)
}

/// Leaves out a source's word if none of its live documents has the word's term.
fn merge(input: &Merge, file: &SharedFile) -> Result<()> {
    let mut segments = Vec::new();
    let mut dictionaries = Vec::new();
    for source in input.sources {
        if let Some(dictionary) = open(source.segment)? {
            segments.push(source.segment);
            dictionaries.push(dictionary);
        }
    }
    let Some(spec) = segments
        .first()
        .map(|first| first.analyzer())
        .transpose()?
        .flatten()
    else {
        return Ok(());
    };
    let analyzer = Analyzer::from_spec(&spec)?;
    let mut term = String::new();
    write(file, |visit| {
        union::for_each_key(&dictionaries, |key, holders| {
            for holder in holders {
                let segment = segments[holder.source];
                let entry = entry_of(segment, key, holder.value)?;
                if segment.deletions().is_some() {
                    analyzer.term(&entry.spelling(), &mut term);
                    let list = segment.terms()?.get(term.as_bytes())?;
                    if list.map_or(Ok(0), |list| segment.live_df(list))? == 0 {
                        continue;
                    }
                }
                visit(key, entry.usage)?;
            }
            Ok(())
        })
    })
}

fn check(segment: &Segment) -> Result<()> {
    let dictionaries = Vec::from_iter(open(segment)?);
    let mut previous = Vec::new();
    union::for_each_key(&dictionaries, |key, holders| {
        let entry = entry_of(segment, key, holders[0].value)?;
        if entry.usage.count == 0 || key <= &previous[..] {
            return Err(segment.pages().damaged("its words dictionary is malformed"));
        }
        key.clone_into(&mut previous);
        Ok(())
    })
}

fn open(segment: &Segment) -> Result<Option<Dictionary<'_>>> {
    let span = segment.optional_section(TAG)?;
    span.map(|span| Dictionary::open(segment.pages(), span))
        .transpose()
}

fn entry_of<'k>(segment: &Segment, key: &'k [u8], value: u64) -> Result<Entry<'k>> {
    let key = str::from_utf8(key).map_err(|_| segment.pages().damaged("a word is not UTF-8"))?;
    Ok(Entry {
        key,
        usage: Usage::decode(value),
    })
}

/// Visits the entries of `segments` whose words `automaton` accepts, in order, as one segment made
/// of them all would have them.
pub(crate) fn for_each_match<'s>(
    segments: impl Iterator<Item = &'s Segment>,
    automaton: &impl Automaton,
    cancellation: &Cancellation,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut listing = Vec::new();
    let mut dictionaries = Vec::new();
    for segment in segments {
        if let Some(dictionary) = open(segment)? {
            listing.push(segment);
            dictionaries.push(dictionary);
        }
    }
    let mut folder = CaseFolder::default();
    union::walk(
        &dictionaries,
        &AnySpelling(automaton),
        ALL_KEYS,
        cancellation,
        |key, holders| {
            let mut entry = entry_of(listing[holders[0].source], key, holders[0].value)?;
            for holder in &holders[1..] {
                entry.usage.add(Usage::decode(holder.value));
            }
            folder.push(entry, &mut visit)
        },
    )?;
    folder.finish(&mut visit)
}

/// Accepts the keys whose words another automaton accepts.
struct AnySpelling<'a, A>(&'a A);

enum KeyState<S> {
    InWord(S),
    AfterWord { is_match: bool },
}

impl<A: Automaton> Automaton for AnySpelling<'_, A> {
    type State = KeyState<A::State>;

    fn start(&self) -> Self::State {
        KeyState::InWord(self.0.start())
    }

    fn is_match(&self, state: &Self::State) -> bool {
        match state {
            KeyState::InWord(state) => self.0.is_match(state),
            KeyState::AfterWord { is_match } => *is_match,
        }
    }

    fn can_match(&self, state: &Self::State) -> bool {
        match state {
            KeyState::InWord(state) => self.0.can_match(state),
            KeyState::AfterWord { is_match } => *is_match,
        }
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        match state {
            KeyState::InWord(state) if byte != 0 => KeyState::InWord(self.0.accept(state, byte)),
            _ => KeyState::AfterWord {
                is_match: self.is_match(state),
            },
        }
    }
}
