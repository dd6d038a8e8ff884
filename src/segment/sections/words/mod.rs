//! The words dictionary: a segment's words as they are written, and the documents that write each so.
//!
//! The terms of the standard analyzer are stems, so completions and corrections need this to know
//! which words occur, and where. Every segment of its version 2 has the section.
//!
//! A key is a word in lower case and without accents. If the text writes it otherwise, a zero byte
//! and that spelling follow, or the zero alone for a first capital. A spelling's documents are some
//! of its term's, so they are kept as ranks in that list. Most terms have one spelling, and need none.
//!
//! Release 0.2 did not record the documents. Its spellings are *unproven*: any document with the
//! term may have one, or none still may.

mod check;
mod key;
mod listing;
mod merge;
mod record;

use fst::Automaton;

pub(crate) use self::key::encode_key;
pub(crate) use self::listing::Listing;
pub(crate) use self::record::encode_record;

use self::key::AnySpelling;
use self::listing::Form;
use self::record::Record;
use super::{Flush, Kind, Merging, Section, Writers};
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::error::Result;
use crate::segment::dictionary::{
    self, ALL_KEYS, Dictionary, DictionaryWriter, KeyRange, WrittenPart,
};
use crate::segment::file::{IfUnknown, SharedFile, Tag};
use crate::segment::{LiveSegment, Segment, union};

const TAG: Tag = *b"SPEL";
const RELEASED_TAG: Tag = *b"WORD";
const UNPROVEN_TAG: Tag = *b"UNPR";

pub(super) const SECTION: Section = Section {
    tag: TAG,
    kind: Kind::Data,
    writers: Some(Writers {
        flush,
        merge: Merging::Divided(merge::add_tasks),
    }),
    check: check::check,
};

/// The section of release 0.2, which is only read.
pub(super) const RELEASED_SECTION: Section = Section {
    tag: RELEASED_TAG,
    kind: Kind::Data,
    writers: None,
    check: check::check_released,
};

/// Empty. It marks a merged segment in which some spelling is still unproven.
pub(super) const UNPROVEN_SECTION: Section = Section {
    tag: UNPROVEN_TAG,
    kind: Kind::Data,
    writers: None,
    check: |_| Ok(()),
};

/// Whether only analysing the segment's text again can tell which documents have its spellings.
pub(crate) fn has_unproven(segment: &Segment) -> bool {
    let has = |tag| !matches!(segment.optional_section(tag), Ok(None));
    has(RELEASED_TAG) || has(UNPROVEN_TAG)
}

/// The documents that have a spelling, for the writer.
pub(crate) enum Holding<'a> {
    /// All those of its term, which are no more than this many.
    All(u64),
    /// From [`encode_record`].
    Record(&'a [u8]),
}

/// Is given each key of a segment that is being written, in order, with its term.
pub(crate) type EntryVisitor<'a> = dyn FnMut(&[u8], &[u8], Holding) -> Result<()> + 'a;

/// One spelling, in all the segments that were walked.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    pub listings: &'a [Listing],
}

impl<'a> Entry<'a> {
    /// In lower case, and without accents.
    pub fn word(&self) -> &'a str {
        key::word(self.key)
    }

    /// As the documents write it.
    pub fn spelling(&self) -> String {
        key::spelling(self.key)
    }

    /// Its term starts with at least this many of its bytes.
    pub fn shared_bytes(&self) -> usize {
        let each = self.listings.iter().map(|listing| listing.shared_bytes);
        each.min().unwrap_or(0).into()
    }
}

/// Gives the parts of the dictionary that it wrote, and whether they have an unproven spelling.
fn write(
    file: &SharedFile,
    entries: impl FnOnce(&mut EntryVisitor) -> Result<()>,
) -> Result<(Vec<WrittenPart>, bool)> {
    // Minimizing this dictionary would cost more of the indexing time than it saves of the size.
    let mut writer = DictionaryWriter::new(file).unminimized();
    let mut has_unproven = false;
    entries(&mut |key, term, holding| {
        let form = match holding {
            Holding::All(documents) => Form::All(documents),
            Holding::Record(bytes) => {
                let record = Record::decode(bytes);
                has_unproven |= record.is_some_and(|record| record.unproven > 0);
                match record.and_then(Form::inline) {
                    Some(form) => form,
                    None => Form::Record(file.lock().write(bytes)?.at),
                }
            }
        };
        writer.insert(key, form.encode(key, term))
    })?;
    Ok((writer.finish()?, has_unproven))
}

fn end_section(file: &SharedFile, parts: Vec<WrittenPart>, has_unproven: bool) -> Result<()> {
    dictionary::write_table(file, TAG, parts)?;
    if has_unproven {
        let mut file = file.lock();
        let at = file.position();
        file.end_section(UNPROVEN_TAG, IfUnknown::RefuseToRead, at);
    }
    Ok(())
}

fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    if !input.analyzer.lists_words() {
        return Ok(());
    }
    let (parts, has_unproven) = write(file, input.words)?;
    end_section(file, parts, has_unproven)
}

fn analyzer_of(segment: &Segment) -> Result<Analyzer> {
    let spec = segment.analyzer()?.ok_or_else(|| malformed(segment))?;
    Analyzer::from_spec(&spec)
}

fn malformed(segment: &Segment) -> crate::error::Error {
    segment.pages().damaged("its words dictionary is malformed")
}

/// With whether it is that of release 0.2.
fn open(segment: &Segment) -> Result<Option<(Dictionary<'_>, bool)>> {
    let current = segment.optional_section(TAG)?;
    let span = current.or(segment.optional_section(RELEASED_TAG)?);
    span.map(|span| Ok((Dictionary::open(segment.pages(), span)?, current.is_none())))
        .transpose()
}

/// What the segment says of the spelling with this key.
pub(crate) fn find(segment: &Segment, key: &str) -> Result<Option<Listing>> {
    let Some((dictionary, is_released)) = open(segment)? else {
        return Ok(None);
    };
    let value = dictionary.get(key.as_bytes())?;
    Ok(value.map(|value| Listing::decode(0, value, is_released)))
}

/// Visits the entries of `segments` whose words `automaton` accepts, in order. The documents that
/// have one may all be deleted.
pub(crate) fn for_each_match(
    segments: &[LiveSegment],
    automaton: &impl Automaton,
    cancellation: &Cancellation,
    visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let segments = Vec::from_iter(segments.iter().map(|segment| &**segment));
    walk(
        &segments,
        &AnySpelling(automaton),
        ALL_KEYS,
        cancellation,
        visit,
    )
}

fn walk(
    segments: &[&Segment],
    automaton: &impl Automaton,
    range: KeyRange,
    cancellation: &Cancellation,
    mut visit: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut sources = Vec::new();
    let mut dictionaries = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        if let Some((dictionary, is_released)) = open(segment)? {
            sources.push((index, is_released));
            dictionaries.push(dictionary);
        }
    }
    let mut listings = Vec::new();
    let visit_key = |key: &[u8], holders: &[union::Holder]| {
        listings.clear();
        listings.extend(holders.iter().map(|holder| {
            let (index, is_released) = sources[holder.source];
            Listing::decode(index, holder.value, is_released)
        }));
        let key = str::from_utf8(key).map_err(|_| malformed(segments[listings[0].segment]))?;
        let listings = &listings;
        visit(Entry { key, listings })
    };
    union::walk(&dictionaries, automaton, range, cancellation, visit_key)
}
