//! Verifies what a search takes for granted of the words dictionary.

use super::{Listing, RELEASED_TAG, TAG, analyzer_of, has_unproven, key, malformed};
use crate::error::Result;
use crate::segment::dictionary::Dictionary;
use crate::segment::file::Tag;
use crate::segment::{Segment, union};

pub(super) fn check(segment: &Segment) -> Result<()> {
    let analyzer = analyzer_of(segment)?;
    check_entries(segment, TAG, |key, listing| {
        let term = analyzer.term_of(&key::spelling(key));
        let Some(list) = segment.terms()?.get(term.as_bytes())? else {
            return Ok(false);
        };
        let is_marked = listing.unproven(segment)? == 0 || has_unproven(segment);
        Ok(is_marked && listing.is_sound(segment, segment.list_at(list)?.df)?)
    })
}

/// Release 0.2 promised only that each word had once occurred.
pub(super) fn check_released(segment: &Segment) -> Result<()> {
    check_entries(segment, RELEASED_TAG, |_, listing| {
        Ok(listing.unproven(segment)? > 0)
    })
}

fn check_entries(
    segment: &Segment,
    tag: Tag,
    is_sound: impl Fn(&str, Listing) -> Result<bool>,
) -> Result<()> {
    let Some(span) = segment.optional_section(tag)? else {
        return Ok(());
    };
    union::for_each_checked(Dictionary::open(segment.pages(), span)?, |key, value| {
        match str::from_utf8(key) {
            Ok(key) if is_sound(key, Listing::decode(0, value, tag == RELEASED_TAG))? => Ok(()),
            _ => Err(malformed(segment)),
        }
    })
}
