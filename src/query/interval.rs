//! The values of a keyword, number or date field that a condition accepts.

use std::borrow::Cow;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use crate::analysis::canonical::composed;
use crate::document::Number;
use crate::segment::sections::doc_values::DocValue;

/// Neighbouring values of a field, or a set of them. A date is its microseconds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Interval {
    Numbers(Bound<Number>, Bound<Number>),
    Keywords(Bound<String>, Bound<String>),
    /// Composed.
    Prefix(String),
    /// Composed, and ascending, with no repeats.
    KeywordSet(Arc<Vec<String>>),
    /// The first and last of each of some ranges, which ascend and do not overlap.
    NumberSet(Arc<Vec<[Number; 2]>>),
    Any,
}

impl Interval {
    pub(super) fn keyword_set(mut keywords: Vec<String>) -> Self {
        for keyword in &mut keywords {
            if let Cow::Owned(composed) = composed(keyword) {
                *keyword = composed;
            }
        }
        keywords.sort_unstable();
        keywords.dedup();
        Self::KeywordSet(keywords.into())
    }

    pub(super) fn number_set(mut ranges: Vec<[Number; 2]>) -> Self {
        // Planning refuses this, as it does any range with such a bound.
        if let Some(&nan) = ranges.as_flattened().iter().find(|end| is_nan(**end)) {
            return Self::Numbers(Bound::Included(nan), Bound::Included(nan));
        }
        ranges.retain(|[first, last]| first <= last);
        ranges.sort_unstable_by_key(|&[first, _]| DocValue::Number(first));
        ranges.dedup_by(|[first, last], [_, kept_last]| {
            let overlaps = first <= kept_last;
            if overlaps && last > kept_last {
                *kept_last = *last;
            }
            overlaps
        });
        Self::NumberSet(ranges.into())
    }

    pub(super) fn has_nan(&self) -> bool {
        let is_at_nan =
            |end: &_| matches!(*end, Bound::Included(n) | Bound::Excluded(n) if is_nan(n));
        matches!(self, Self::Numbers(low, high) if is_at_nan(low) || is_at_nan(high))
    }

    pub fn contains(&self, value: DocValue) -> bool {
        match (self, value) {
            (Self::Numbers(low, high), DocValue::Number(number)) => (*low, *high).contains(&number),
            (Self::Keywords(low, high), DocValue::Keyword(keyword)) => {
                let [low, high] = [low, high].map(|end| end.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&(low, high), keyword)
            }
            (Self::Prefix(prefix), DocValue::Keyword(keyword)) => {
                composed(keyword).starts_with(prefix)
            }
            (Self::KeywordSet(set), DocValue::Keyword(keyword)) => {
                let keyword = composed(keyword);
                set.binary_search_by(|member| (**member).cmp(&keyword))
                    .is_ok()
            }
            (Self::NumberSet(set), DocValue::Number(number)) => {
                let next = set.partition_point(|[_, last]| *last < number);
                set.get(next).is_some_and(|[first, _]| *first <= number)
            }
            (interval, _) => matches!(interval, Self::Any),
        }
    }
}

fn is_nan(number: Number) -> bool {
    number.as_f64().is_nan()
}
