//! Field names as users type them.

use crate::api::Reader;
use crate::document::FieldKind;
use crate::document::shape::same_name;
use crate::error::{Error, Result};
use crate::records::message::some_of;

/// The index's field of this name, or else of this name in another letter case.
pub(super) fn find<'a>(reader: &'a Reader, name: &'a str) -> Option<(&'a str, FieldKind)> {
    let exact = reader.field_kind(name).map(|kind| (name, kind));
    exact.or_else(|| reader.fields().find(|(known, _)| same_name(known, name)))
}

/// The index's spelling of `name`. A field that it lacks is left for the search to refuse.
pub(super) fn spelling<'a>(reader: &'a Reader, name: &'a str) -> &'a str {
    find(reader, name).map_or(name, |(name, _)| name)
}

/// As [`find`], for a field that must be of a kind that `fits`, which `kinds` names. An index with
/// no fields yet gives `None`, since an application's first search must simply find nothing.
pub(super) fn require<'a>(
    reader: &'a Reader,
    name: &'a str,
    fits: fn(FieldKind) -> bool,
    kinds: &str,
) -> Result<Option<(&'a str, FieldKind)>> {
    let fault = match find(reader, name) {
        Some((name, kind)) if fits(kind) => return Ok(Some((name, kind))),
        Some((name, kind)) => format!("\"{name}\" is a {kind} field"),
        None if reader.fields().next().is_none() => return Ok(None),
        None => format!("the index has no field \"{name}\""),
    };
    let fitting = reader.fields().filter(|(_, kind)| fits(*kind));
    let names = some_of(fitting.map(|(name, _)| name));
    Err(Error::invalid(format!(
        "{fault}; its {kinds} fields are: {names}"
    )))
}
