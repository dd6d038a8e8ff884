//! All that one search gives.

use std::str::FromStr;

use super::Hit;
use crate::document::{Number, Value};
use crate::error::Error;

/// One page of hits, and whatever else the [`SearchOptions`](crate::SearchOptions) asked for. Every
/// count is exact, and covers all the live matches, not just the page.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    pub(crate) hits: Vec<Hit>,
    pub(crate) total: Option<u64>,
    pub(crate) facets: Vec<(String, Vec<Bucket>)>,
    pub(crate) histograms: Vec<(String, Vec<Bucket>)>,
    pub(crate) stats: Vec<(String, FieldStats)>,
    pub(crate) next: Option<String>,
    pub(crate) sides: Vec<Sides>,
}

/// The two scores that a hybrid hit's own is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sides {
    pub(crate) text: Option<f32>,
    pub(crate) vector: Option<f32>,
}

impl Sides {
    /// The score of the words, which is 0 if they do not match.
    pub fn text(self) -> f32 {
        self.text.unwrap_or(0.0)
    }

    /// The similarity of the document's vector, if it has one.
    pub fn vector(self) -> Option<f32> {
        self.vector
    }
}

/// A facet's value, or the start of a histogram's interval, with the matches that it has.
#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    pub(crate) value: Value,
    pub(crate) count: u64,
    pub(crate) facet: Option<Vec<Bucket>>,
}

/// A summary of the matches' values of a number or date field.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldStats {
    pub(crate) count: u64,
    pub(crate) min: Option<Value>,
    pub(crate) max: Option<Value>,
    pub(crate) sum: Option<Number>,
    /// The sum before it was rounded, for adding to other shards'.
    pub(crate) exact_sum: Option<Vec<(usize, i128)>>,
}

/// The width of a histogram's intervals. Any number converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// For a number field: intervals start at the multiples of this, which is above 0.
    Number(Number),
    /// For a date field, as are those below, in the search's [zone](crate::SearchOptions::time_zone).
    Day,
    /// A month of the calendar.
    Month,
    /// A year of the calendar.
    Year,
    /// From Monday.
    Week,
    /// An hour that the clocks repeat is two intervals.
    Hour,
    /// A minute of the clock.
    Minute,
}

fn named<'a, T>(all: &'a [(String, T)], field: &str) -> Option<&'a T> {
    let found = all.iter().find(|(name, _)| name == field);
    found.map(|(_, value)| value)
}

impl Results {
    /// One for each hit of a search with a [vector](crate::Nearest), and none for any other.
    pub fn sides(&self) -> &[Sides] {
        &self.sides
    }

    /// The page, in order.
    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }

    /// The number of matches, if it was asked for. Grouping does not change it.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    /// The commonest values of a field that was asked for as a facet; equal counts go by value.
    pub fn facet(&self, field: &str) -> Option<&[Bucket]> {
        named(&self.facets, field).map(Vec::as_slice)
    }

    /// Every facet by its field, in the order they were asked for.
    pub fn facets(&self) -> impl ExactSizeIterator<Item = (&str, &[Bucket])> {
        (self.facets.iter()).map(|(field, buckets)| (&**field, &**buckets))
    }

    /// The intervals of a histogram that was asked for, ascending, without the empty ones.
    pub fn histogram(&self, field: &str) -> Option<&[Bucket]> {
        named(&self.histograms, field).map(Vec::as_slice)
    }

    /// Every histogram by its field, in the order they were asked for.
    pub fn histograms(&self) -> impl ExactSizeIterator<Item = (&str, &[Bucket])> {
        (self.histograms.iter()).map(|(field, buckets)| (&**field, &**buckets))
    }

    /// The statistics of a field for which they were asked.
    pub fn stats_of(&self, field: &str) -> Option<&FieldStats> {
        named(&self.stats, field)
    }

    /// Every field's statistics, in the order they were asked for.
    pub fn stats(&self) -> impl ExactSizeIterator<Item = (&str, &FieldStats)> {
        self.stats.iter().map(|(field, stats)| (&**field, stats))
    }

    /// The cursor for [`SearchOptions::after`](crate::SearchOptions::after), if the search was sorted
    /// or grouped and more hits follow this page.
    pub fn next(&self) -> Option<&str> {
        self.next.as_deref()
    }
}

impl Bucket {
    /// A keyword, a number or a date. A whole number is an integer, however it was put.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// For an interval under [`histogram_by`](crate::SearchOptions::histogram_by), the commonest
    /// values of that field among its documents.
    pub fn facet(&self) -> Option<&[Self]> {
        self.facet.as_deref()
    }

    /// The matching documents that have the value, or a value in the interval.
    pub fn count(&self) -> u64 {
        self.count
    }
}

impl FieldStats {
    /// The number of values. A document may have several.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The least value, if there is any.
    pub fn min(&self) -> Option<&Value> {
        self.min.as_ref()
    }

    /// The greatest value, if there is any.
    pub fn max(&self) -> Option<&Value> {
        self.max.as_ref()
    }

    /// The exact sum if it is an integer of 64 bits, and otherwise the float nearest to it. `None`
    /// for dates, and past the range of a float.
    pub fn sum(&self) -> Option<Number> {
        self.sum
    }
}

impl<N: Into<Number>> From<N> for Step {
    fn from(width: N) -> Self {
        Self::Number(width.into())
    }
}

impl FromStr for Step {
    type Err = Error;

    /// Reads a number, `minute`, `hour`, `day`, `week`, `month` or `year`.
    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "minute" => Ok(Self::Minute),
            "hour" => Ok(Self::Hour),
            "week" => Ok(Self::Week),
            "day" => Ok(Self::Day),
            "month" => Ok(Self::Month),
            "year" => Ok(Self::Year),
            _ => text.parse().map(Self::Number).map_err(|_| {
                Error::invalid(format!(
                    "a histogram's step is a number, minute, hour, day, week, month or year, not {text:?}"
                ))
            }),
        }
    }
}
