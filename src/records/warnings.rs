//! What a mapper has noticed that its user may not have intended.

use super::Mapper;
use super::field::Field;
use super::message::{count, quoted, some_of};
use super::schema::option_for;
use crate::document::shape::same_name;
use crate::error::{Error, Result};

impl Mapper {
    /// Refuses a text field of the mapping that no record has had, which is most likely misspelt.
    /// Call it before the first commit, which fixes the list of text fields. Unless the records
    /// `have_ended`, one text field in use is enough.
    pub(crate) fn check_text_fields(&self, have_ended: bool) -> Result<()> {
        let is_in_use =
            |field: &Field| field.is_seen && field.kind.is_some_and(|kind| kind.is_text());
        match self.absent("text") {
            Some(message) if have_ended || !self.schema.fields.iter().any(is_in_use) => {
                let option = self.rules.mapping.spelling.of("text");
                Err(Error::invalid(message)
                    .and(format!("give {option} some of those, or leave it out")))
            }
            _ => Ok(()),
        }
    }

    /// One sentence for each thing about the records so far that may be a mistake, such as a field
    /// of the mapping that none of them had.
    pub fn warnings(&self) -> Vec<String> {
        let options = ["text", "keyword", "number", "date", "unstored", "vector"].into_iter();
        let mut warnings: Vec<_> = options.filter_map(|option| self.absent(option)).collect();
        let text_option = self.rules.mapping.spelling.of("text");
        for field in &self.schema.fields {
            let name = &field.name;
            if field.unsearched > 0 {
                let strings = count(field.unsearched, "string");
                warnings.push(format!(
                    "the field \"{name}\" is only stored, so {strings} cannot be found; to search \
                     it, alter the index and name it in {text_option}"
                ));
            }
            if let Some(kind) = field.kind.filter(|_| field.missing > 0) {
                let values = count(field.missing, "value");
                warnings.push(format!(
                    "the {kind} field \"{name}\" has {values} such as N/A or NaN, read as empty"
                ));
            }
        }
        for name in self.rules.mapping.split.keys() {
            let mut fields = self.schema.fields.iter();
            if !self.schema.seen.is_empty() && !fields.any(|field| same_name(&field.name, name)) {
                let option = self.rules.mapping.spelling.of("split");
                warnings.push(format!("no record has the {option} field {}", quoted(name)));
            }
        }
        if self.textless > 0 {
            let documents = count(self.textless, "document");
            warnings.push(format!("{documents} had no searchable field"));
        }
        warnings
    }

    /// Names the fields that `option` gives, but that neither the index nor any record has.
    fn absent(&self, option: &str) -> Option<String> {
        let fields = &self.schema.fields;
        let is_absent = |field: &&Field| {
            !field.is_old && !field.is_seen && field.mapped.map(option_for) == Some(option)
        };
        let absent = fields.iter().filter(is_absent);
        let names = Vec::from_iter(absent.map(|field| quoted(&field.name))).join(", ");
        if names.is_empty() {
            return None;
        }
        let option = self.rules.mapping.spelling.of(option);
        let seen = some_of(self.schema.seen.iter().map(|&index| &fields[index].name));
        Some(format!(
            "no record has the {option} field {names}; the fields found are {seen}"
        ))
    }
}
