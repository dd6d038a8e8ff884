//! Changes to a document's fields. Each keeps the shape of its record in step.

use std::collections::HashSet;

use super::shape::{self, Members, Node, is_at_or_below};
use super::{Document, Value};

impl Document {
    /// Removes every value of `field`.
    #[must_use]
    pub fn without(mut self, field: &str) -> Self {
        self.reshape(field, None);
        self.retain(|name| name != field);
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
        shape::replace_field(&mut members, field, Some(Node::Null));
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
        let given: HashSet<&str> = changes.fields().map(|(name, _)| name).collect();
        // Flat changes name a nested field by its path, and it keeps its place in the record.
        let names_paths = given.iter().any(|name| name.contains('.'));
        if changes.shape.is_empty() && (self.shape.is_empty() || names_paths) {
            for name in changes.distinct_names() {
                self.reshape(name, Some(Node::Field));
            }
            self.retain(|name| !given.contains(name));
        } else {
            self.patch(&changes, &given);
        }
        for field in changes.fields {
            self.push(&changes.names[field.name], field.value);
        }
        self
    }

    /// Merges the shape of `changes` into its own, and removes the values that `changes` replaces.
    fn patch(&mut self, changes: &Self, given: &HashSet<&str>) {
        let mut patch = changes.members();
        patch.retain(|(_, node)| !node.holds_id());
        let mut replaced = Vec::new();
        let mut members = self.members();
        shape::merge_patch(&mut members.clone(), patch.clone(), None, &mut replaced);
        let is_stale = |name: &str| {
            given.contains(name) || replaced.iter().any(|path| is_at_or_below(name, path))
        };
        // A field's slots need not be where the patch has them: `a.b` may be one key or two.
        for name in self.distinct_names().filter(|name| is_stale(name)) {
            shape::replace_field(&mut members, name, Some(Node::Verbatim(String::new())));
        }
        self.retain(|name| !is_stale(name));
        shape::merge_patch(&mut members, patch, None, &mut Vec::new());
        remove_vacated(&mut members);
        self.shape = shape::encode(&members);
    }

    /// Whether the document has `field`, or its record has a null or an empty list for it.
    pub(crate) fn mentions(&self, field: &str) -> bool {
        let mut paths = Vec::new();
        shape::merge_patch(&mut Vec::new(), self.members(), None, &mut paths);
        paths.iter().any(|path| is_at_or_below(field, path))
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
            shape::replace_field(&mut members, field, node);
            self.shape = shape::encode(&members);
        }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        let names = &self.names;
        self.fields.retain(|field| keep(&names[field.name.clone()]));
    }
}

/// Removes the empty JSON that kept a replaced member's place, where the patch has not filled it.
fn remove_vacated(members: &mut Members) {
    members.retain_mut(|(_, node)| {
        if let Node::Object(inner) = node {
            remove_vacated(inner);
        }
        !matches!(node, Node::Verbatim(json) if json.is_empty())
    });
}
