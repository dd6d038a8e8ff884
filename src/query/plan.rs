//! A query after analysis and expansion: index terms and the way their scores combine.
//!
//! A plan depends on the live documents only, never on how segments divide them.

use std::sync::Arc;

use super::interval::Interval;
use super::pattern::Pattern;
use crate::cancel::Cancellation;
use crate::codec::vector::Target;
use crate::document::FieldKind;
use crate::error::Result;
use crate::segment::sections::words::Entry;

/// What to match. Words, constants and values earn a score, and the rest are conditions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Plan {
    /// Every live document.
    Everything,
    Words(Words),
    /// Documents with this value in a keyword field.
    Keyword {
        field: String,
        value: String,
    },
    /// Documents with a value of a keyword, number or date field in any of the intervals.
    Values {
        field: String,
        intervals: Vec<Interval>,
    },
    /// Documents with a value of a keyword field or of stored text in which the pattern occurs.
    Pattern {
        field: String,
        pattern: Arc<Pattern>,
    },
    /// Documents that have one of these words as it is written.
    Spellings(Arc<[Spelling]>),
    /// Documents that match at least so many of the plans, which is two or more.
    AtLeast(usize, Vec<Plan>),
    /// Documents with a word in this text field.
    HasText(String),
    /// Documents with a vector in this field, and perhaps only those at least so similar to a target.
    HasVector(String, Option<(Arc<Target>, f32)>),
    /// Documents whose ids start with this.
    IdPrefix(String),
    /// The matches of `plan`, each with `score`.
    Constant {
        plan: Box<Plan>,
        score: f32,
    },
    /// Every live document, with `weight · ln(1 + v)` for its greatest value `v` above 0, or else 0.
    ValueScore {
        field: String,
        weight: f32,
    },
    /// Documents with one of these ids.
    Ids(Arc<[String]>),
    Boolean(Boolean),
}

/// A way to write a term.
#[derive(Debug, PartialEq)]
pub(crate) struct Spelling {
    /// In the words dictionary. `None` for a number, which has no other spelling.
    pub key: Option<String>,
    pub term: String,
}

/// Matches the documents that match all of `must` and `filter` and none of `must_not`. Where `must`
/// and `filter` are both empty, one of `should` must match too, so the default matches nothing.
///
/// The score is the sum over the matching clauses of `must` and `should`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Boolean {
    pub must: Vec<Plan>,
    pub should: Vec<Plan>,
    pub filter: Vec<Plan>,
    pub must_not: Vec<Plan>,
}

/// A word, a phrase, a synonym group or an expansion, scored as one term.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Words {
    /// Alternatives, best tier first. Only [`Plan::literal`] leaves a tier empty. A plain word or
    /// phrase is one tier of one member. The members of a tier add up their frequencies, and the idf
    /// is the least among the first tier's members.
    ///
    /// A document is scored by the best tier that it holds, and outranks all that hold only later
    /// ones. `scoring/tiers.rs` has the formula.
    pub tiers: Vec<Vec<Phrase>>,
    /// What else matches, if an expansion had more terms than its tier has room for.
    pub rest: Option<Arc<Rest>>,
    /// Counts only the occurrences in this text field.
    pub field: Option<String>,
    /// Finite and not negative.
    pub boost: f32,
}

/// The terms of an expansion that are not scored, perhaps with some that are. A document that has
/// only these earns the least that the word can give, which is 0 unless its weight is negative.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rest {
    /// Every term that starts with this.
    pub prefix: Option<String>,
    /// Ascending.
    pub terms: Vec<String>,
    /// If there is one, each of those terms counts only in place of this phrase's last.
    pub phrase: Option<Phrase>,
    /// Whatever else matches, such as the synonyms of those terms.
    pub phrases: Vec<Phrase>,
}

impl Rest {
    pub fn is_empty(&self) -> bool {
        self.prefix.is_none() && self.terms.is_empty() && self.phrases.is_empty()
    }

    /// What a document must have of one of its terms.
    pub fn member(&self, term: String) -> Phrase {
        match &self.phrase {
            Some(phrase) => phrase.ending_in(term),
            None => Phrase::term(term),
        }
    }

    /// Whether `term` is one of its terms.
    pub fn contains(&self, term: &str) -> bool {
        (self.prefix.as_ref()).is_some_and(|prefix| term.starts_with(prefix))
            || self.terms.binary_search_by(|own| (**own).cmp(term)).is_ok()
    }
}

/// One or more terms at given distances, within one value of one field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Phrase {
    /// Each term with its offset from the first, from 0 and never falling. Never empty.
    pub terms: Vec<(u32, String)>,
    /// How far the terms may be from their places: the most by which any two of
    /// `position - offset` may differ. Swapping two neighbours takes 2.
    pub slop: u32,
}

/// Up to this many alternatives, such as a word's forms or synonyms, cost about as little as a word.
const FEW_MEMBERS: usize = 4;

impl Words {
    /// Whether every match takes reading positions.
    pub fn is_phrase(&self) -> bool {
        (self.tiers.iter().flatten()).all(|member| member.terms.len() > 1)
    }

    /// The number of tiers before its *expansions*, which are those that take many lists or that only
    /// stand in for the word as written. It is 0 or 1.
    pub fn literal_tiers(&self) -> usize {
        usize::from(
            self.tiers
                .first()
                .is_some_and(|tier| tier.len() <= FEW_MEMBERS),
        )
    }
}

impl Plan {
    /// Whether every match holds a phrase that scores.
    pub fn requires_phrase(&self) -> bool {
        match self {
            Self::Words(words) => words.is_phrase(),
            Self::Boolean(all) if all.must.is_empty() && all.filter.is_empty() => {
                all.should.iter().all(Self::requires_phrase)
            }
            Self::Boolean(all) => all.must.iter().any(Self::requires_phrase),
            _ => false,
        }
    }

    /// Whether a word that scores has expansions.
    pub fn has_expansions(&self) -> bool {
        match self {
            Self::Words(words) => words.literal_tiers() < words.tiers.len(),
            Self::Boolean(boolean) => {
                (boolean.must.iter().chain(&boolean.should)).any(Self::has_expansions)
            }
            _ => false,
        }
    }

    /// The same with those expansions emptied. Its matches are matches of this plan, and score no
    /// higher unless a weight is negative.
    pub fn literal(&self) -> Self {
        match self {
            Self::Words(words) => {
                let mut tiers = words.tiers[..words.literal_tiers()].to_vec();
                tiers.resize(words.tiers.len(), Vec::new());
                Self::Words(Words {
                    tiers,
                    rest: None,
                    field: words.field.clone(),
                    boost: words.boost,
                })
            }
            Self::Boolean(boolean) => Self::Boolean(Boolean {
                must: boolean.must.iter().map(Self::literal).collect(),
                should: boolean.should.iter().map(Self::literal).collect(),
                filter: boolean.filter.clone(),
                must_not: boolean.must_not.clone(),
            }),
            _ => self.clone(),
        }
    }
}

impl Phrase {
    pub fn term(term: String) -> Self {
        Self {
            terms: vec![(0, term)],
            slop: 0,
        }
    }

    /// The same with `term` in place of its last.
    pub fn ending_in(&self, term: String) -> Self {
        let mut phrase = self.clone();
        if let Some((_, last)) = phrase.terms.last_mut() {
            *last = term;
        }
        phrase
    }
}

/// What planning needs to know of the indexes that are searched.
pub(crate) trait Vocabulary {
    /// `None` if no document has ever had the field.
    fn field_kind(&self, field: &str) -> Option<FieldKind>;

    /// Whether the documents are stored.
    fn stores_documents(&self) -> bool;

    /// Every field that the indexes have had.
    fn field_names(&self) -> Vec<String>;

    /// Whether a live document has exactly `value` in a keyword field.
    fn has_keyword(&self, field: &str, value: &str) -> Result<bool>;

    /// The number of live documents that hold `term`.
    fn live_df(&self, term: &str) -> Result<u64>;

    /// Visits each live term that `automaton` accepts, once, in byte order, with its live df. A
    /// visit gives the least df that is still wanted, and rarer terms may then be left out.
    fn matching<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()>;

    /// As [`matching`](Self::matching), in any order. It is quicker if few rare terms are wanted.
    fn commonest<A: fst::Automaton>(&self, automaton: &A, visit: &mut TermVisitor) -> Result<()> {
        self.matching(automaton, visit)
    }

    /// Visits each listed word that `automaton` accepts, in byte order. It may not be live.
    fn words<A: fst::Automaton>(
        &self,
        automaton: &A,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()>;

    /// Whether a live document has a listed word, whose term is `term`.
    fn is_live(&self, entry: Entry, term: &str) -> Result<bool>;

    /// That of the search.
    fn cancellation(&self) -> &Cancellation;
}

/// See [`Vocabulary::matching`].
pub(crate) type TermVisitor<'a> = dyn FnMut(&str, u64) -> u64 + 'a;
