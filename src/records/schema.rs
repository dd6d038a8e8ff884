//! The fields that a mapper knows: those of the index, of the mapping, and of the records so far.

use std::collections::{BTreeSet, HashMap};

use super::field::Field;
use super::mapping::Mapping;
use super::message::some_of;
use super::remembered::{StoredMapping, is_listed_as_text};
use crate::api::Reader;
use crate::document::FieldKind;
use crate::document::shape::same_name;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

#[derive(Debug, Default)]
pub(super) struct Schema {
    pub fields: Vec<Field>,
    /// The fields of the index and the mapping come first, and match names in any letter case.
    declared: usize,
    /// Each spelling met so far, to its index in `fields`.
    indexes: HashMap<String, usize, foldhash::fast::RandomState>,
    /// The indexes of the fields that records have had, in the order in which they came.
    pub seen: Vec<usize>,
    pub has_vectors: bool,
    /// The names of the keyword, number and date fields, in lower case, each with whether another lies
    /// inside it. Only then is an object in its place expected.
    filtered: HashMap<String, bool, foldhash::fast::RandomState>,
}

impl Schema {
    /// Joins the mapping with the fields that the index has and with what it remembers, which it
    /// brings up to date. It refuses a contradiction.
    pub fn new<'a>(
        existing: impl Iterator<Item = (&'a str, FieldKind)>,
        mapping: &Mapping,
        remembered: &mut StoredMapping,
    ) -> Result<Self> {
        if let Some(given) = &mapping.id {
            let kept = remembered.id.get_or_insert_with(|| given.clone());
            if !same_name(kept, given) {
                let kept = format!("the id field \"{kept}\"");
                return Err(contradiction(mapping, "id", given, &kept));
            }
        }
        let mut schema = Self::default();
        for (name, kind) in existing {
            let index = schema.index_of(name)?;
            let field = &mut schema.fields[index];
            field.kind = Some(kind);
            field.is_old = true;
            field.is_literal = remembered.is_literal(name);
        }
        for (names, kind) in [
            (&mapping.text, FieldKind::Text),
            (&mapping.keyword, FieldKind::Keyword),
            (&mapping.number, FieldKind::Number),
            (&mapping.date, FieldKind::Date),
            (&mapping.unstored, FieldKind::UnstoredText),
        ] {
            for name in names {
                schema.declared = schema.fields.len();
                let index = schema.index_of(name)?;
                map(&mut schema.fields[index], kind, mapping)?;
            }
        }
        for item in &mapping.vector {
            let (name, kind) = super::vector::parse_field(item)?;
            schema.declared = schema.fields.len();
            let index = schema.index_of(name)?;
            map(&mut schema.fields[index], kind, mapping)?;
        }
        schema.declared = schema.fields.len();
        for field in &mut schema.fields {
            settle_kind(field, mapping)?;
            schema.has_vectors |= field.kind.is_some_and(FieldKind::is_vector);
            if field
                .kind
                .is_some_and(|kind| kind.is_keyword() || kind.is_numeric())
            {
                schema.filtered.insert(field.name.to_lowercase(), false);
            }
        }
        let inner = schema.filtered.keys().filter(|name| name.contains('.'));
        for name in Vec::from_iter(inner.cloned()) {
            for parent in parents(&name) {
                (schema.filtered.get_mut(parent).into_iter())
                    .for_each(|has_inner| *has_inner = true);
            }
        }
        if !mapping.text.is_empty() {
            schema.close_text(mapping, remembered)?;
        }
        Ok(schema)
    }

    fn close_text(&self, mapping: &Mapping, remembered: &mut StoredMapping) -> Result<()> {
        let listed = |kind_of: fn(&Field) -> Option<FieldKind>| -> BTreeSet<String> {
            let fields = self.fields.iter();
            let listed = fields.filter(|field| kind_of(field).is_some_and(is_listed_as_text));
            listed.map(|field| field.name.clone()).collect()
        };
        let given = listed(|field| {
            field
                .kind
                .filter(|_| field.mapped.is_some_and(FieldKind::is_text))
        });
        let kept = (remembered.text).get_or_insert_with(|| listed(|field| field.kind));
        if *kept != given {
            let kept = format!("the searchable fields {}", some_of(&*kept));
            return Err(contradiction(mapping, "text", &some_of(given), &kept));
        }
        Ok(())
    }

    /// The index in `fields` for a name in a record. It adds the field if it is new.
    pub fn index_of(&mut self, name: &str) -> Result<usize> {
        if let Some(&index) = self.indexes.get(name) {
            return Ok(index);
        }
        let spellings = self.indexes.len() + 1;
        limits::check(
            spellings,
            limits::RECORD_NAMES,
            "field names in the records",
        )?;
        let index = self.find_declared(name).unwrap_or_else(|| {
            self.fields.push(Field::new(name));
            self.fields.len() - 1
        });
        self.indexes.insert(name.to_owned(), index);
        Ok(index)
    }

    /// Of several spellings it takes the least, as a slot of the record's shape will.
    fn find_declared(&self, name: &str) -> Option<usize> {
        let same = (0..self.declared).filter(|&at| same_name(&self.fields[at].name, name));
        same.min_by_key(|&at| &self.fields[at].name)
    }

    /// The kind of the field that a record's `name` would go to, if it has one yet.
    pub fn kind_of(&self, name: &str) -> Option<FieldKind> {
        let index = self.indexes.get(name).copied();
        self.fields[index.or_else(|| self.find_declared(name))?].kind
    }

    /// The keyword, number or date field that a member `name` lies inside, unless objects are expected there.
    pub fn plain_parent<'a>(&self, name: &'a str) -> Option<&'a str> {
        let has_inner = |parent: &str| {
            if parent.contains(char::is_uppercase) {
                self.filtered.get(&parent.to_lowercase())
            } else {
                self.filtered.get(parent)
            }
        };
        let (parent, has_inner) =
            parents(name).find_map(|parent| Some((parent, has_inner(parent)?)))?;
        (!has_inner).then_some(parent)
    }

    pub fn is_declared(&self, index: usize) -> bool {
        index < self.declared
    }

    pub fn mark_seen(&mut self, index: usize) {
        if !std::mem::replace(&mut self.fields[index].is_seen, true) {
            self.seen.push(index);
        }
    }
}

fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(at, _)| &name[..at])
}

/// The option that gives a field this kind.
pub(super) fn option_for(kind: FieldKind) -> &'static str {
    match kind {
        FieldKind::Keyword => "keyword",
        FieldKind::Number => "number",
        FieldKind::Date => "date",
        FieldKind::UnstoredText => "unstored",
        FieldKind::Vector { .. } => "vector",
        _ => "text",
    }
}

/// Adds one option's kind to those that others gave the field. Text is the first to be given.
fn map(field: &mut Field, kind: FieldKind, mapping: &Mapping) -> Result<()> {
    use FieldKind::{Keyword, Text, TextKeyword, UnstoredText};
    field.mapped = Some(match (field.mapped.unwrap_or(kind), kind) {
        (Text | TextKeyword, Keyword) => TextKeyword,
        (Text, UnstoredText) => UnstoredText,
        (held, _) if held == kind => kind,
        (held, _) => {
            let [first, second] = [held, kind].map(|kind| mapping.spelling.of(option_for(kind)));
            let name = &field.name;
            let message = format!("{first} and {second} both name \"{name}\"");
            return Err(Error::invalid(message));
        }
    });
    Ok(())
}

/// A later mapping need only name a part of what an old field is.
fn settle_kind(field: &mut Field, mapping: &Mapping) -> Result<()> {
    let Some(mapped) = field.mapped else {
        return Ok(());
    };
    let held = *field.kind.get_or_insert(mapped);
    let fits = match mapped {
        FieldKind::Text => held.is_text(),
        FieldKind::Keyword => held.is_keyword(),
        FieldKind::Vector { .. } => held.admits(mapped),
        _ => held == mapped,
    };
    if fits {
        return Ok(());
    }
    let option = match mapped {
        FieldKind::TextKeyword if held.is_text() => "keyword",
        _ => option_for(mapped),
    };
    let kept = format!("\"{}\" as a {held} field", field.name);
    Err(contradiction(mapping, option, &field.name, &kept))
}

fn contradiction(mapping: &Mapping, option: &str, given: &str, kept: &str) -> Error {
    let option = mapping.spelling.of(option);
    let message = format!("{option} {given} contradicts the index, which has {kept}");
    Error::new(ErrorKind::Conflict, message).and("leave it out, or alter the index")
}

impl Mapping {
    /// Whether an index, or an empty one, already has all that this declares, so that to open it with
    /// this mapping needs no write.
    pub(crate) fn is_declared_in(&self, reader: Option<&Reader>) -> Result<bool> {
        let id = reader
            .map(StoredMapping::of_reader)
            .transpose()?
            .and_then(|remembered| remembered.id);
        let has_id =
            (self.id.as_ref()).is_none_or(|given| id.is_some_and(|id| same_name(&id, given)));
        let indexed = reader.map(Reader::substring_fields).unwrap_or_default();
        let has_substrings =
            (self.substring.iter()).all(|given| indexed.iter().any(|name| same_name(name, given)));
        let is_held = |field: &mut Field| {
            let mut known = reader.into_iter().flat_map(Reader::fields);
            field.kind = known
                .find(|(name, _)| *name == field.name)
                .map(|(_, kind)| kind);
            field.kind.is_some() && settle_kind(field, self).is_ok()
        };
        let mut schema = Schema::new([].into_iter(), self, &mut StoredMapping::default())?;
        Ok(has_id && has_substrings && schema.fields.iter_mut().all(is_held))
    }
}
