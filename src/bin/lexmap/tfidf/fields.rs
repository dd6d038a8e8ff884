//! Finds the id and the text of records that are weighed or classified, and not indexed.

use lexmap::{Document, Record, Value};

use crate::failure::{Failure, Result};
use crate::input::{Origin, same_name};
use crate::output::{count, some_of, warn};

#[derive(Default)]
pub struct Fields<'a> {
    /// The index's own `--id`, which records need not have.
    id: Option<String>,
    id_flag: Option<&'a str>,
    texts: Vec<&'a str>,
    has_text_flag: bool,
    label: Option<&'a str>,
    /// The records that had none of `texts`.
    unlike: u64,
    /// The records that had no text at all.
    blank: u64,
}

impl<'a> Fields<'a> {
    /// Takes the fields that the index has.
    pub fn new(id: Option<String>, texts: impl Iterator<Item = &'a str>) -> Self {
        Self {
            id,
            texts: texts.collect(),
            ..Self::default()
        }
    }

    /// Never reads the label as text.
    pub fn except(mut self, label: &'a str) -> Self {
        self.label = Some(label);
        self.texts.retain(|name| *name != label);
        self
    }

    /// Takes the fields of `--id` and `--text`, which every record must then have.
    pub fn with_flags(mut self, id: Option<&'a str>, texts: &'a [String]) -> Self {
        self.id_flag = id;
        self.has_text_flag = !texts.is_empty();
        if self.has_text_flag {
            self.texts = texts.iter().map(String::as_str).collect();
        }
        self
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.texts.iter().copied()
    }

    /// Warns of the records that lacked the text fields. `effect` says what having no text leads to.
    pub fn report(&self, effect: &str) {
        if self.unlike > 0 {
            let records = count(self.unlike, "record");
            let texts = some_of(&self.texts);
            let hint = if self.label.is_some() {
                "; --text names the fields to read"
            } else {
                ""
            };
            warn(format!(
                "{records} had none of the fields {texts}, so any other strings were read{hint}"
            ));
        }
        if self.blank > 0 {
            warn(format!(
                "{} had no text, so {effect}",
                count(self.blank, "record")
            ));
        }
    }

    pub fn document(&mut self, origin: Origin, record: &Record) -> Result<Document> {
        let is_whole_file = origin.row.is_none();
        let remembered = self.id.as_ref().and_then(|name| record.find(&[name]));
        let id_field = self.id_flag.or(remembered);
        let id = record.id(id_field.filter(|_| !is_whole_file))?;
        let mut document = Document::new(id.map_or_else(|| origin.id(), |(_, id)| id.to_owned()));
        let is_text =
            |name: &str| is_whole_file || self.texts.iter().any(|text| same_name(text, name));
        let is_unlike = !record.names().any(is_text);
        if is_unlike && self.has_text_flag {
            let wanted = self.texts.join(",");
            let found = some_of(record.names());
            return Err(Failure::input(format!(
                "the record lacks the --text field \"{wanted}\"; it has {found}"
            )));
        }
        let is_spare = |name: &str| {
            is_unlike
                && id.is_none_or(|(field, _)| field != name)
                && self.label.is_none_or(|label| !same_name(name, label))
        };
        let texts = record.values().filter(|(name, _)| is_text(name));
        for (name, text) in texts.chain(record.strings().filter(|(name, _)| is_spare(name))) {
            document = document.text(name, text);
        }
        self.unlike += u64::from(is_unlike);
        let is_blank = |value: &Value| value.as_str().is_none_or(|text| text.trim().is_empty());
        self.blank += u64::from(document.fields().all(|(_, value)| is_blank(value)));
        Ok(document)
    }
}
