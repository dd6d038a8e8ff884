//! Field names as users type them.

use crate::api::{Reader, Writer};
use crate::document::FieldKind;
use crate::document::shape::same_name;
use crate::error::{Error, Result};
use crate::records::message::some_of;

/// The fields of a snapshot, or of a writer's next commit.
pub(super) trait Fields {
    fn all(&self) -> impl Iterator<Item = (&str, FieldKind)>;

    /// The field of this name, or else of this name in another letter case.
    fn find(&self, name: &str) -> Option<(&str, FieldKind)> {
        let exact = self.all().find(|(known, _)| *known == name);
        exact.or_else(|| self.all().find(|(known, _)| same_name(known, name)))
    }

    /// The index's spelling of `name`. A field that it lacks is left for the search to refuse.
    fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        self.find(name).map_or(name, |(name, _)| name)
    }

    /// As [`find`](Self::find), for a field that must be of a kind that `fits`, which `kinds` names.
    /// An index with no fields yet gives `None`, since an application's first search must simply
    /// find nothing.
    fn require(
        &self,
        name: &str,
        fits: fn(FieldKind) -> bool,
        kinds: &str,
    ) -> Result<Option<(&str, FieldKind)>> {
        let (fault, advice) = match self.find(name) {
            Some((name, kind)) if fits(kind) => return Ok(Some((name, kind))),
            Some((name, kind)) => (
                format!("\"{name}\" is a {kind} field"),
                "; `alter` changes a field's kind",
            ),
            None if self.all().next().is_none() => return Ok(None),
            None => (format!("the index has no field \"{name}\""), ""),
        };
        let fitting = self.all().filter(|(_, kind)| fits(*kind));
        let names = some_of(fitting.map(|(name, _)| name));
        Err(Error::invalid(format!(
            "{fault}; its {kinds} fields are: {names}{advice}"
        )))
    }
}

impl Fields for Reader {
    fn all(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        self.fields()
    }
}

impl Fields for Writer {
    fn all(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        self.fields()
    }
}

impl Reader {
    /// The field that a [`Request`](super::Request) means by `name`: that of this name, or else that
    /// of this name in another letter case.
    pub fn find_field(&self, name: &str) -> Option<(&str, FieldKind)> {
        self.find(name)
    }
}
