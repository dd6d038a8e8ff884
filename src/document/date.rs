//! Instants in time.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, tz::Offset};

use crate::error::{Error, Result};

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
/// The start of the year -9999.
const MIN_MICROS: i64 = -377_705_116_800_000_000;
/// The last microsecond of the year 9999.
const MAX_MICROS: i64 = 253_402_300_799_999_999;

/// An instant, to the microsecond, between the years -9999 and 9999.
///
/// It is read from ISO 8601: a day, or a day and a time with `T` or a space between them. A time
/// with no offset is in UTC, and a bare day is its first instant. It prints in UTC.
///
/// ```
/// let date: lexmap::Date = "2026-02-01 00:30+01:00".parse()?;
/// assert_eq!(date.to_string(), "2026-01-31T23:30:00Z");
/// assert!(date > lexmap::Date::from(std::time::UNIX_EPOCH));
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i64);

/// The day, and the time and the offset if the text has them.
pub(super) fn parse_iso(text: &str) -> Result<(civil::Date, Option<civil::Time>, Option<Offset>)> {
    let refusal = || {
        let forms = "2026-01-31 or 2026-01-31T23:30:00+01:00";
        Error::invalid(format!("{text:?} is not a date such as {forms}"))
    };
    let pieces = Pieces::parse(text).map_err(|_| refusal())?;
    let offset = pieces.to_numeric_offset();
    // A zone's name alone leaves a repeated hour in doubt.
    if offset.is_none() && pieces.time_zone_annotation().is_some() {
        return Err(refusal());
    }
    Ok((pieces.date(), pieces.time(), offset))
}

impl Date {
    /// The instant `micros` microseconds after the start of 1970 in UTC. One outside the years
    /// -9999 to 9999 becomes the nearest inside them.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(MIN_MICROS, MAX_MICROS))
    }

    /// The microseconds since the start of 1970 in UTC.
    pub fn as_micros(self) -> i64 {
        self.0
    }

    pub(crate) fn from_local(local: DateTime, offset: Offset) -> Self {
        let since_epoch = local.duration_since(EPOCH);
        let offset = SignedDuration::from_secs(offset.seconds().into());
        Self::from_nanos((since_epoch - offset).as_nanos())
    }

    /// Rounds down, so that an instant stays in its day.
    fn from_nanos(nanos: i128) -> Self {
        let micros = nanos.div_euclid(1000);
        Self(micros.clamp(MIN_MICROS.into(), MAX_MICROS.into()) as i64)
    }

    /// What clocks with this offset show.
    pub(super) fn local(self, offset: Offset) -> DateTime {
        let offset = SignedDuration::from_secs(offset.seconds().into());
        EPOCH.saturating_add(SignedDuration::from_micros(self.0) + offset)
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (day, time, offset) = parse_iso(text)?;
        let local = day.to_datetime(time.unwrap_or_default());
        Ok(Self::from_local(local, offset.unwrap_or(Offset::UTC)))
    }
}

impl From<SystemTime> for Date {
    fn from(time: SystemTime) -> Self {
        Self::from_nanos(match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        })
    }
}

impl TryFrom<Date> for SystemTime {
    type Error = Error;

    /// Fails for a date that the platform's clock cannot hold, such as one before 1601 on Windows.
    fn try_from(date: Date) -> Result<Self> {
        let distance = Duration::from_micros(date.0.unsigned_abs());
        let time = if date.0 < 0 {
            UNIX_EPOCH.checked_sub(distance)
        } else {
            UNIX_EPOCH.checked_add(distance)
        };
        time.ok_or_else(|| Error::invalid(format!("{date} is outside the system clock's range")))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}Z", self.local(Offset::UTC)))
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(text: &str) -> Date {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_instant_are_equal() {
        let instant = Date::from_micros(1_769_902_200_000_000);
        for text in [
            "2026-01-31T23:30:00Z",
            "2026-01-31 23:30",
            "2026-02-01T00:30:00+01:00",
            "2026-01-31T18:30:00.0000009-0500",
        ] {
            assert_eq!(date(text), instant, "{text}");
        }
        assert_eq!(date("1970-01-01"), Date(0));
    }

    #[test]
    fn what_is_ambiguous_or_impossible_is_refused() {
        let zone_alone = "2026-01-31T10:00[Europe/Paris]";
        for text in ["03/04/2026", "2026-02-30", "2026-01", "", zone_alone] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }

    #[test]
    fn every_instant_prints_as_it_parses() {
        let mut random = fastrand::Rng::with_seed(1);
        let inside = std::iter::repeat_with(|| random.i64(MIN_MICROS..=MAX_MICROS));
        for micros in inside.take(1000).chain([i64::MIN, -1, 0, i64::MAX]) {
            let instant = Date::from_micros(micros);
            assert_eq!(date(&instant.to_string()), instant);
        }
        assert_eq!(Date(MIN_MICROS).to_string(), "-009999-01-01T00:00:00Z");
        assert_eq!(Date(MAX_MICROS).to_string(), "9999-12-31T23:59:59.999999Z");
    }

    #[test]
    fn a_system_time_is_rounded_down() {
        let just_before = UNIX_EPOCH - Duration::from_nanos(100);
        assert_eq!(Date::from(just_before), Date(-1));
        let back = SystemTime::try_from(Date(-1)).unwrap();
        assert_eq!(back, UNIX_EPOCH - Duration::from_micros(1));
    }
}
