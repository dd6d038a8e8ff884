//! The documents in a map, and every score by its formula.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use lexmap::{Bm25Idf, Date, Document, Query, Synonyms, Value};

use regex::Regex;

use super::generate::{HALF_LIFE, NOW, Ranking};

/// How many of an expansion's terms are scored.
pub const PREFIX_TERMS: usize = 1000;
pub const TYPED_TERMS: usize = 100;
const TYPO_TERMS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Must,
    Should,
    Filter,
    MustNot,
}

#[derive(Debug)]
pub enum Ask {
    Phrase {
        words: Vec<String>,
        slop: u32,
    },
    Synonyms(Vec<String>),
    /// The last word is a prefix, of which so many completions are scored.
    Prefix(Vec<String>, usize),
    Fuzzy(String, u32),
    Wildcard(String),
    /// At least so many of the words.
    Some(Vec<String>, usize),
    Contains(&'static str, String),
    Regex(&'static str, String),
    Field(&'static str, Box<Ask>),
    Boost(f32, Box<Ask>),
    Keyword(String),
    Range(i64, i64),
    Ids(BTreeSet<String>),
    /// Tags from one up to another.
    Tags(String, String),
    TagPrefix(String),
    TagSet(Vec<String>),
    YearSet(Vec<i64>),
    DaySet(Vec<(Date, Date)>),
    /// Days from one up to another.
    Days(Date, Date),
    Has(&'static str),
    IdPrefix(String),
    Constant(f32, Box<Ask>),
    BoostBy(&'static str, f32, Box<Ask>),
    Everything,
    Boolean(Vec<(Role, Ask)>),
}

impl Ask {
    pub fn phrase(words: Vec<String>, slop: u32) -> Self {
        Self::Phrase { words, slop }
    }

    pub fn unscored(self) -> Self {
        Self::Boolean(vec![(Role::Filter, self)])
    }

    pub fn query(&self) -> Query {
        match self {
            Self::Phrase { words, slop } => Query::near(words.join(" "), *slop),
            Self::Synonyms(words) => {
                Query::text(&words[0]).synonyms(&Synonyms::parse(&words.join(",")))
            }
            Self::Prefix(words, PREFIX_TERMS) => Query::prefix(words.join(" ")),
            Self::Prefix(words, _) => Query::phrase(words.join(" ")).as_you_type(),
            Self::Fuzzy(word, edits) => Query::fuzzy(word, *edits),
            Self::Wildcard(pattern) => Query::wildcard(pattern),
            Self::Some(words, least) => Query::text(words.join(" ")).min_match(*least),
            Self::Contains(field, text) => Query::contains(*field, text),
            Self::Regex(field, pattern) => Query::regex(*field, pattern),
            Self::TagSet(tags) => Query::keywords("tag", tags),
            Self::YearSet(years) => Query::numbers("year", years.iter().copied()),
            Self::DaySet(days) => Query::date_ranges("day", days.iter().map(|&(a, b)| a..=b)),
            Self::Field(field, ask) => ask.query().field(*field),
            Self::Boost(boost, ask) => ask.query().boost(*boost),
            Self::Keyword(tag) => Query::keyword("tag", tag),
            Self::Range(low, high) => Query::range("year", *low..*high),
            Self::Ids(ids) => Query::ids(ids),
            Self::Tags(low, high) => Query::keyword_range::<&String>("tag", low..high),
            Self::TagPrefix(prefix) => Query::keyword_prefix("tag", prefix),
            Self::Days(first, end) => Query::date_range("day", *first..*end),
            Self::Has(field) => Query::has(*field),
            Self::IdPrefix(prefix) => Query::id_prefix(prefix),
            Self::Constant(score, ask) => ask.query().constant_score(*score),
            Self::BoostBy(field, weight, ask) => ask.query().boost_by(*field, *weight),
            Self::Everything => Query::everything(),
            Self::Boolean(clauses) => {
                let of = |role| {
                    clauses
                        .iter()
                        .filter(move |clause| clause.0 == role)
                        .map(|clause| clause.1.query())
                };
                let query = match of(Role::Must).chain(of(Role::Filter)).next() {
                    Some(_) => of(Role::Should).fold(
                        of(Role::Filter).fold(Query::all(of(Role::Must)), Query::filter),
                        Query::should,
                    ),
                    None => Query::any(of(Role::Should)),
                };
                of(Role::MustNot).fold(query, Query::must_not)
            }
        }
    }
}

struct Held {
    document: Document,
    /// Each text value's field and words.
    texts: Vec<(String, Vec<String>)>,
    words: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub struct Model {
    held: BTreeMap<String, Rc<Held>>,
    holders: BTreeMap<String, BTreeSet<Rc<str>>>,
}

/// By id, a match's score, and the size against which its rounding is judged.
pub type Scores<'a> = HashMap<&'a str, (f64, f64)>;

impl Model {
    pub fn put(&mut self, document: Document) {
        self.delete(document.id());
        let texts = document.fields().filter_map(|(name, value)| match value {
            Value::Text(text) => Some((
                name.to_owned(),
                text.split_whitespace()
                    .map(str::to_owned)
                    .collect::<Vec<_>>(),
            )),
            _ => None,
        });
        let (texts, id): (Vec<_>, Rc<str>) = (texts.collect(), document.id().into());
        let words: BTreeSet<_> = texts.iter().flat_map(|(_, words)| words).cloned().collect();
        for word in &words {
            self.holders
                .entry(word.clone())
                .or_default()
                .insert(id.clone());
        }
        self.held.insert(
            id.to_string(),
            Rc::new(Held {
                document,
                texts,
                words,
            }),
        );
    }

    pub fn delete(&mut self, id: &str) {
        for word in self.held.remove(id).iter().flat_map(|held| &held.words) {
            self.holders.get_mut(word).unwrap().remove(id);
        }
    }

    pub fn get(&self, id: &str) -> Option<&Document> {
        self.held.get(id).map(|held| &held.document)
    }

    pub fn matching(&self, ask: &Ask) -> Vec<String> {
        let ranking = Ranking::plain();
        let ids = self.scores(ask, &ranking).into_keys();
        ids.map(str::to_owned).collect()
    }

    pub fn delete_matching(&mut self, ask: &Ask) -> u64 {
        let ids = self.matching(ask);
        ids.iter().for_each(|id| self.delete(id));
        ids.len() as u64
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    pub fn document(&self, id: &str) -> &Document {
        &self.held[id].document
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.held.values().map(|held| &held.document)
    }

    pub fn tokens(&self) -> u64 {
        self.held
            .values()
            .flat_map(|held| &held.texts)
            .map(|(_, words)| words.len() as u64)
            .sum()
    }

    pub fn scores(&self, ask: &Ask, ranking: &Ranking) -> Scores<'_> {
        let mut judge = Judge {
            model: self,
            ranking,
            average: 0.0,
        };
        judge.average = self
            .held
            .values()
            .map(|held| judge.length(held))
            .sum::<f64>()
            / self.len() as f64;
        let mut scores = judge.scores(ask, None);
        for (id, (score, size)) in scores.iter_mut().filter(|_| ranking.fades) {
            let dates = self
                .document(id)
                .get_all("day")
                .map(|day| day.as_date().unwrap());
            let age = dates
                .max()
                .map_or(0, |date| (NOW - date.as_micros()).max(0));
            let factor = 0.5_f64.powf(age as f64 / HALF_LIFE.as_micros() as f64);
            (*score, *size) = (*score * factor, *size * factor);
        }
        scores
    }
}

struct Judge<'a, 'r> {
    model: &'a Model,
    ranking: &'r Ranking,
    average: f64,
}

impl<'a> Judge<'a, '_> {
    fn weight(&self, field: &str) -> f64 {
        self.ranking
            .title_weight
            .filter(|_| field == "title")
            .unwrap_or(1.0)
    }

    fn length(&self, held: &Held) -> f64 {
        held.texts
            .iter()
            .map(|(field, words)| self.weight(field) * words.len() as f64)
            .sum()
    }

    fn holders(&self, word: &str) -> impl Iterator<Item = &'a Held> + use<'a> {
        let model = self.model;
        model
            .holders
            .get(word)
            .into_iter()
            .flatten()
            .map(|id| &*model.held[&**id])
    }

    fn idf(&self, word: &str, form: Bm25Idf) -> f64 {
        let df = self.model.holders.get(word).map_or(0, BTreeSet::len) as f64;
        let odds = (self.model.len() as f64 - df + 0.5) / (df + 0.5);
        if form == Bm25Idf::Robertson {
            odds.ln()
        } else {
            (1.0 + odds).ln()
        }
    }

    fn frequency(&self, held: &Held, phrase: &[String], slop: u32, only: Option<&str>) -> f64 {
        let count = |word| {
            held.texts
                .iter()
                .flat_map(|(_, words)| words)
                .filter(|&held| held == word)
                .count()
        };
        let values = held
            .texts
            .iter()
            .filter(|(field, _)| only.is_none_or(|only| only == field));
        let weights = values.flat_map(|(field, words)| {
            let starts = (0..words.len()).filter(move |&at| {
                words[at] == phrase[0] && fits(words, phrase, slop, &mut vec![at])
            });
            starts.map(|_| self.weight(field))
        });
        let most = phrase.iter().filter(|_| slop > 0).map(count).min();
        weights.take(most.unwrap_or(usize::MAX)).sum()
    }

    /// The alternatives as one term.
    fn term(&self, phrases: &[&[String]], slop: u32, idf: f64, only: Option<&str>) -> Scores<'a> {
        let Ranking { k1, b, .. } = *self.ranking;
        let mut frequencies = HashMap::<&str, (f64, &Held)>::new();
        for phrase in phrases {
            for held in self
                .holders(&phrase[0])
                .filter(|held| phrase.iter().all(|word| held.words.contains(word)))
            {
                frequencies
                    .entry(held.document.id())
                    .or_insert((0.0, held))
                    .0 += self.frequency(held, phrase, slop, only);
            }
        }
        let scores =
            frequencies
                .into_iter()
                .filter(|(_, (f, _))| *f > 0.0)
                .map(|(id, (f, held))| {
                    let score = idf * f * (k1 + 1.0)
                        / (f + k1 * (1.0 - b + b * self.length(held) / self.average));
                    (id, (score, score.abs()))
                });
        scores.collect()
    }

    fn any_of(&self, words: &BTreeSet<&String>, idf: f64, only: Option<&str>) -> Scores<'a> {
        let phrases: Vec<_> = words
            .iter()
            .map(|&word| std::slice::from_ref(word))
            .collect();
        self.term(&phrases, 0, idf, only)
    }

    fn least_idf(&self, words: &BTreeSet<&String>, form: Bm25Idf) -> f64 {
        words
            .iter()
            .map(|word| self.idf(word, form))
            .fold(f64::INFINITY, f64::min)
    }

    /// The word itself ranks above the best `room` of the words that have a `distance`, the nearer
    /// first, and the others match with the least score. Each word follows those `before`.
    fn expansion(
        &self,
        (before, word): (&[String], &String),
        (room, distance): (usize, impl Fn(&str) -> Option<usize>),
        only: Option<&str>,
    ) -> Scores<'a> {
        let live =
            (self.model.holders.iter()).filter(|(other, ids)| *other != word && !ids.is_empty());
        let near =
            live.filter_map(|(other, ids)| Some((distance(other)?, Reverse(ids.len()), other)));
        let near = Vec::from_iter(BTreeSet::from_iter(near));
        let (scored, rest) = near.split_at(room.min(near.len()));
        let phrase = |last: &String| [before, std::slice::from_ref(last)].concat();
        let phrases =
            |some: &[(_, _, &String)]| Vec::from_iter(some.iter().map(|each| phrase(each.2)));
        let mut tiers = Vec::from_iter(scored.chunk_by(|a, b| a.0 == b.0).map(phrases));
        if tiers.is_empty() || self.holders(word).next().is_some() {
            tiers.insert(0, vec![phrase(word)]);
        }
        let idf_of = |words: &Vec<String>| {
            words
                .iter()
                .map(|word| self.idf(word, self.ranking.idf))
                .sum()
        };
        let idf = tiers[0].iter().map(idf_of).fold(f64::INFINITY, f64::min);
        let limit = self.ranking.k1 + 1.0;
        let mut scores = Scores::new();
        let mut add = |tier: &[Vec<String>], weight: f64, base: f64| {
            let tier = Vec::from_iter(tier.iter().map(Vec::as_slice));
            for (id, (score, size)) in self.term(&tier, 0, weight, only) {
                scores.insert(id, (score + base, size + base.abs()));
            }
        };
        add(
            &phrases(rest),
            0.0,
            idf.min(0.0) * limit * tiers.len() as f64,
        );
        let mut base = 0.0;
        for (number, tier) in tiers.iter().enumerate().rev() {
            if idf < 0.0 {
                add(tier, idf, idf * limit * number as f64);
            } else {
                let weight = idf / 4_f64.powi(number as i32);
                add(tier, weight, base);
                base += weight * limit;
            }
        }
        scores
    }

    fn those_with(&self, test: impl Fn(&Document) -> bool) -> Scores<'a> {
        self.model
            .documents()
            .filter(|document| test(document))
            .map(|document| (document.id(), (0.0, 0.0)))
            .collect()
    }

    fn those_with_value(&self, field: &str, test: impl Fn(&Value) -> bool) -> Scores<'a> {
        self.those_with(|document| document.get_all(field).any(&test))
    }

    fn scores(&self, ask: &Ask, only: Option<&str>) -> Scores<'a> {
        let form = self.ranking.idf;
        match ask {
            Ask::Phrase { words, slop } => self.term(
                &[words],
                *slop,
                words.iter().map(|word| self.idf(word, form)).sum(),
                only,
            ),
            Ask::Synonyms(words) => {
                let words = words.iter().collect();
                self.any_of(&words, self.least_idf(&words, form), only)
            }
            Ask::Prefix(words, room) => {
                let (prefix, before) = words.split_last().unwrap();
                let distance = |word: &str| word.starts_with(prefix).then_some(0);
                self.expansion((before, prefix), (*room, distance), only)
            }
            Ask::Fuzzy(typed, most) => {
                let distance =
                    |word: &str| Some(edits(typed, word)).filter(|&n| n <= *most as usize);
                self.expansion((&[], typed), (TYPO_TERMS, distance), only)
            }
            Ask::Wildcard(pattern) => {
                let regex = Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
                let distance = |word: &str| regex.is_match(word).then_some(0);
                self.expansion((&[], pattern), (PREFIX_TERMS, distance), only)
            }
            Ask::Some(words, least) => {
                let each = words
                    .iter()
                    .map(|word| (Role::Should, Ask::phrase(vec![word.clone()], 0)));
                let (mut scores, words) = (
                    self.boolean(&Vec::from_iter(each)),
                    BTreeSet::from_iter(words),
                );
                scores.retain(|id, _| {
                    let held = words
                        .iter()
                        .filter(|word| self.model.held[*id].words.contains(**word));
                    held.count() >= words.len().min(*least)
                });
                scores
            }
            Ask::Contains(field, text) => {
                self.those_with_value(field, |value| value.as_str().unwrap().contains(text))
            }
            Ask::Regex(field, pattern) => {
                let regex = Regex::new(pattern).unwrap();
                self.those_with_value(field, |value| regex.is_match(value.as_str().unwrap()))
            }
            Ask::TagSet(tags) => self.those_with_value("tag", |value| {
                tags.iter().any(|tag| value.as_str() == Some(tag))
            }),
            Ask::YearSet(years) => self.those_with_value("year", |value| {
                years.contains(&value.as_number().unwrap().as_i64().unwrap())
            }),
            Ask::DaySet(days) => self.those_with_value("day", |value| {
                (days.iter())
                    .any(|&(first, last)| (first..=last).contains(&value.as_date().unwrap()))
            }),
            Ask::Field(field, ask) => self.scores(ask, Some(field)),
            Ask::Boost(boost, ask) => {
                let boosted = |(id, (score, size)): (_, (f64, f64))| {
                    (id, (score * f64::from(*boost), size * f64::from(*boost)))
                };
                self.scores(ask, only).into_iter().map(boosted).collect()
            }
            Ask::Keyword(tag) => self.those_with(|document| {
                document
                    .fields()
                    .any(|(name, value)| name == "tag" && value.as_str() == Some(tag))
            }),
            Ask::Range(low, high) => self.those_with_value("year", |value| {
                (*low..*high).contains(&value.as_number().unwrap().as_i64().unwrap())
            }),
            Ask::Tags(low, high) => self.those_with_value("tag", |value| {
                (&**low..&**high).contains(&value.as_str().unwrap())
            }),
            Ask::TagPrefix(prefix) => {
                self.those_with_value("tag", |value| value.as_str().unwrap().starts_with(prefix))
            }
            Ask::Days(first, end) => self.those_with_value("day", |value| {
                (*first..*end).contains(&value.as_date().unwrap())
            }),
            Ask::Has(field) => self.those_with_value(field, |value| value.as_str() != Some("")),
            Ask::IdPrefix(prefix) => self.those_with(|document| document.id().starts_with(prefix)),
            Ask::Constant(score, ask) => {
                let score = f64::from(*score);
                let ids = self.scores(ask, only).into_keys();
                ids.map(|id| (id, (score, score.abs()))).collect()
            }
            Ask::BoostBy(field, weight, ask) => {
                let mut scores = self.scores(ask, only);
                for (id, (score, size)) in &mut scores {
                    let values = self.model.document(id).get_all(field);
                    let greatest = values
                        .map(|value| value.as_number().unwrap().as_f64())
                        .fold(0.0, f64::max);
                    let bonus = f64::from(*weight) * greatest.ln_1p();
                    *score += bonus;
                    *size += bonus.abs();
                }
                scores
            }
            Ask::Ids(ids) => self.those_with(|document| ids.contains(document.id())),
            Ask::Everything => self.those_with(|_| true),
            Ask::Boolean(clauses) => self.boolean(clauses),
        }
    }

    fn boolean(&self, clauses: &[(Role, Ask)]) -> Scores<'a> {
        let clauses: Vec<_> = clauses
            .iter()
            .map(|(role, ask)| (*role, self.scores(ask, None)))
            .collect();
        let mut sums = Scores::new();
        for (role, scores) in clauses.iter().filter(|(role, _)| *role != Role::MustNot) {
            for (id, (score, size)) in scores {
                let sum = sums.entry(id).or_default();
                if *role != Role::Filter {
                    *sum = (sum.0 + score, sum.1 + size);
                }
            }
        }
        for (role, scores) in clauses.iter().filter(|(role, _)| *role != Role::Should) {
            sums.retain(|id, _| scores.contains_key(id) == (*role != Role::MustNot));
        }
        sums
    }
}

/// The fewest letters added, dropped or changed, and neighbours swapped, that turn `a` into `b`.
pub fn edits(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|word| Vec::from_iter(word.chars()));
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            table[i][j] = i.max(j);
            if i > 0 && j > 0 {
                let changed = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
                table[i][j] = changed.min(table[i - 1][j].min(table[i][j - 1]) + 1);
            }
            if i > 1 && j > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
                table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
            }
        }
    }
    table[a.len()][b.len()]
}

/// Whether the rest of `phrase` has positions of its own in `words`, after those `chosen`, such
/// that no two words are out of place by more than `slop` against each other.
fn fits(words: &[String], phrase: &[String], slop: u32, chosen: &mut Vec<usize>) -> bool {
    let (next, slop) = (chosen.len(), slop as usize);
    next == phrase.len()
        || ((chosen[0] + next).saturating_sub(slop)..words.len().min(chosen[0] + next + slop + 1))
            .any(|at| {
                let is_near = chosen.iter().enumerate().all(|(offset, &other)| {
                    other != at && (at + offset).abs_diff(other + next) <= slop
                });
                chosen.push(at);
                let fits = is_near
                    && words[at] == phrase[next]
                    && fits(words, phrase, slop as u32, chosen);
                chosen.pop();
                fits
            })
}
