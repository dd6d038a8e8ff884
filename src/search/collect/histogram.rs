//! The interval of a histogram in which a value lies.

use crate::document::{Date, Number, Period, TimeZone};
use crate::error::{Error, Result};
use crate::hits::Step;
use crate::segment::sections::doc_values::DocValue;

#[derive(Clone)]
pub(super) enum Intervals {
    Calendar(Period, TimeZone),
    /// A whole step, which divides integers exactly.
    Whole(i128),
    /// A step of `units / scale`, where the scale is a power of ten if the step is a short decimal.
    /// So the fourth interval of 0.1 starts at 0.3, as people write it, and not at `3.0 * 0.1`.
    Fraction {
        units: f64,
        scale: f64,
    },
}

/// Powers of ten up to this are exact floats.
const MAX_DECIMALS: i32 = 22;

fn integer(number: Number) -> Option<i128> {
    let signed = number.as_i64().map(i128::from);
    signed.or(number.as_u64().map(i128::from))
}

impl Intervals {
    pub fn new(step: Step, zone: &TimeZone) -> Result<Self> {
        let calendar = |period| Ok(Self::Calendar(period, zone.clone()));
        let width = match step {
            Step::Minute => return calendar(Period::Minute),
            Step::Hour => return calendar(Period::Hour),
            Step::Day => return calendar(Period::Day),
            Step::Week => return calendar(Period::Week),
            Step::Month => return calendar(Period::Month),
            Step::Year => return calendar(Period::Year),
            Step::Number(width) => width,
        };
        let float = width.as_f64();
        if !(float.is_normal() && float > 0.0) {
            return Err(Error::invalid(format!(
                "a histogram's step must be above 0, not {width}"
            )));
        }
        if let Some(whole) = DocValue::number(width).as_number().and_then(integer) {
            return Ok(Self::Whole(whole));
        }
        let mut scales = (0..=MAX_DECIMALS).map(|decimals| 10_u128.pow(decimals as u32) as f64);
        Ok(
            match scales.find(|scale| (float * scale).round() / scale == float) {
                Some(scale) => Self::Fraction {
                    units: (float * scale).round(),
                    scale,
                },
                None => Self::Fraction {
                    units: float,
                    scale: 1.0,
                },
            },
        )
    }

    /// Where the value's interval starts.
    pub fn start_of<'a>(&self, value: DocValue<'a>) -> DocValue<'a> {
        let Some(number) = value.as_number() else {
            return value;
        };
        DocValue::number(match (self, integer(number)) {
            (Self::Calendar(period, zone), _) => {
                let date = Date::from_micros(number.as_i64().unwrap_or(0));
                zone.start_of(*period, date).as_micros().into()
            }
            (Self::Whole(step), Some(whole)) => {
                let start = whole - whole.rem_euclid(*step);
                let exact = i64::try_from(start).map(Number::from);
                let exact = exact.or_else(|_| u64::try_from(start).map(Number::from));
                exact.unwrap_or((start as f64).into())
            }
            (Self::Whole(step), None) => floor_to(number.as_f64(), *step as f64, 1.0).into(),
            (Self::Fraction { units, scale }, _) => {
                floor_to(number.as_f64(), *units, *scale).into()
            }
        })
    }
}

fn floor_to(value: f64, units: f64, scale: f64) -> f64 {
    let start = |index: f64| index * units / scale;
    // Rounding may put the guess one interval off.
    let guess = (value * scale / units).floor();
    let starts = [guess + 1.0, guess, guess - 1.0].map(start);
    let found = starts
        .into_iter()
        .find(|start| start.is_finite() && *start <= value);
    found.unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(step: impl Into<Step>, value: impl Into<Number>) -> Number {
        let intervals = Intervals::new(step.into(), &TimeZone::UTC).unwrap();
        intervals
            .start_of(DocValue::number(value.into()))
            .as_number()
            .unwrap()
    }

    #[test]
    fn decimal_steps_start_where_people_write_them() {
        for cents in -1000..1000 {
            let price = f64::from(cents) / 100.0;
            assert_eq!(start(0.01, price), price.into());
            assert_eq!(
                start(0.1, price),
                (f64::from(i32::div_euclid(cents, 10)) / 10.0).into()
            );
        }
    }

    #[test]
    fn whole_steps_are_exact_past_the_floats() {
        assert_eq!(start(10, -1), (-10).into());
        assert_eq!(start(10.0, 5.5), 0.into());
        assert_eq!(start(10, u64::MAX), (u64::MAX - 5).into());
        assert_eq!(
            start(1e300, f64::MAX).as_f64(),
            (f64::MAX / 1e300).floor() * 1e300
        );
    }

    #[test]
    fn a_step_must_be_above_zero() {
        for step in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert!(Intervals::new(step.into(), &TimeZone::UTC).is_err());
        }
    }
}
