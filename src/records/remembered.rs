//! What a mapper keeps in an index's metadata, beyond the fields' kinds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::api::{Reader, Writer};
use crate::document::FieldKind;
use crate::error::{Error, Result};

const KEY: &str = "lexmap.cli";

/// The JSON of the literals' names may take this much of the metadata's 1 MiB. The rest has room
/// for a hash of every other field that an index can have.
const MAX_LITERAL_BYTES: usize = 768 << 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredMapping {
    /// The id's field, if a mapping named it.
    pub id: Option<String>,
    /// The fields that have only ever held JSON numbers and Booleans, which the index keeps as
    /// strings. JSON output gives them back without quotes.
    literals: BTreeSet<String>,
    /// More such fields, whose names there was no room for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    literal_hashes: BTreeSet<u64>,
    /// The closed list of searched fields, if a mapping gave one.
    pub text: Option<BTreeSet<String>>,
}

impl StoredMapping {
    pub fn of_reader(reader: &Reader) -> Result<Self> {
        Self::decode(reader.metadata(KEY))
    }

    pub fn of_writer(writer: &Writer) -> Result<Self> {
        Self::decode(writer.metadata(KEY))
    }

    /// An index that no mapper wrote has no such metadata, and gets the defaults.
    fn decode(bytes: Option<&[u8]>) -> Result<Self> {
        let decoded = bytes.map_or(Ok(Self::default()), serde_json::from_slice);
        decoded.map_err(|error| {
            Error::invalid(format!(
                "the index's \"{KEY}\" metadata is unreadable: {error}"
            ))
        })
    }

    pub fn save(&self, writer: &mut Writer) -> Result<()> {
        let bytes = serde_json::to_vec(self).map_err(|error| Error::invalid(error.to_string()))?;
        writer.set_metadata(KEY, bytes)
    }

    pub fn is_literal(&self, name: &str) -> bool {
        self.literals.contains(name)
            || !self.literal_hashes.is_empty() && self.literal_hashes.contains(&hash(name))
    }

    pub fn set_literals<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.literals.clear();
        self.literal_hashes.clear();
        let mut bytes = 0;
        for name in names {
            bytes += serde_json::Value::from(name).to_string().len() + 1;
            if bytes <= MAX_LITERAL_BYTES {
                self.literals.insert(name.to_owned());
            } else {
                self.literal_hashes.insert(hash(name));
            }
        }
    }

    /// What the index must remember once it has taken in `others`. A new index follows the first.
    pub fn merged(writer: &Writer, others: &[Reader]) -> Result<Self> {
        let is_blank = writer.metadata(KEY).is_none() && writer.fields().next().is_none();
        let mut kept = match others.first() {
            Some(first) if is_blank => Self::of_reader(first)?,
            _ => Self::of_writer(writer)?,
        };
        let mut stored = kept.stored_fields(writer.fields());
        for other in others {
            stored.extend(Self::of_reader(other)?.stored_fields(other.fields()));
            if let Some(list) = &mut kept.text {
                let listed = other.fields().filter(|(_, kind)| is_listed_as_text(*kind));
                list.extend(listed.map(|(name, _)| name.to_owned()));
            }
        }
        let never_a_string = |(name, _): &&(&str, bool)| !stored.contains(&(name, false));
        kept.set_literals(stored.iter().filter(never_a_string).map(|(name, _)| *name));
        Ok(kept)
    }

    /// Those of an index's `fields` that are only stored, and whether each is among the literals.
    fn stored_fields<'a>(
        &self,
        fields: impl Iterator<Item = (&'a str, FieldKind)>,
    ) -> BTreeSet<(&'a str, bool)> {
        let stored = fields.filter(|(_, kind)| *kind == FieldKind::Stored);
        stored
            .map(|(name, _)| (name, self.is_literal(name)))
            .collect()
    }
}

/// Whether a field of this kind belongs in the closed list of searched fields.
pub(super) fn is_listed_as_text(kind: FieldKind) -> bool {
    matches!(kind, FieldKind::Text | FieldKind::TextKeyword)
}

/// FNV-1a, which no release of a dependency can change.
fn hash(name: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
