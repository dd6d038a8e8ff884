//! Numbers that compare exactly across integers and floats.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// A signed or unsigned 64-bit integer, or a float. Made with `into()` or `parse()`.
///
/// Comparison is by exact value, so `2` equals `2.0`, and integers past 2⁵³ stay distinct.
#[derive(Clone, Copy, Debug)]
pub struct Number(Repr);

#[derive(Clone, Copy, Debug)]
enum Repr {
    Signed(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

impl Number {
    /// The value, if it was given as an integer and fits.
    pub fn as_i64(self) -> Option<i64> {
        self.integer().and_then(|value| value.try_into().ok())
    }

    /// The value, if it was given as an integer and fits.
    pub fn as_u64(self) -> Option<u64> {
        self.integer().and_then(|value| value.try_into().ok())
    }

    /// The nearest float.
    pub fn as_f64(self) -> f64 {
        match self.0 {
            Repr::Signed(value) => value as f64,
            Repr::Unsigned(value) => value as f64,
            Repr::Float(value) => value,
        }
    }

    fn integer(self) -> Option<i128> {
        match self.0 {
            Repr::Signed(value) => Some(value.into()),
            Repr::Unsigned(value) => Some(value.into()),
            Repr::Float(_) => None,
        }
    }
}

/// Rounding an integer keeps its order to a float unless it makes the two equal, and then the
/// float is whole and converts exactly.
fn compare(integer: i128, float: f64) -> Option<Ordering> {
    let rounded = (integer as f64).partial_cmp(&float)?;
    Some(rounded.then_with(|| integer.cmp(&(float as i128))))
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.integer(), other.integer()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            (Some(a), None) => compare(a, other.as_f64()),
            (None, Some(b)) => compare(b, self.as_f64()).map(Ordering::reverse),
            (None, None) => self.as_f64().partial_cmp(&other.as_f64()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

macro_rules! from_lossless {
    ($variant:ident: $($type:ty),*) => {$(
        impl From<$type> for Number {
            fn from(value: $type) -> Self {
                Self(Repr::$variant(value.into()))
            }
        }
    )*};
}
from_lossless!(Signed: i8, i16, i32, i64, u8, u16, u32);
from_lossless!(Float: f32, f64);

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self(i64::try_from(value).map_or(Repr::Unsigned(value), Repr::Signed))
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl FromStr for Number {
    type Err = Error;

    /// Reads an integer exactly if it fits 64 bits, and anything else as a finite float.
    fn from_str(text: &str) -> Result<Self, Error> {
        let float = || text.parse().ok().filter(|value: &f64| value.is_finite());
        (text.parse::<i64>().ok().map(Self::from))
            .or_else(|| text.parse::<u64>().ok().map(Self::from))
            .or_else(|| float().map(Self::from))
            .ok_or_else(|| Error::invalid(format!("{text:?} is not a number")))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Signed(value) => value.fmt(f),
            Repr::Unsigned(value) => value.fmt(f),
            Repr::Float(value) => value.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Number;

    #[test]
    fn integers_and_floats_compare_by_exact_value() {
        let edge = 1_i64 << 53;
        assert_eq!(Number::from(2), Number::from(2.0));
        assert_eq!(Number::from(0), Number::from(-0.0));
        assert!(Number::from(edge + 1) > Number::from(edge as f64));
        assert!(Number::from(u64::MAX) < Number::from(u64::MAX as f64));
        assert!(Number::from(-1) < Number::from(u64::MAX));
        assert!(Number::from(2.5) > Number::from(2));
    }

    #[test]
    fn parsing_keeps_integers_exact_and_refuses_what_is_not_finite() {
        let parse = |text: &str| text.parse::<Number>().ok();
        assert_eq!(
            parse("18446744073709551615").unwrap().as_u64(),
            Some(u64::MAX)
        );
        assert_eq!(
            parse("-9007199254740993").unwrap().as_i64(),
            Some(-9007199254740993)
        );
        assert_eq!(parse("1e3"), Some(1000.into()));
        assert_eq!([parse("nan"), parse("1e999"), parse("1,5")], [None; 3]);
    }
}
