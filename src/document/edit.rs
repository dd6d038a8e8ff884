//! Changes to a document's fields. Each keeps the shape of its record in step.

use std::collections::HashSet;

use super::shape::{self, Members, Node, same_name};
use super::{Document, FieldKind, Value};

impl Document {
    /// Removes every value of `field`.
    #[must_use]
    pub fn without(mut self, field: &str) -> Self {
        self.reshape(field, None);
        self.retain(|name| name != field);
        self
    }

    /// Removes every field that `is_dropped`, in time linear in the document's size.
    pub(crate) fn without_all(mut self, is_dropped: impl Fn(&str) -> bool) -> Self {
        if let Some(mut members) = shape::decode(&self.shape) {
            shape::replace_slots(&mut members, &is_dropped, None);
            self.shape = shape::encode(&members);
        }
        self.retain(|name| !is_dropped(name));
        self
    }

    /// Replaces every value of `field` by `value`: a number, a Boolean, a date or any [`Value`].
    ///
    /// ```
    /// let lamp = lexmap::Document::new("a").number("price", 40).set("price", 99);
    /// assert_eq!(lamp, lexmap::Document::new("a").number("price", 99));
    /// ```
    #[must_use]
    pub fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.reshape(field, Some(Node::Field));
        let position = self.fields().position(|(name, _)| name == field);
        self.retain(|name| name != field);
        self.push(field, value.into());
        if let Some(position) = position {
            self.fields[position..].rotate_right(1);
        }
        self
    }

    /// Gives `field` no value, as a `null` does in a record. In the changes of an
    /// [update](Self::updated), this removes the field.
    #[must_use]
    pub fn null(mut self, field: &str) -> Self {
        let mut members = self.members();
        self.replace_slots(&mut members, field, Some(Node::Null));
        self.shape = shape::encode(&members);
        self.retain(|name| name != field);
        self
    }

    /// Applies a partial update. Each field that `changes` has replaces all the values of that
    /// field, each [null](Self::null) removes its field, and the other fields and the id stay. For
    /// nested records this is a JSON merge patch (RFC 7396).
    ///
    /// ```
    /// use lexmap::Document;
    /// let lamp = Document::new("a").text("name", "Lamp").keyword("tag", "new").number("price", 40);
    /// let lamp = lamp.updated(Document::new("a").number("price", 99).null("tag"));
    /// assert_eq!(lamp, Document::new("a").text("name", "Lamp").number("price", 99));
    /// ```
    #[must_use]
    pub fn updated(mut self, changes: Self) -> Self {
        if !(self.shape.is_empty() && changes.shape.is_empty()) {
            return self.patched_with(&changes, &|_, _| true).document;
        }
        let given: HashSet<&str> = changes.distinct_names().collect();
        self.retain(|name| !given.contains(name));
        for field in changes.fields {
            self.push(&changes.names[field.name], field.value);
        }
        self
    }

    /// The members of its record.
    pub(crate) fn members(&self) -> Members {
        shape::decode(&self.shape).unwrap_or_else(|| {
            let has_own_id = self.get("id").is_some();
            let id = (!has_own_id).then(|| ("id".to_owned(), Node::Id));
            let names = self.distinct_names();
            let fields = names.map(|name| (name.to_owned(), Node::Field));
            id.into_iter().chain(fields).collect()
        })
    }

    /// Each name once, in order of first use.
    pub(crate) fn distinct_names(&self) -> impl Iterator<Item = &str> {
        let mut seen = HashSet::new();
        let names = self.fields().map(|(name, _)| name);
        names.filter(move |name| seen.insert(*name))
    }

    pub(super) fn reshape(&mut self, field: &str, node: Option<Node>) {
        if !self.shape.is_empty() {
            let mut members = self.members();
            self.replace_slots(&mut members, field, node);
            self.shape = shape::encode(&members);
        }
    }

    /// A slot in another letter case is the field's, unless the document has a field so spelt.
    fn replace_slots(&self, members: &mut Members, field: &str, node: Option<Node>) {
        let has = |name: &str| self.get(name).is_some();
        let is_slot = |at: &str| at == field || same_name(at, field) && !has(at) && has(field);
        let unplaced = shape::replace_slots(members, &is_slot, node);
        members.extend(unplaced.map(|node| (field.to_owned(), node)));
    }

    /// Drops all that an index does not keep unless it stores documents, but for text.
    pub(crate) fn keep_only_attributes(&mut self) {
        self.shape.clear();
        (self.fields).retain(|field| field.value.kind() != FieldKind::Stored);
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        let names = &self.names;
        self.fields.retain(|field| keep(&names[field.name.clone()]));
    }
}
