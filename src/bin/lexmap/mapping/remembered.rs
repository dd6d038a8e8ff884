//! What the command keeps in an index's metadata, beyond what the library remembers.

use std::collections::BTreeSet;

use lexmap::{FieldKind, Reader};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remembered {
    /// The field that `--id` named.
    pub id: Option<String>,
    /// The closed list of searchable fields that `--text` gave.
    pub text: Option<BTreeSet<String>>,
    /// The fields that have only ever held JSON numbers and Booleans, which the index keeps as
    /// strings. JSON output gives them back without quotes.
    pub literals: BTreeSet<String>,
}

impl Remembered {
    pub const KEY: &str = "lexmap.cli";

    pub fn of(reader: &Reader) -> Result<Self> {
        Self::decode(reader.metadata(Self::KEY))
    }

    /// An index that a program made has no such metadata, and gets the defaults.
    pub fn decode(bytes: Option<&[u8]>) -> Result<Self> {
        let parse = |bytes| {
            let mut all: serde_json::Map<String, Value> = serde_json::from_slice(bytes)?;
            let mut take = |key| all.remove(key).unwrap_or_default();
            serde_json::Result::Ok(Self {
                id: serde_json::from_value(take("id"))?,
                text: serde_json::from_value(take("text"))?,
                literals: serde_json::from_value::<Option<_>>(take("literals"))?
                    .unwrap_or_default(),
            })
        };
        bytes.map_or(Ok(Self::default()), parse).map_err(|error| {
            Failure::new(format!(
                "the index's \"{}\" metadata is unreadable: {error}",
                Self::KEY
            ))
        })
    }

    /// Those of an index's `fields` that are only stored and are not among the literals.
    pub fn stored_strings<'a>(
        &self,
        fields: impl Iterator<Item = (&'a str, FieldKind)>,
    ) -> BTreeSet<String> {
        let stored = fields
            .filter(|(name, kind)| *kind == FieldKind::Stored && !self.literals.contains(*name));
        stored.map(|(name, _)| name.to_owned()).collect()
    }

    pub fn encode(&self) -> Vec<u8> {
        let all = json!({"id": self.id, "text": self.text, "literals": self.literals});
        all.to_string().into_bytes()
    }
}
