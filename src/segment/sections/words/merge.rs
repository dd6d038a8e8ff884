//! Merges words dictionaries, and leaves out each spelling that only deleted documents have.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fst::automaton::AlwaysMatch;

use super::{Holding, analyzer_of, encode_record, end_section, has_unproven, open, walk, write};
use crate::analysis::Analyzer;
use crate::cancel::Cancellation;
use crate::codec::bitmap;
use crate::codec::simd::{self, LANES, Simd};
use crate::document::FieldKind;
use crate::error::Result;
use crate::segment::dictionary::{Dictionary, KeyRange, WrittenPart};
use crate::segment::file::SharedFile;
use crate::segment::sections::Merge;
use crate::segment::source::Source;
use crate::segment::tasks::Tasks;
use crate::segment::{LiveSegment, Segment, postings, union};

/// What the merge makes of a term's list in one source.
#[derive(Default)]
struct SourceList {
    df: u32,
    /// The new rank of its first live document.
    first_rank: u32,
    /// The ranks of its deleted documents, ascending, and their occurrences of the term.
    deleted: Vec<u32>,
    deleted_occurrences: u64,
}

/// A segment of up to this size has a [`Terms::sieve`].
const SIEVED_BYTES: u64 = 8 << 10;
const SIEVE_BITS: usize = 2048;

/// One source's terms. Each term of the merge is looked for in every source, and a run of small
/// commits leaves many that have hardly any.
struct Terms<'a> {
    dictionary: Dictionary<'a>,
    /// Has the bit of each of its terms.
    sieve: [u8; SIEVE_BITS / 8],
}

fn sieve_bit(term: &[u8]) -> usize {
    foldhash::fast::FixedState::default().hash_one(term) as usize % SIEVE_BITS
}

impl<'a> Terms<'a> {
    fn of(segment: &'a Segment) -> Result<Self> {
        let (dictionary, mut sieve) = (segment.terms()?, [u8::MAX; _]);
        if segment.stamp().len <= SIEVED_BYTES {
            sieve.fill(0);
            union::for_each_key(&[dictionary], |term, _| {
                let bit = sieve_bit(term);
                sieve[bit / 8] |= 1 << (bit % 8);
                Ok(())
            })?;
        }
        Ok(Self { dictionary, sieve })
    }

    fn get(&self, term: &[u8], bit: usize) -> Result<Option<u64>> {
        if self.sieve[bit / 8] >> (bit % 8) & 1 == 0 {
            return Ok(None);
        }
        self.dictionary.get(term)
    }
}

impl SourceList {
    fn load(&mut self, segment: &LiveSegment, offset: Option<u64>) -> Result<()> {
        self.df = 0;
        self.deleted.clear();
        self.deleted_occurrences = 0;
        let Some(offset) = offset else {
            return Ok(());
        };
        self.df = postings::df_at(segment.pages(), offset)?.min(segment.documents());
        if segment.deletions().is_none() {
            return Ok(());
        }
        let (list, simd) = (segment.list_at(offset)?, Simd::detect());
        let [mut docs, mut frequencies] = [[0; LANES]; 2];
        for block in 0..list.blocks() {
            let len = list.docs(simd, block, &mut docs)?;
            let lanes = simd.test_bits(segment.deleted(), &docs[..len]);
            if lanes != 0 {
                list.frequencies(simd, block, &mut frequencies);
            }
            simd::for_each_lane(lanes, |lane| {
                self.deleted.push((block * LANES + lane) as u32);
                self.deleted_occurrences += u64::from(frequencies[lane]);
            });
        }
        Ok(())
    }

    fn live_df(&self) -> u32 {
        self.df - self.deleted.len() as u32
    }

    fn renumber(&self, ranks: impl Iterator<Item = u32>, out: &mut Vec<u32>) {
        let mut passed = 0;
        for rank in ranks {
            while self.deleted.get(passed).is_some_and(|&dead| dead < rank) {
                passed += 1;
            }
            if self.deleted.get(passed) != Some(&rank) {
                out.push(self.first_rank + rank - passed as u32);
            }
        }
    }
}

/// How often the deleted documents of a segment with unproven spellings have each word, if their
/// stored text can tell.
fn deleted_words(
    segment: &LiveSegment,
    analyzer: &Analyzer,
) -> Result<Option<HashMap<String, u64>>> {
    let mut stored = segment.stored();
    let mut kinds = segment.summary().fields.iter().map(|field| field.kind);
    if !has_unproven(segment)
        || !stored.exists()
        || kinds.any(|kind| kind == FieldKind::UnstoredText)
    {
        return Ok(None);
    }
    let mut words = HashMap::new();
    for doc in bitmap::ones(segment.deleted()) {
        for (_, text) in segment.document(&mut stored, doc)?.texts() {
            let mut ranges = Vec::from_iter(analyzer.tokens(text).map(|token| token.range()));
            ranges.dedup();
            for range in ranges {
                *words.entry(analyzer.bare(&text[range])).or_default() += 1;
            }
        }
    }
    Ok(Some(words))
}

pub(super) fn add_tasks<'a>(
    tasks: &mut Tasks<'a>,
    input: &'a Merge,
    file: &'a SharedFile,
) -> Result<()> {
    let Some(merger) = Merger::new(input.sources)?.map(Arc::new) else {
        return Ok(());
    };
    let opened = (merger.segments.iter()).filter_map(|segment| open(segment).transpose());
    let dictionaries: Result<Vec<_>> = opened.map(|opened| Ok(opened?.0)).collect();
    let shared = Arc::clone(&merger);
    tasks.add_dictionary(
        &dictionaries?,
        move |range| shared.merge_range(range, file),
        move |parts| end_section(file, parts, merger.has_unproven.load(Relaxed)),
    );
    Ok(())
}

/// Threads share it, each with a range of the keys.
struct Merger<'a> {
    sources: &'a [Source<'a>],
    segments: Vec<&'a Segment>,
    analyzer: Analyzer,
    terms: Vec<Terms<'a>>,
    deleted_words: Vec<Option<HashMap<String, u64>>>,
    has_unproven: AtomicBool,
}

impl<'a> Merger<'a> {
    /// `None` if the sources' analyzer lists no words.
    fn new(sources: &'a [Source<'a>]) -> Result<Option<Self>> {
        let segments = Vec::from_iter(sources.iter().map(|source| &**source.segment));
        let Some(first) = segments
            .first()
            .filter(|first| first.analyzer_version() >= 2)
        else {
            return Ok(None);
        };
        let analyzer = analyzer_of(first)?;
        let terms = segments.iter().map(|segment| Terms::of(segment));
        let deleted = sources
            .iter()
            .map(|source| deleted_words(source.segment, &analyzer));
        Ok(Some(Self {
            sources,
            terms: terms.collect::<Result<_>>()?,
            deleted_words: deleted.collect::<Result<_>>()?,
            segments,
            analyzer,
            has_unproven: AtomicBool::new(false),
        }))
    }

    fn merge_range(&self, range: KeyRange, file: &SharedFile) -> Result<Vec<WrittenPart>> {
        let (segments, never) = (&self.segments, Cancellation::default());
        let mut lists = Vec::from_iter(segments.iter().map(|_| SourceList::default()));
        let (mut term, mut loaded, mut df) = (String::new(), String::new(), 0);
        let (mut ranks, mut record) = (Vec::new(), Vec::new());
        let (parts, has_unproven) = write(file, |visit| {
            walk(segments, &AlwaysMatch, range, &never, |entry| {
                self.analyzer.term(&entry.spelling(), &mut term);
                // Neighbouring spellings mostly share their term.
                if term != loaded {
                    df = 0;
                    let bit = sieve_bit(term.as_bytes());
                    for ((list, source), terms) in
                        lists.iter_mut().zip(self.sources).zip(&self.terms)
                    {
                        list.load(source.segment, terms.get(term.as_bytes(), bit)?)?;
                        list.first_rank = df;
                        df = df.saturating_add(list.live_df());
                    }
                    loaded.clone_from(&term);
                }
                let (key, term) = (entry.key.as_bytes(), term.as_bytes());
                let whole = entry.listings.iter().filter(|listing| listing.is_all());
                if df > 0
                    && whole
                        .map(|listing| lists[listing.segment].live_df())
                        .sum::<u32>()
                        == df
                {
                    return visit(key, term, Holding::All(df.into()));
                }
                ranks.clear();
                let mut unproven = 0_u64;
                for listing in entry.listings {
                    let (segment, list) = (segments[listing.segment], &lists[listing.segment]);
                    list.renumber(listing.ranks(segment, list.df)?, &mut ranks);
                    // An unproven spelling stays if the deleted documents cannot account for all of it.
                    let gone = match &self.deleted_words[listing.segment] {
                        _ if list.live_df() == 0 => u64::MAX,
                        Some(words) => words.get(entry.word()).copied().unwrap_or(0),
                        None => list.deleted_occurrences,
                    };
                    unproven =
                        unproven.saturating_add(listing.unproven(segment)?.saturating_sub(gone));
                }
                if ranks.is_empty() && unproven == 0 {
                    return Ok(());
                }
                record.clear();
                encode_record(&ranks, df, unproven, &mut record);
                visit(key, term, Holding::Record(&record))
            })
        })?;
        self.has_unproven.fetch_or(has_unproven, Relaxed);
        Ok(parts)
    }
}
