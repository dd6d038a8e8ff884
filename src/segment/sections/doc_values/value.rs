//! One value of a column, and the order of all such values.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::analysis::canonical;
use crate::document::Number;
use crate::segment::records::ValueRef;

/// A keyword, or a number in its one form: a whole float is an integer if it fits 64 bits. So equal
/// values look alike, whichever document or segment they come from. A date is its microseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DocValue<'a> {
    Number(Number),
    Keyword(&'a str),
}

impl<'a> DocValue<'a> {
    pub fn number(number: Number) -> Self {
        let float = number.as_f64();
        let forms = [Number::from(float as i64), Number::from(float as u64)];
        let whole = forms.into_iter().find(|form| *form == number);
        Self::Number(whole.unwrap_or(number))
    }

    /// `None` for what is no attribute.
    pub fn of(value: ValueRef<'a>) -> Option<Self> {
        match value {
            ValueRef::Keyword(keyword) => Some(Self::Keyword(keyword)),
            ValueRef::Number(number) => Some(Self::number(number)),
            _ => None,
        }
    }

    pub fn as_number(self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(number),
            Self::Keyword(_) => None,
        }
    }

    /// What facets and groups go by: the number, or the keyword composed. It sorts as values do.
    pub fn composed(self) -> (Option<Self>, Cow<'a, str>) {
        match self {
            Self::Number(_) => (Some(self), Cow::default()),
            Self::Keyword(keyword) => (None, canonical::composed(keyword)),
        }
    }

    /// Never falls as the value rises, among values of one kind. It settles most comparisons.
    pub(super) fn sort_prefix(self) -> u64 {
        match self {
            Self::Number(number) => {
                let bits = number.as_f64().to_bits();
                bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
            }
            Self::Keyword(keyword) => {
                let mut head = [0; 8];
                let len = keyword.len().min(head.len());
                head[..len].copy_from_slice(&keyword.as_bytes()[..len]);
                u64::from_be_bytes(head)
            }
        }
    }
}

impl Ord for DocValue<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            // Only a forged file has a NaN, and a sort must still get a total order.
            (Self::Number(a), Self::Number(b)) => a
                .partial_cmp(b)
                .unwrap_or_else(|| a.as_f64().total_cmp(&b.as_f64())),
            (Self::Keyword(a), Self::Keyword(b)) => a.cmp(b),
            (Self::Number(_), Self::Keyword(_)) => Ordering::Less,
            (Self::Keyword(_), Self::Number(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for DocValue<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for DocValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for DocValue<'_> {}
