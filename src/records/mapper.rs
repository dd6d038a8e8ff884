//! Records to documents: which field is the id, and what kind each other field is.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde::Serialize;

use super::field::{self, Rules};
use super::mapping::Mapping;
use super::record::{Cell, CellKind, Record};
use super::remembered::StoredMapping;
use super::reshape::Reshaper;
use super::schema::Schema;
use crate::api::{Reader, Writer};
use crate::document::shape::{self, Node, code, same_name};
use crate::document::{Document, FieldKind, TimeZone, Value};
use crate::error::{Error, Result};
use crate::limits;

/// Makes documents of records for one index: of JSON, of rows, or of any `Serialize` type.
///
/// A field's kind is the one that the index or the [`Mapping`] has for it. Any other field's first
/// value decides: a string is searched, and a number or a Boolean is only stored. Make a mapper for
/// each writer, and again after a rollback.
///
/// ```
/// #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Product { id: u64, name: String, tags: Vec<String>, price: Option<f64> }
///
/// # let folder = tempfile::tempdir()?;
/// # let index = lexmap::Index::create(folder.path())?;
/// let mut writer = index.writer()?;
/// let mapping = lexmap::Mapping::new().keyword(["tags"]).number(["price"]);
/// let mut mapper = lexmap::Mapper::new(&mut writer, mapping)?;
/// let lamp = Product { id: 7, name: "Brass lamp".into(), tags: vec![], price: Some(40.0) };
/// mapper.put(&mut writer, &lamp)?;
/// writer.commit()?;
///
/// let stored = index.reader()?.get("7")?.ok_or("no such product")?;
/// assert_eq!(stored.deserialize::<Product>()?, lamp);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Mapper {
    pub(super) schema: Schema,
    pub(super) rules: Rules,
    remembered: StoredMapping,
    /// Whether a field has joined or left the literals since they were saved.
    has_unsaved_literals: bool,
    /// The records that had no searched field.
    pub(super) textless: u64,
}

impl Mapper {
    /// Declares the mapping's fields in `writer`, to take effect with its next commit.
    ///
    /// # Errors
    /// [`Conflict`](crate::ErrorKind::Conflict) if the mapping contradicts the index;
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if it gives a field two kinds.
    pub fn new(writer: &mut Writer, mapping: Mapping) -> Result<Self> {
        let before = StoredMapping::of_writer(writer)?;
        let mut remembered = before.clone();
        let schema = Schema::new(writer.fields(), &mapping, &mut remembered)?;
        for field in &schema.fields {
            if let Some(kind) = field.kind.filter(|_| !field.is_old) {
                writer.declare_field(&field.name, kind)?;
            }
        }
        (mapping.substring.iter()).try_for_each(|field| writer.index_substrings(field))?;
        if remembered != before {
            remembered.save(writer)?;
        }
        let rules = Rules {
            mapping,
            searches_new_strings: remembered.text.is_none(),
            stores: writer.index().stores_documents(),
        };
        Ok(Self {
            schema,
            rules,
            remembered,
            has_unsaved_literals: false,
            textless: 0,
        })
    }

    /// Puts a struct or a map, as the JSON that it serializes to. It must have an id.
    /// [`Document::deserialize`] gives it back.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput), with the field's name, for a record with
    /// no id, or with a number or a date that cannot be read;
    /// [`LimitExceeded`](crate::ErrorKind::LimitExceeded) after 100,000 different field names; and
    /// as [`Writer::put`].
    pub fn put(&mut self, writer: &mut Writer, record: &impl Serialize) -> Result<()> {
        let document = self.document_or(Record::from_json(&to_json(record)?)?, || None)?;
        writer.put(document)?;
        self.remember(writer)
    }

    /// Changes the document that has the record's id. The record's fields replace the document's,
    /// a null removes one, and the rest stay.
    ///
    /// # Errors
    /// As [`put`](Self::put) and [`Writer::update`].
    pub fn update(&mut self, writer: &mut Writer, changes: &impl Serialize) -> Result<()> {
        let changes = self.changes(Record::from_json(&to_json(changes)?)?)?;
        writer.update(changes)?;
        self.remember(writer)
    }

    /// The id's field, if this or an earlier mapping named it.
    pub(crate) fn id_field(&self) -> Option<&str> {
        self.remembered.id.as_deref()
    }

    /// The document for a record. If the mapping names no id field and the record has neither `id`
    /// nor `_id`, `fallback_id` may give the id.
    pub(crate) fn document_or(
        &mut self,
        record: Record,
        fallback_id: impl FnOnce() -> Option<Result<String>>,
    ) -> Result<Document> {
        let document = self.convert(record, fallback_id, self.rules.stores)?;
        self.textless += u64::from(document.texts().next().is_none() && !document.has_vectors());
        Ok(document)
    }

    /// The changes that [`Writer::update`] takes.
    pub(crate) fn changes(&mut self, record: Record) -> Result<Document> {
        self.convert(record, || None, true)
    }

    /// The changes that [`Writer::update_matching`] takes, from a record with no id. Its dates are in
    /// `zone`, or else in the mapping's.
    pub(crate) fn changes_to_all(
        &mut self,
        mut record: Record,
        zone: Option<TimeZone>,
    ) -> Result<Document> {
        let id = match self.id_field() {
            Some(field) => record.find(&[field]),
            None => record.id(None)?.map(|(name, _)| name),
        };
        if let Some(name) = id {
            return Err(Error::invalid(format!(
                "the id field \"{name}\" cannot be changed"
            )));
        }
        record.id = Some(String::new());
        let usual = self.rules.mapping.time_zone.clone();
        self.rules.mapping.time_zone = zone.or(usual.clone());
        let changes = self.changes(record);
        self.rules.mapping.time_zone = usual;
        changes
    }

    /// Records in the index's metadata which fields have held only JSON numbers and Booleans, so
    /// that [`JsonView::fields`](super::JsonView::fields) gives them without quotes.
    pub(crate) fn remember(&mut self, writer: &mut Writer) -> Result<()> {
        if self.has_unsaved_literals {
            let fields = self.schema.fields.iter();
            let literals = fields.filter(|field| field.prints_literals());
            (self.remembered).set_literals(literals.map(|field| &*field.name));
            self.remembered.save(writer)?;
            self.has_unsaved_literals = false;
        }
        Ok(())
    }

    /// As [`Writer::merge_from`], and also takes over what mappers made `others` remember.
    pub(crate) fn merge_from(writer: &mut Writer, others: &[Reader]) -> Result<()> {
        let remembered = StoredMapping::merged(writer, others)?;
        writer.merge_from(others)?;
        remembered.save(writer)
    }

    fn convert(
        &mut self,
        mut record: Record,
        fallback_id: impl FnOnce() -> Option<Result<String>>,
        keeps_shape: bool,
    ) -> Result<Document> {
        if self.schema.has_vectors {
            record.gather_vectors(|name| {
                self.schema.kind_of(name).is_some_and(FieldKind::is_vector)
            })?;
        }
        let id_position = match record.id {
            Some(_) => None,
            None => record.id_position(self.remembered.id.as_deref())?,
        };
        let id = match id_position {
            Some(position) => Some(record.cells[position].value.to_string()),
            None => record.id.take().map(Ok).or_else(fallback_id).transpose()?,
        };
        self.refuse_objects(&record)?;
        let mut document = Document::new(id.ok_or_else(|| record.lacks("id"))?);
        document.reserve(record.cells.len(), record.names.len());
        let starts_with_id = id_position == Some(0) && record.names().next() == Some("id");
        if !keeps_shape {
            record.template.clear();
        }
        let mut shape = Reshaper::new(record.template, record.has_structure || !starts_with_id);
        for (position, cell) in record.cells.into_iter().enumerate() {
            let name = cell.name(&record.names);
            if cell.kind == CellKind::Bytes && !self.takes_bytes(name) {
                self.add_as_numbers(&mut document, name, &cell, &mut shape)?;
                continue;
            }
            let index = self.schema.index_of(name)?;
            self.schema.mark_seen(index);
            // The id is also a field only where it has been given a kind.
            if Some(position) == id_position && !self.schema.is_declared(index) {
                shape.id(&cell);
            } else if cell.kind != CellKind::Empty {
                if self.schema.fields[index].name != name {
                    shape.renamed();
                }
                if let CellKind::Vector(at) = cell.kind {
                    let vector = std::mem::take(&mut record.vectors[at as usize]);
                    document.push(&self.schema.fields[index].name, Value::Vector(vector));
                    continue;
                }
                let mut split = self.rules.mapping.split.iter();
                match split
                    .find(|(field, _)| cell.kind == CellKind::String && same_name(field, name))
                {
                    Some((_, &mark)) => {
                        self.add_split(&mut document, index, &cell, mark, &mut shape)
                    }
                    None => self.add(&mut document, index, cell, &mut shape),
                }?;
            }
        }
        document.set_shape(shape.finish());
        Ok(document)
    }

    /// An object would leave a keyword, number or date field with no value, and a filter may well let
    /// such a document through.
    fn refuse_objects(&self, record: &Record) -> Result<()> {
        let members = LazyCell::new(|| shape::decode(&record.template).unwrap_or_default());
        // Each parent is looked for once, however many members have a dot after its name.
        let mut tried = BTreeSet::new();
        for cell in &record.cells {
            let name = cell.name(&record.names);
            let before = record
                .template
                .get(..cell.slot as usize)
                .unwrap_or_default();
            let path: Cow<str> = match cell.kind {
                CellKind::Empty if before.ends_with(&[code::OBJECT, code::END]) => {
                    format!("{name}.").into()
                }
                CellKind::Bytes => format!("{name}.bytes").into(),
                _ if record.has_structure && name.contains('.') => name.into(),
                _ => continue,
            };
            let outer = (self.schema.plain_parent(&path))
                .map(|parent| &name[..parent.len()])
                .filter(|parent| {
                    cell.kind == CellKind::Bytes
                        || tried.insert(*parent) && has_object_at(&members, parent)
                });
            if let Some((field, kind)) = outer.zip(outer.and_then(|name| self.schema.kind_of(name)))
            {
                // That is how serde writes one.
                let fault = if name.ends_with("_since_epoch") {
                    "has a SystemTime; convert it to a lexmap::Date"
                } else {
                    "holds an object or bytes; give it a plain value or a list of those, or name a field inside it too"
                };
                return Err(Error::invalid(format!(
                    "the {kind} field \"{field}\" {fault}"
                )));
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        document: &mut Document,
        index: usize,
        cell: Cell,
        shape: &mut Reshaper,
    ) -> Result<()> {
        let field = &mut self.schema.fields[index];
        let printed_literals = field.prints_literals();
        let value = field.value(cell, &self.rules, shape);
        self.has_unsaved_literals |= field.prints_literals() != printed_literals;
        if let Some(value) = value? {
            document.push(&field.name, value);
        }
        Ok(())
    }

    /// The record comes back with a list in the cell's place.
    fn add_split(
        &mut self,
        document: &mut Document,
        index: usize,
        cell: &Cell,
        separator: char,
        shape: &mut Reshaper,
    ) -> Result<()> {
        let mut no_shape = Reshaper::new(Vec::new(), false);
        let before = document.fields().len();
        for item in field::items(&cell.value, separator) {
            limits::check(
                document.fields().len() + 1,
                limits::RECORD_VALUES,
                "values in a record",
            )?;
            let item = Cell {
                name: cell.name.clone(),
                value: item.into(),
                ..*cell
            };
            self.add(document, index, item, &mut no_shape)?;
        }
        let added = document.fields().len() - before;
        shape.replace(cell.slot, &Node::List(vec![Node::Value; added]));
        Ok(())
    }

    /// `{"bytes": [1, 2]}` stands for bytes, unless the fields show it to be an ordinary object.
    fn takes_bytes(&self, name: &str) -> bool {
        let kind = self.schema.kind_of(name).unwrap_or(FieldKind::Stored);
        kind == FieldKind::Stored && self.schema.kind_of(&format!("{name}.bytes")).is_none()
    }

    fn add_as_numbers(
        &mut self,
        document: &mut Document,
        name: &str,
        cell: &Cell,
        shape: &mut Reshaper,
    ) -> Result<()> {
        let index = self.schema.index_of(&format!("{name}.bytes"))?;
        self.schema.mark_seen(index);
        let bytes = field::bytes(cell)?;
        let list = Node::List(vec![Node::Unquoted; bytes.len()]);
        shape.replace(cell.slot, &Node::Object(vec![("bytes".to_owned(), list)]));
        let mut no_shape = Reshaper::new(Vec::new(), false);
        for byte in bytes {
            let number = Cell {
                name: cell.name.clone(),
                value: byte.to_string().into(),
                kind: CellKind::Literal,
                slot: cell.slot,
            };
            self.add(document, index, number, &mut no_shape)?;
        }
        Ok(())
    }
}

fn has_object_at(members: &[(String, Node)], path: &str) -> bool {
    fn holds(node: &Node, rest: Option<&str>) -> bool {
        match node {
            Node::Object(members) => rest.is_none_or(|rest| has_object_at(members, rest)),
            Node::List(items) => items.iter().any(|item| holds(item, rest)),
            _ => false,
        }
    }
    members
        .iter()
        .any(|(key, node)| match path.strip_prefix(&**key) {
            Some("") => holds(node, None),
            Some(rest) => rest
                .strip_prefix('.')
                .is_some_and(|rest| holds(node, Some(rest))),
            None => false,
        })
}

fn to_json(record: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(record);
    json.map_err(|error| Error::invalid(format!("the record cannot be written as JSON: {error}")))
}
