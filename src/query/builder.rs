//! The public face of a query.

use std::ops::{RangeBounds, RangeInclusive};
use std::sync::Arc;

use super::Synonyms;
use super::interval::Interval;
use super::least::Least;
use super::pattern::Source;
use super::tree::{Condition, Field, Form, Join, Kind, Node, Role};
use crate::analysis::canonical;
use crate::codec::vector::Target;
use crate::document::{Date, FieldKind, Number, TimeZone};
use crate::error::Result;

/// What to match. A string converts into a plain-text query.
///
/// A query belongs to no index, and a clone shares its contents. Building one never fails: a field
/// that the index lacks, a bad boost or a size past the limits is an error of the search.
/// [`Writer::declare_field`](crate::Writer::declare_field) lets queries name a field that no
/// document has yet.
///
/// ```
/// use lexmap::Query;
///
/// let query = Query::text("brass lamp")
///     .with_typos()
///     .should(Query::phrase("reading lamp").field("title").boost(2.0))
///     .must_not("broken")
///     .filter(Query::range("year", 1900..1950));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Query(pub(super) Arc<Node>);

impl Query {
    /// Documents with any of the words. No character is an operator, so any text is valid. Stop
    /// words are left out unless nothing else is left, and a text with no words matches nothing.
    pub fn text(text: impl Into<String>) -> Self {
        Self::words(text, Form::Plain, true)
    }

    /// Reads the query syntax: `+must -not "a phrase" "near by"~2 title:word pre* *fix fuzzy~1 boost^2`,
    /// `AND`, `OR`, `NOT` and parentheses, and filters such as `tag:red` and `year:>=2020`. Stop
    /// words are kept. Takes time linear in the text.
    ///
    /// # Errors
    /// [`Syntax`](crate::ErrorKind::Syntax), with the [offset](crate::Error::offset) of the fault;
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) past 1 MiB or 64 levels of nesting.
    pub fn parse(text: impl AsRef<str>) -> Result<Self> {
        super::parse::parse(text.as_ref())
    }

    /// Documents with the words next to each other and in order, in one value of one field.
    pub fn phrase(text: impl Into<String>) -> Self {
        Self::near(text, 0)
    }

    /// A phrase whose words may be up to `slop` positions out of place. One word in between takes
    /// 1, and swapping two neighbours takes 2.
    pub fn near(text: impl Into<String>, slop: u32) -> Self {
        Self::words(text, Form::Phrase { slop }, true)
    }

    /// Documents with a word that starts with `word`. Of more than 1,000 such terms, those in the
    /// most documents are scored, and the others match with a score of 0.
    pub fn prefix(word: impl Into<String>) -> Self {
        Self::words(word, Form::Prefix, false)
    }

    /// Documents with a word that fits `pattern`, in which each `*` stands for any letters or none.
    /// It goes by the words as they are written, whatever their case and accents, so `*ing` finds
    /// "running" and not "runs". It scores as a [`prefix`](Self::prefix) does. A pattern that starts
    /// with `*` reads every word of the index.
    pub fn wildcard(pattern: impl Into<String>) -> Self {
        Self::words(pattern, Form::Wildcard, false)
    }

    /// Documents with a word at most `edits` (0, 1 or 2) from `word`. An edit adds, drops or
    /// changes a letter, or swaps two neighbours. The 50 nearest terms are scored, and a nearer one
    /// ranks higher. Any others match with a score of 0.
    pub fn fuzzy(word: impl Into<String>, edits: u32) -> Self {
        Self::words(word, Form::Fuzzy { edits: Some(edits) }, false)
    }

    /// Every live document, with a score of 0.
    pub fn everything() -> Self {
        Self::condition(Condition::Everything)
    }

    /// Documents that have exactly `value` in a keyword field, with a score of 0. A composed and a
    /// decomposed `é` are one.
    pub fn keyword(field: impl Into<String>, value: impl Into<String>) -> Self {
        Self::condition(Condition::Keyword {
            field: field.into(),
            value: value.into(),
        })
    }

    /// Documents that have any of `values` in a keyword field, with a score of 0. It is one clause
    /// however many they are, and with none it matches nothing.
    pub fn keywords(
        field: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        Self::within(field, FieldKind::Keyword, Interval::keyword_set(values))
    }

    /// As [`keywords`](Self::keywords), for a number field.
    pub fn numbers(
        field: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Number>>,
    ) -> Self {
        let ranges = values.into_iter().map(|value| [value.into(); 2]).collect();
        Self::within(field, FieldKind::Number, Interval::number_set(ranges))
    }

    /// As [`keywords`](Self::keywords), for the instants within any of `ranges` in a date field.
    pub fn date_ranges<D: Into<Date>>(
        field: impl Into<String>,
        ranges: impl IntoIterator<Item = RangeInclusive<D>>,
    ) -> Self {
        let ends = (ranges.into_iter()).map(|range| <[D; 2]>::from(range.into_inner()));
        let ranges = ends.map(|ends| ends.map(|date| date.into().as_micros().into()));
        Self::within(
            field,
            FieldKind::Date,
            Interval::number_set(ranges.collect()),
        )
    }

    /// Documents that have a value that starts with `prefix` in a keyword field, with a score of 0.
    pub fn keyword_prefix(field: impl Into<String>, prefix: impl Into<String>) -> Self {
        Self::within(
            field,
            FieldKind::Keyword,
            Interval::Prefix(canonical::composed(&prefix.into()).into()),
        )
    }

    /// Documents that have a value within `range` in a keyword field, with a score of 0. Keywords
    /// are ordered by their bytes.
    pub fn keyword_range<K: AsRef<str>>(
        field: impl Into<String>,
        range: impl RangeBounds<K>,
    ) -> Self {
        let bounds = [range.start_bound(), range.end_bound()];
        let [start, end] = bounds.map(|bound| bound.map(|key| key.as_ref().to_owned()));
        Self::within(field, FieldKind::Keyword, Interval::Keywords(start, end))
    }

    /// Documents that have a value within `range` in a number field, with a score of 0.
    pub fn range<N: Into<Number> + Copy>(
        field: impl Into<String>,
        range: impl RangeBounds<N>,
    ) -> Self {
        let [start, end] = [range.start_bound(), range.end_bound()].map(|b| b.map(|&n| n.into()));
        Self::within(field, FieldKind::Number, Interval::Numbers(start, end))
    }

    /// Documents that have an instant within `range` in a date field, with a score of 0.
    pub fn date_range<D: Into<Date> + Copy>(
        field: impl Into<String>,
        range: impl RangeBounds<D>,
    ) -> Self {
        let micros = |&date: &D| Number::from(date.into().as_micros());
        let [start, end] = [range.start_bound(), range.end_bound()].map(|bound| bound.map(micros));
        Self::within(field, FieldKind::Date, Interval::Numbers(start, end))
    }

    fn within(field: impl Into<String>, kind: FieldKind, interval: Interval) -> Self {
        let field = field.into();
        Self::condition(Condition::Within {
            field,
            kind,
            interval,
        })
    }

    /// Documents that have any value in a keyword, number, date or vector field, or any word in a text
    /// field, with a score of 0. For those that lack one, give this to [`must_not`](Self::must_not).
    pub fn has(field: impl Into<String>) -> Self {
        Self::condition(Condition::Has(field.into()))
    }

    /// Documents whose vector in `field` has at least this similarity to `target`, which suits it.
    pub(crate) fn similar(field: &str, target: Arc<Target>, least: f32) -> Self {
        Self::condition(Condition::Similar(field.to_owned(), target, least))
    }

    /// Documents with a value of `field` that has these very characters in a row, with a score of 0.
    /// The field is a keyword field or stored text. The search reads the values that the query's other
    /// clauses leave, unless the field has an [index of substrings](crate::Writer::index_substrings).
    pub fn contains(field: impl Into<String>, text: impl Into<String>) -> Self {
        Self::pattern(field, text, [false, false])
    }

    /// As [`contains`](Self::contains), in any letter case, by Unicode's simple case folding.
    pub fn contains_ignoring_case(field: impl Into<String>, text: impl Into<String>) -> Self {
        Self::pattern(field, text, [false, true])
    }

    /// As [`contains`](Self::contains), for a match of a regular expression in the syntax of the
    /// [regex crate](https://docs.rs/regex). `^` and `$` are the ends of the value. One that is malformed
    /// or too large is an error of the search.
    pub fn regex(field: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self::pattern(field, pattern, [true, false])
    }

    fn pattern(
        field: impl Into<String>,
        text: impl Into<String>,
        [is_regex, ignores_case]: [bool; 2],
    ) -> Self {
        let source = Source {
            text: text.into(),
            is_regex,
            ignores_case,
            by_line: false,
        };
        Self::of_pattern(field.into(), source)
    }

    pub(crate) fn of_pattern(field: String, source: Source) -> Self {
        Self::condition(Condition::Pattern(field, source))
    }

    /// The documents whose ids start with `prefix`, with a score of 0. The search reads each such id.
    pub fn id_prefix(prefix: impl Into<String>) -> Self {
        Self::condition(Condition::IdPrefix(prefix.into()))
    }

    /// The documents with these ids, with a score of 0. Unknown ids are ignored.
    pub fn ids(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let ids = ids.into_iter().map(|id| id.as_ref().to_owned());
        Self::condition(Condition::Ids(ids.collect()))
    }

    /// Documents that match any of the queries, with the sum of their scores. An empty list matches
    /// nothing.
    pub fn any(queries: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        (queries.into_iter().map(Into::into))
            .reduce(|group, query| group.joined(Role::Should, Role::Should, query))
            .unwrap_or_else(|| Self::new(Kind::Group(Join::Built, Vec::new())))
    }

    /// Documents that match all of the queries, with the sum of their scores. An empty list matches
    /// everything.
    pub fn all(queries: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let queries = queries.into_iter().map(Into::into);
        queries
            .reduce(Self::must)
            .unwrap_or_else(|| Self::condition(Condition::AllOfNone))
    }

    /// Matches the same documents, and adds the score of `query` to those that match it too.
    #[must_use]
    pub fn should(self, query: impl Into<Self>) -> Self {
        self.joined(Role::Must, Role::Should, query.into())
    }

    /// Keeps the documents that match `query` too, and adds its score.
    #[must_use]
    pub fn must(self, query: impl Into<Self>) -> Self {
        self.joined(Role::Must, Role::Must, query.into())
    }

    /// Leaves out the documents that match `query`.
    #[must_use]
    pub fn must_not(self, query: impl Into<Self>) -> Self {
        self.joined(Role::Must, Role::MustNot, query.into())
    }

    /// Keeps the documents that match `query` too, and changes no score.
    #[must_use]
    pub fn filter(self, query: impl Into<Self>) -> Self {
        self.joined(Role::Must, Role::Filter, query.into())
    }

    /// Looks for the words in one text field. Words that already have a field keep it.
    #[must_use]
    pub fn field(self, name: impl Into<String>) -> Self {
        self.in_field(name.into(), None)
    }

    pub(super) fn in_field(self, name: String, offset: Option<usize>) -> Self {
        self.modified(|modifiers| _ = modifiers.field.get_or_insert(Field { name, offset }))
    }

    /// Matches the same documents, each with exactly `score`, from −10⁹ to 10⁹. This is how a keyword
    /// or a range earns a score.
    ///
    /// ```
    /// use lexmap::Query;
    /// let in_stock_first = Query::text("lamp").should(Query::range("stock", 1..).constant_score(5.0));
    /// ```
    #[must_use]
    pub fn constant_score(self, score: f32) -> Self {
        Self::new(Kind::Constant(self, score))
    }

    /// Matches the same documents, and adds `weight · ln(1 + value)` for a number field, such as a
    /// count of downloads. The greatest of several values counts, and one below 0 counts as 0.
    #[must_use]
    pub fn boost_by(self, field: impl Into<String>, weight: f32) -> Self {
        let field = field.into();
        self.should(Self::new(Kind::ValueScore { field, weight }))
    }

    /// Multiplies the score. The factor, and the product of nested ones, must be from 0 to 10⁹. A
    /// keyword or a range scores 0 whatever its boost; see [`constant_score`](Self::constant_score).
    #[must_use]
    pub fn boost(self, factor: f32) -> Self {
        self.modified(|modifiers| {
            let earlier = modifiers.boost.unwrap_or(1.0);
            // Two negative factors must not hide each other.
            modifiers.boost = Some(if earlier < 0.0 {
                earlier
            } else {
                earlier * factor
            });
        })
    }

    /// Needs every word of a text, and every clause of the syntax that no `OR` joins. Stop words are
    /// still left out, except negations and words such as "up", "off" and "before".
    #[must_use]
    pub fn all_words(self) -> Self {
        self.modified(|modifiers| modifiers.all_words = true)
    }

    /// As [`all_words`](Self::all_words), and needs the stop words and particles too. It never adds
    /// a match, so excluded words keep their meaning. A delete always applies it.
    #[must_use]
    pub fn every_word(self) -> Self {
        self.modified(|modifiers| modifiers.every_word = true)
    }

    /// Needs at least `words` of a text's different words, or all of them if it has fewer. Stop words
    /// that are left out do not count. In the syntax, a phrase or a group counts as one.
    #[must_use]
    pub fn min_match(self, words: usize) -> Self {
        self.modified(|modifiers| modifiers.least = Some(Least::Words(words)))
    }

    /// As [`min_match`](Self::min_match), for this share of the words, rounded down.
    #[must_use]
    pub fn min_match_percent(self, percent: u8) -> Self {
        self.modified(|modifiers| modifiers.least = Some(Least::Percent(percent)))
    }

    /// The zone of the days and times in the syntax that have no offset: UTC by default.
    #[must_use]
    pub fn time_zone(self, zone: &TimeZone) -> Self {
        self.modified(|modifiers| _ = modifiers.time_zone.get_or_insert(zone.clone()))
    }

    /// Lets the last word of each text be unfinished, unless a space or punctuation follows it.
    /// The word itself ranks above its completions, of which the 100 in the most documents are
    /// scored. Filters and excluded words are taken as written.
    #[must_use]
    pub fn as_you_type(self) -> Self {
        self.modified(|modifiers| modifiers.as_you_type = true)
    }

    /// Forgives one typo in a word of three to five letters, and two in a longer one. The word as
    /// written ranks above its corrections. Numbers, phrases, excluded words and the words after
    /// the first 32 are taken as written. Each word costs a walk through part of the dictionary.
    #[must_use]
    pub fn with_typos(self) -> Self {
        self.modified(|modifiers| modifiers.typos = true)
    }

    /// Lets each word outside a phrase match its synonyms too, scored together as one term. Words
    /// that already have synonyms keep those.
    #[must_use]
    pub fn synonyms(self, synonyms: &Synonyms) -> Self {
        self.modified(|modifiers| _ = modifiers.synonyms.get_or_insert(synonyms.clone()))
    }
}

impl From<&str> for Query {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for Query {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&String> for Query {
    fn from(text: &String) -> Self {
        Self::text(text)
    }
}

impl From<&Query> for Query {
    fn from(query: &Query) -> Self {
        query.clone()
    }
}
