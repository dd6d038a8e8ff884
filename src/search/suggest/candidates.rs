//! Chooses the best words that complete or correct a typed one.
//!
//! The dictionaries give every candidate, with a bound on its documents. They are counted among the
//! visible documents in the order of those bounds, until none that is left could be among the best.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};

use super::visible::Visible;
use crate::error::Result;
use crate::query::spelling::{Mending, Typed};
use crate::search::Search;
use crate::search::planning::PartPlan;
use crate::search::vocabulary::LiveTerms;
use crate::segment::sections::words::Listing;

/// Where spellings must be read from documents, so many stems are tried beyond the number wanted.
const SPARE_STEMS: usize = 64;

/// The spellings of one word that differ only in case and accents.
#[derive(Default)]
struct Candidate<'a> {
    distance: u8,
    most_documents: u64,
    sources: Vec<(&'a PartPlan, Source)>,
}

enum Source {
    /// A spelling in a words dictionary.
    Listed(String, Listing),
    /// The word is a term.
    Term,
    /// A spelling, and how many visible documents have it.
    Counted(String, u64),
}

/// By the word in lower case and without accents.
type Candidates<'a> = HashMap<String, Candidate<'a>, foldhash::fast::RandomState>;

/// Up to `limit` words that matches of `search` have: the nearest first, and then the commonest.
pub(super) fn best(search: Search, typed: (&str, Mending), limit: usize) -> Result<Vec<String>> {
    let visible = Visible::new(search)?;
    let mut candidates = Candidates::default();
    for part in search.plans.parts.iter().filter(|_| limit > 0) {
        gather(search, &visible, part, typed, limit, &mut candidates)?;
    }
    let bounds = (candidates.iter())
        .map(|(word, each)| Reverse((each.distance, Reverse(each.most_documents), word)));
    let mut bounds = BinaryHeap::from_iter(bounds);
    let mut best = BTreeSet::<(u8, Reverse<u64>, String)>::new();
    while let Some(Reverse((distance, most, word))) = bounds.pop() {
        let worst = best.last().filter(|_| best.len() == limit);
        if worst.is_some_and(|worst| (worst.0, worst.1) < (distance, most)) {
            break;
        }
        for (spelling, count) in count(search, &visible, word, &candidates[word])? {
            best.insert((distance, Reverse(count), spelling));
            if best.len() > limit {
                best.pop_last();
            }
        }
    }
    Ok(best.into_iter().map(|(_, _, spelling)| spelling).collect())
}

fn gather<'a>(
    search: Search,
    visible: &Visible,
    part: &'a PartPlan,
    (typed, mending): (&str, Mending),
    limit: usize,
    candidates: &mut Candidates<'a>,
) -> Result<()> {
    let analyzer = &part.analyzer;
    let vocabulary = LiveTerms::new(search.corpus, part.segments.clone(), search.options);
    let Some(typed) = Typed::new(analyzer, &vocabulary, typed, mending) else {
        return Ok(());
    };
    let mut add = |word: &str, most_documents: u64, source| {
        if let Some(distance) = typed.distance(word) {
            let candidate = candidates.entry(word.to_owned()).or_default();
            candidate.distance = distance;
            candidate.most_documents = candidate.most_documents.saturating_add(most_documents);
            candidate.sources.push((part, source));
        }
    };
    if analyzer.lists_words() {
        return typed.words(&mut |entry| {
            for mut listing in entry.listings.iter().copied() {
                listing.segment += part.segments.start;
                let most = listing.most_documents(&search.corpus.segments[listing.segment])?;
                add(
                    entry.word(),
                    most,
                    Source::Listed(entry.spelling(), listing),
                );
            }
            Ok(())
        });
    }
    if !analyzer.stems() {
        return typed.terms(|term, df| add(term, df, Source::Term));
    }
    for stem in typed.stems(limit.saturating_add(SPARE_STEMS))? {
        for (spelling, count) in visible.sample(analyzer, part.segments.clone(), &stem)? {
            add(
                &analyzer.bare(&spelling),
                count,
                Source::Counted(spelling, count),
            );
        }
    }
    Ok(())
}

/// The candidate's spellings that visible documents have, each with their number. Those that differ
/// only in case are one, in lower case if it is written so.
fn count(
    search: Search,
    visible: &Visible,
    word: &str,
    candidate: &Candidate,
) -> Result<impl Iterator<Item = (String, u64)>> {
    let mut found = BTreeMap::<String, (String, u64)>::new();
    let mut sampled = BTreeSet::new();
    for (part, source) in &candidate.sources {
        let analyzer = &part.analyzer;
        let mut add = |spelling: &str, count: u64| {
            if count > 0 {
                let (greatest, total) = found.entry(analyzer.shown(spelling)).or_default();
                *total += count;
                if *spelling > **greatest {
                    spelling.clone_into(greatest);
                }
            }
        };
        match source {
            Source::Counted(spelling, count) => add(spelling, *count),
            Source::Term => {
                for segment in part.segments.clone() {
                    add(word, visible.with_term(segment, word)?);
                }
            }
            Source::Listed(spelling, listing) => {
                let term = analyzer.term_of(spelling);
                add(spelling, visible.with_spelling(listing, &term)?);
                let segment = listing.segment;
                let unproven = listing.unproven(&search.corpus.segments[segment])?;
                if unproven > 0 && sampled.insert((segment, term.clone())) {
                    for (read, count) in visible.sample(analyzer, segment..segment + 1, &term)? {
                        if analyzer.bare(&read) == word {
                            add(&read, count.min(unproven));
                        }
                    }
                }
            }
        }
    }
    Ok(found.into_values())
}
