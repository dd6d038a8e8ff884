//! Dates as records write them. `03/04/2026` has two readings, so the user says which.

use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::Offset;

use super::message::{Spelling, quoted};
use crate::document::{Date, TimeZone};
use crate::error::Error;

/// The conversions that start a time of day.
const TIME_CONVERSIONS: [&str; 8] = ["%H", "%-H", "%k", "%I", "%-I", "%l", "%T", "%R"];

pub(super) fn parse(text: &str, format: Option<&str>, zone: &TimeZone) -> Option<Date> {
    let text = text.trim();
    let formatted = format.and_then(|format| {
        parse_formatted(text, format, zone)
            .or_else(|| parse_formatted(text, day_part(format)?, zone))
    });
    formatted.or_else(|| Some(*zone.instants(text).ok()?.start()))
}

/// The format without its time, since a spreadsheet leaves out a time that is midnight.
fn day_part(format: &str) -> Option<&str> {
    let starts = TIME_CONVERSIONS.iter().filter_map(|time| format.find(time));
    Some(format[..starts.min()?].trim_end_matches([' ', ',', 'T']))
}

/// `strptime`'s `%z` takes an offset with colons, or `Z`, where jiff has a conversion for each. Its
/// `%Z` takes `UTC` and `GMT`.
fn parse_parts(text: &str, format: &str) -> Option<BrokenDownTime> {
    let parse = |format: &str| strtime::parse(format, text).ok();
    parse(format).or_else(|| {
        let (before, after) = format.rsplit_once("%z").or(format.rsplit_once("%Z"))?;
        let mut zones = ["%:z", "%:::z", "Z", "z", "UTC", "GMT"].into_iter();
        let mut parts = zones.find_map(|zone| parse(&format!("{before}{zone}{after}")))?;
        parts.set_offset(parts.offset().or(Some(Offset::UTC)));
        Some(parts)
    })
}

fn parse_formatted(text: &str, format: &str, zone: &TimeZone) -> Option<Date> {
    let mut parts = parse_parts(text, format)?;
    if let Some(instant) = parts.timestamp() {
        return Some(Date::from_micros(instant.as_microsecond()));
    }
    // A year or a month alone stands for its first day.
    let names_a_day = parts.day().is_some()
        || parts.day_of_year().is_some()
        || parts.weekday().is_some()
        || ["%U", "%W", "%V"].iter().any(|week| format.contains(week));
    if !names_a_day {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(Some(1)).ok()?;
    }
    let local = parts.to_datetime().ok()?;
    // `%Y` takes any number of digits, and would put `31.01.26` in the first century.
    let has_short_year = local.year() < 100 && !text.contains(&format!("{:04}", local.year()));
    let is_in_named_zone = parts.offset().is_none() && parts.iana_time_zone().is_some();
    (!has_short_year && !is_in_named_zone).then(|| match parts.offset() {
        Some(offset) => Date::from_local(local, offset),
        None => zone.instant_of(local),
    })
}

pub(super) fn refusal(field: &str, text: &str, format: Option<&str>, spelling: Spelling) -> Error {
    let option = spelling.of("date_format");
    let why = match format {
        Some(format) if !format.contains('%') => {
            format!("cannot fit {option} '{format}': write its parts as in '%d.%m.%Y %H:%M'")
        }
        Some(format) => format!("fits neither {option} '{format}' nor ISO 8601"),
        None => format!(
            "is not an ISO 8601 date such as 2026-01-31; {option} reads another spelling, \
             such as '%d/%m/%Y', '%m/%d/%Y', '%d.%m.%Y %H:%M', '%d %b %Y' or '%s' for Unix time"
        ),
    };
    let text = quoted(text);
    Error::invalid(format!(
        "the date field \"{field}\" holds {text}, which {why}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_by_its_format_or_refused() {
        for (text, format, wanted) in [
            ("03/04/2026", "%d/%m/%Y", Some("2026-04-03")),
            ("3/4/2026", "%m/%d/%Y", Some("2026-03-04")),
            (
                "3/4/2026 1:05 PM",
                "%m/%d/%Y %I:%M %p",
                Some("2026-03-04T13:05"),
            ),
            (
                "31.01.2026 9:05",
                "%d.%m.%Y %H:%M",
                Some("2026-01-31T09:05"),
            ),
            ("31.01.2026", "%d.%m.%Y %H:%M", Some("2026-01-31")),
            (
                "1 Feb 2026 00:30 +0100",
                "%d %b %Y %R %z",
                Some("2026-01-31T23:30"),
            ),
            (
                "1.2.2026 00:30+01:00",
                "%d.%m.%Y %R%z",
                Some("2026-01-31T23:30"),
            ),
            (
                "1.2.2026 00:30 -02",
                "%d.%m.%Y %R %z",
                Some("2026-02-01T02:30"),
            ),
            ("1.2.2026 00:30Z", "%d.%m.%Y %R%z", Some("2026-02-01T00:30")),
            ("1984", "%Y", Some("1984-01-01")),
            ("03/2026", "%m/%Y", Some("2026-03-01")),
            ("March 2026", "%B %Y", Some("2026-03-01")),
            ("2026-032", "%Y-%j", Some("2026-02-01")),
            ("31 2026", "%d %Y", None),
            ("03", "%m", None),
            ("86400", "%s", Some("1970-01-02")),
            ("2026-01-31", "%d.%m.%Y", Some("2026-01-31")),
            ("31.01.26", "%d.%m.%y", Some("2026-01-31")),
            ("31.01.26", "%d.%m.%Y", None),
            ("31/01/2026", "%m/%d/%Y", None),
            ("31.01.2026 9:05", "%d.%m.%Y", None),
        ] {
            let wanted = wanted.map(|iso| iso.parse().unwrap());
            assert_eq!(parse(text, Some(format), &TimeZone::UTC), wanted, "{text}");
        }
        let tokyo = "Asia/Tokyo".parse().unwrap();
        for (text, format) in [
            ("1.2.2026 00:30Z", "%d.%m.%Y %R%z"),
            ("1.2.2026 00:30 UTC", "%d.%m.%Y %R %Z"),
        ] {
            assert_eq!(
                parse(text, Some(format), &tokyo),
                "2026-02-01T00:30".parse().ok()
            );
        }
        assert_eq!(parse("03/04/2026", None, &TimeZone::UTC), None);
    }
}
