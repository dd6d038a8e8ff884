//! Changes the fields of an index of records, and what it remembers of their mapping.
//!
//! Each value of an altered field is read again from the JSON that its slot gives, so the record stays
//! as it was given, and the field is as it would be had it always had its new kind.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use super::Mapper;
use super::field::{self, Field, Rules};
use super::json::Json;
use super::mapping::Mapping;
use super::message::some_of;
use super::record::{Cell, CellKind};
use super::remembered::{StoredMapping, is_listed_as_text};
use super::reshape::{self, Reshaper};
use super::schema::Schema;
use crate::api::Writer;
use crate::document::shape::{self, Members, Node, Slots, is_at_or_below, same_name};
use crate::document::{Document, FieldKind, Value};
use crate::error::{Error, ErrorKind, Result};

impl Mapper {
    /// Gives the fields that `mapping` names their kinds there, and drops the fields and objects that
    /// `drop` names, with the next commit. Any other field stays as it is. Text that is named as a
    /// keyword becomes both, as does a keyword that is named as text. It gives the number of
    /// documents that changed. Make a new mapper afterwards.
    ///
    /// ```
    /// use lexmap::{Mapper, Mapping, Query};
    /// let index = lexmap::Index::in_memory()?;
    /// let mut writer = index.writer()?;
    /// let hat = serde_json::json!({"id": "a", "name": "Hat", "price": 5, "old": "junk"});
    /// Mapper::new(&mut writer, Mapping::new())?.put(&mut writer, &hat)?;
    ///
    /// Mapper::alter(&mut writer, Mapping::new().number(["price"]), &["old"])?;
    /// writer.commit()?;
    /// assert_eq!(index.reader()?.count(Query::range("price", ..9))?, 1);
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](ErrorKind::InvalidInput) for a value that cannot be read as its new kind, a
    /// name to drop that the index lacks, or the id's field; and as [`Writer::alter`].
    pub fn alter(writer: &mut Writer, mapping: Mapping, drop: &[impl AsRef<str>]) -> Result<u64> {
        let mut remembered = StoredMapping::of_writer(writer)?;
        let old: HashMap<_, _> = writer
            .fields()
            .map(|(name, kind)| (name.to_owned(), kind))
            .collect();
        let mut kinds = named_kinds(&old, &mapping)?;
        let dropped = drop.iter().map(|name| own_spelling(&old, name.as_ref()));
        let dropped = Vec::from_iter(dropped.map(str::to_owned));
        for path in &dropped {
            add_dropped(path, &old, &mut kinds)?;
        }
        check_id_stays(&remembered, &mapping, &old, &kinds)?;
        if kinds.is_empty() && mapping.substring.is_empty() {
            return Err(Error::invalid("name a field to give a kind or to drop"));
        }
        let stores = writer.index().stores_documents();
        let was_left_out = |name: &&String| {
            !stores
                && !old.contains_key(*name)
                && (remembered.text.is_some() || remembered.is_literal(name))
        };
        if let Some(name) = kinds.keys().find(was_left_out) {
            let message = format!(
                "this index does not store its documents, so it has lost any values of \"{name}\"; \
                 build a new one from the source"
            );
            return Err(Error::new(ErrorKind::NotStored, message));
        }
        fix_dimensions(writer, &old, &mut kinds)?;
        let substrings = mapping.substring.clone();
        let alteration = Alteration {
            kinds: &kinds,
            old: &old,
            dropped: &dropped,
            remembered: &remembered,
            rules: Rules {
                mapping,
                searches_new_strings: false,
                stores,
            },
        };
        let named = kinds.iter().map(|(name, kind)| (&**name, *kind));
        let changed = writer.alter(named, |document| alteration.convert(document))?;
        (substrings.iter()).try_for_each(|field| writer.index_substrings(field))?;

        let stored = writer
            .fields()
            .filter(|(_, kind)| *kind == FieldKind::Stored);
        let literals = stored
            .map(|(name, _)| name)
            .filter(|name| remembered.is_literal(name));
        let literals = Vec::from_iter(literals);
        if stores {
            remembered.set_literals(literals);
        }
        if let Some(list) = &mut remembered.text {
            for (name, kind) in kinds {
                if kind.is_some_and(is_listed_as_text) {
                    list.insert(name);
                } else {
                    list.remove(&name);
                }
            }
        }
        remembered.save(writer)?;
        Ok(changed)
    }
}

type OldKinds = HashMap<String, FieldKind>;
/// `None` for a field that is dropped.
type NewKinds = HashMap<String, Option<FieldKind>>;

/// The index's field that `name` stands for, or else `name`.
fn own_spelling<'a>(old: &'a OldKinds, name: &'a str) -> &'a str {
    if old.contains_key(name) {
        return name;
    }
    let same = old.keys().filter(|own| same_name(own, name));
    same.min().map_or(name, String::as_str)
}

fn named_kinds(old: &OldKinds, mapping: &Mapping) -> Result<NewKinds> {
    use FieldKind::{Keyword, Text, TextKeyword, UnstoredText};
    let schema = Schema::new([].into_iter(), mapping, &mut StoredMapping::default())?;
    let named = schema.fields.iter().map(|field| {
        let name = own_spelling(old, &field.name);
        let kind = match (old.get(name), field.mapped) {
            (Some(Text | TextKeyword | UnstoredText), Some(Keyword))
            | (Some(Keyword | TextKeyword), Some(Text)) => Some(TextKeyword),
            (Some(UnstoredText), Some(Text)) => Some(UnstoredText),
            (_, mapped) => mapped,
        };
        (name.to_owned(), kind)
    });
    let kinds: NewKinds = named.collect();
    let is_named = |field: &&String| kinds.keys().any(|name| same_name(name, field));
    match mapping.split.keys().find(|field| !is_named(field)) {
        Some(field) => Err(Error::invalid(format!(
            "to split \"{field}\", name its kind too"
        ))),
        None => Ok(kinds),
    }
}

/// Whether `name` is the very field `path`, or is inside the object there.
fn is_within(name: &str, path: &str) -> bool {
    name == path || !same_name(name, path) && is_at_or_below(name, path)
}

fn add_dropped(path: &str, old: &OldKinds, kinds: &mut NewKinds) -> Result<()> {
    let names = Vec::from_iter(old.keys().filter(|name| is_within(name, path)));
    if names.is_empty() {
        let mut fields = Vec::from_iter(old.keys());
        fields.sort_unstable();
        let fields = some_of(fields);
        let message = format!("the index has no field \"{path}\" to drop; it has {fields}");
        return Err(Error::invalid(message));
    }
    for name in names {
        if let Some(Some(_)) = kinds.insert(name.clone(), None) {
            let message = format!("\"{name}\" cannot be both dropped and given a kind");
            return Err(Error::invalid(message));
        }
    }
    Ok(())
}

/// Gives a field that becomes one of vectors the dimension of the first list that it has.
fn fix_dimensions(writer: &Writer, old: &OldKinds, kinds: &mut NewKinds) -> Result<()> {
    for (name, kind) in kinds {
        let Some((&old, new)) = old.get(name).zip(*kind) else {
            continue;
        };
        if old.is_vector() && !new.is_vector() {
            return Err(Error::invalid(format!(
                "the vector field \"{name}\" can only be dropped, or given another metric"
            )));
        }
        if old.is_vector() {
            *kind = Some(new.with_metric(new.metric().or(old.metric())));
        } else if new.is_vector() {
            for document in writer.index().latest()?.documents() {
                if let Some(vector) = as_vector(&document?, name)? {
                    *kind = new.joined(Value::Vector(vector).kind());
                    break;
                }
            }
        }
    }
    Ok(())
}

/// The field's values as one vector, unless it has none or already is one.
fn as_vector(document: &Document, name: &str) -> Result<Option<Vec<f32>>> {
    let floats = document
        .get_all(name)
        .filter(|value| value.as_vector().is_none())
        .map(|value| {
            let number = value.as_number().map(|number| number.as_f64() as f32);
            let float = number.or_else(|| value.as_str()?.parse().ok());
            float.ok_or_else(|| {
                Error::invalid(format!(
                    "the vector field \"{name}\" needs a list of numbers"
                ))
            })
        });
    Ok(Some(floats.collect::<Result<Vec<_>>>()?).filter(|vector| !vector.is_empty()))
}

/// The id's field can change its kind only if it has one, and can never be dropped.
fn check_id_stays(
    remembered: &StoredMapping,
    mapping: &Mapping,
    old: &OldKinds,
    kinds: &NewKinds,
) -> Result<()> {
    let id = remembered.id.as_deref().unwrap_or("id");
    let is_refused = |(name, kind): (&String, &Option<FieldKind>)| {
        same_name(name, id) && (kind.is_none() || !old.contains_key(name))
    };
    if kinds.iter().any(is_refused)
        || mapping
            .id
            .as_ref()
            .is_some_and(|given| !same_name(given, id))
    {
        let message = format!("the id field \"{id}\" cannot be altered; build a new index");
        return Err(Error::invalid(message));
    }
    Ok(())
}

struct Alteration<'a> {
    kinds: &'a NewKinds,
    old: &'a OldKinds,
    /// Paths of fields and of objects.
    dropped: &'a [String],
    remembered: &'a StoredMapping,
    rules: Rules,
}

/// The new values of each altered field of one document, in order.
type NewValues<'a> = HashMap<&'a str, VecDeque<Value>>;

impl<'a> Alteration<'a> {
    fn convert(&self, mut document: Document) -> Result<Document> {
        for (name, _) in self
            .kinds
            .iter()
            .filter(|(_, kind)| kind.is_some_and(FieldKind::is_vector))
        {
            if let Some(vector) = as_vector(&document, name)? {
                document = document.set(name, Value::Vector(vector));
            }
        }
        let before = document.members();
        let (mut members, mut slots, mut values) =
            (before.clone(), Slots::of(&document), NewValues::new());
        self.members(&mut members, None, &mut slots, &mut values)?;
        for name in document.distinct_names() {
            self.node(&mut Node::Field, name, &mut slots, &mut values)?;
        }
        let mut converted = Document::new(document.id());
        for (name, old) in document.fields() {
            let value = values
                .get_mut(name)
                .map_or_else(|| Some(old.clone()), VecDeque::pop_front);
            value
                .into_iter()
                .for_each(|value| converted.push(name, value));
        }
        // These were cells such as N/A, which gave a number field no value.
        let mut gained = Vec::from_iter(values);
        gained.sort_unstable_by_key(|(name, _)| *name);
        for (name, values) in gained {
            values
                .into_iter()
                .for_each(|value| converted.push(name, value));
        }
        if members != before || !document.shape().is_empty() {
            converted.set_shape(shape::encode(&members));
        }
        Ok(converted)
    }

    fn members(
        &self,
        members: &mut Members,
        parent: Option<&str>,
        slots: &mut Slots,
        values: &mut NewValues<'a>,
    ) -> Result<()> {
        members.retain(|(key, node)| {
            let is_dropped = |path: &String| *path == shape::path(parent, key);
            !self.dropped.iter().any(is_dropped) || holds_id(node)
        });
        (members.iter_mut())
            .try_for_each(|(key, node)| self.node(node, &shape::path(parent, key), slots, values))
    }

    fn node(
        &self,
        node: &mut Node,
        at: &str,
        slots: &mut Slots,
        values: &mut NewValues<'a>,
    ) -> Result<()> {
        let wanted = match node {
            Node::Object(members) => return self.members(members, Some(at), slots, values),
            Node::List(items) => {
                return items
                    .iter_mut()
                    .try_for_each(|item| self.node(item, at, slots, values));
            }
            Node::Null | Node::Id | Node::UnquotedId => return Ok(()),
            Node::Verbatim(_) => 0,
            Node::Field => usize::MAX,
            Node::Value | Node::Unquoted | Node::Respelt(_) => 1,
        };
        let (field, taken) = match slots.take_from(at) {
            Some((field, left)) => (field, left.split_off(left.len().saturating_sub(wanted))),
            None if wanted == 0 => (own_spelling(self.old, at), Vec::new()),
            None => return Ok(()),
        };
        let Some((name, &Some(kind))) = self.kinds.get_key_value(field) else {
            return Ok(());
        };
        let values = values.entry(name).or_default();
        if let Node::Verbatim(json) = node {
            if self.old.get(name) != Some(&kind) {
                *node = self.read(name, kind, cell_of_json(json)?, values)?;
            }
            return Ok(());
        }
        let mut split = self.rules.mapping.split.iter();
        let separator = split
            .find(|(field, _)| same_name(field, name))
            .map(|(_, &mark)| mark);
        let (mut nodes, mut is_list) = (Vec::new(), taken.len() > 1);
        for old in taken.into_iter().rev() {
            if old.kind() == kind && separator.is_none() || kind.is_vector() {
                values.push_back(old.clone());
                nodes.push(if *node == Node::Field {
                    Node::Value
                } else {
                    node.clone()
                });
                continue;
            }
            let given = self.cell(name, node, old)?;
            let Some(separator) = separator.filter(|_| given.kind == CellKind::String) else {
                nodes.push(self.read(name, kind, given, values)?);
                continue;
            };
            is_list = true;
            for item in field::items(&given.value, separator) {
                nodes.push(self.read(name, kind, cell(item, CellKind::String), values)?);
            }
        }
        let is_plain = separator.is_none() && nodes.iter().all(|node| *node == Node::Value);
        if *node != Node::Field || !is_plain {
            *node = if is_list {
                Node::List(nodes)
            } else {
                nodes.pop().unwrap_or_else(|| node.clone())
            };
        }
        Ok(())
    }

    /// What the record has in the slot `node`, which took `value`.
    fn cell<'v>(&self, field: &str, node: &Node, value: &'v Value) -> Result<Cell<'v>> {
        let is_unquoted =
            *node == Node::Unquoted || *node == Node::Field && self.remembered.is_literal(field);
        Ok(match (node, value, value.as_str().unwrap_or_default()) {
            (Node::Respelt(json), ..) => cell_of_json(json)?,
            (_, Value::Number(number), _) => cell(number.to_string(), CellKind::Literal),
            (_, Value::Bool(truth), _) => cell(truth.to_string(), CellKind::Literal),
            (_, Value::Date(date), _) => cell(date.to_string(), CellKind::String),
            (_, Value::Bytes(_), _) => {
                let message = format!("the field \"{field}\" has bytes, which can only be stored");
                return Err(Error::invalid(message));
            }
            (.., text) if is_unquoted && !matches!(Json::unquoted(text), Json::String(_)) => {
                cell(text, CellKind::Literal)
            }
            (.., text) => cell(text, CellKind::String),
        })
    }

    /// Adds the cell's value, if it has one, and gives the slot that writes the cell again.
    fn read(
        &self,
        name: &str,
        kind: FieldKind,
        given: Cell,
        values: &mut VecDeque<Value>,
    ) -> Result<Node> {
        let mut field = Field::new(name);
        field.kind = Some(kind);
        let no_shape = &mut Reshaper::new(Vec::new(), false);
        let value = field.value(cell(&*given.value, given.kind), &self.rules, no_shape)?;
        let node = if kind.is_numeric() {
            reshape::respelling(&given, value.as_ref())
        } else {
            (given.kind == CellKind::Literal).then_some(Node::Unquoted)
        };
        values.extend(value);
        Ok(node.unwrap_or(Node::Value))
    }
}

fn holds_id(node: &Node) -> bool {
    match node {
        Node::Object(members) => members.iter().any(|(_, node)| holds_id(node)),
        node => matches!(node, Node::Id | Node::UnquotedId),
    }
}

fn cell<'a>(value: impl Into<Cow<'a, str>>, kind: CellKind) -> Cell<'a> {
    Cell {
        name: 0..0,
        value: value.into(),
        kind,
        slot: 0,
    }
}

fn cell_of_json(json: &str) -> Result<Cell<'static>> {
    if !json.starts_with('"') {
        return Ok(cell(json.to_owned(), CellKind::Literal));
    }
    let text: String =
        serde_json::from_str(json).map_err(|error| Error::invalid(error.to_string()))?;
    Ok(cell(text, CellKind::String))
}
