//! Partial updates of a record, as a JSON merge patch (RFC 7396), in time linear in its size.
//!
//! The document and the changes each become a tree whose slots hold their values. A change replaces
//! the member with its own key, and nothing else. Only where the record has no such member does it
//! replace another spelling of the same field: `Price` for `price`, or `{"a": {"b"}}` for `a.b`.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::shape::{self, Members, Node, Slots, folded, is_at_or_below, same_name};
use super::{Document, Value};

type Branches<'a> = Vec<(String, Tree<'a>)>;

enum Tree<'a> {
    Object(Branches<'a>),
    List(Vec<Tree<'a>>),
    Leaf {
        node: Node,
        /// The field of its values, or its own path if it has none.
        field: String,
        values: Vec<&'a Value>,
    },
    /// Where a new member's values of this field were, while they look for a slot.
    Offered(String),
    /// Keeps the other members' positions until the tree is written.
    Removed,
}

/// A document after an update.
pub(crate) struct Patched {
    pub document: Document,
    /// The path of each change, and whether it replaced an object or a list.
    replaced: Vec<(String, bool)>,
}

impl Patched {
    /// Whether the changes gave or removed `field`, for which the stored document has no values.
    pub fn settles(&self, field: &str, is_field: impl Fn(&str) -> bool) -> bool {
        let names = |path: &str| path == field || same_name(path, field) && !is_field(path);
        let holds = |path: &str| field.len() > path.len() && is_at_or_below(field, path);
        let mut replaced = self.replaced.iter();
        self.document.get(field).is_some()
            || replaced.any(|(path, was_nested)| names(path) || *was_nested && holds(path))
    }
}

/// The paths that some changes name.
pub(crate) struct Reach {
    /// Those of the outermost members.
    keys: Vec<String>,
    /// Those of the members that are no objects.
    leaves: Vec<String>,
}

impl Reach {
    /// Whether the changes could cost some record a value of `field`. An object replaces the whole
    /// of a list, for one.
    pub fn may_replace(&self, field: &str) -> bool {
        self.keys.iter().any(|key| is_at_or_below(field, key))
    }

    /// Whether they do so in a record that has its objects where they have theirs.
    pub fn usually_replaces(&self, field: &str) -> bool {
        self.leaves.iter().any(|leaf| is_at_or_below(field, leaf))
    }

    pub fn has_objects(&self) -> bool {
        self.keys != self.leaves
    }

    /// Whether they give or remove this very field.
    pub fn names(&self, field: &str) -> bool {
        self.leaves.iter().any(|leaf| leaf == field)
    }
}

impl Document {
    /// As [`updated`](Self::updated), in an index that has `fields`. A key in another letter case
    /// than the record's names the same member, unless the fields have both spellings.
    pub(crate) fn patched<'a>(
        &'a self,
        changes: &'a Self,
        fields: impl Iterator<Item = &'a str>,
    ) -> Patched {
        let paths = LazyCell::new(|| {
            let names = fields.chain(changes.distinct_names());
            let with_parents = |name: &'a str| {
                let parents = name.match_indices('.').map(|(end, _)| &name[..end]);
                parents.chain([name])
            };
            HashSet::<&str>::from_iter(names.flat_map(with_parents))
        });
        self.patched_with(changes, &|a, b| paths.contains(a) && paths.contains(b))
    }

    /// Where these changes reach in a record.
    pub(crate) fn reach(&self) -> Reach {
        let mut given = branches(self);
        remove_id(&mut given);
        let mut patch = Patch {
            are_distinct: &|_, _| true,
            replaced: Vec::new(),
        };
        let keys = Vec::from_iter(given.iter().map(|(key, _)| shape::path(None, key)));
        for ((_, tree), key) in given.iter().zip(&keys) {
            patch.note(tree, key.clone());
        }
        let leaves = patch.replaced.into_iter().map(|(path, _)| path).collect();
        Reach { keys, leaves }
    }

    /// `are_distinct` says whether two paths that differ only in letter case are two members.
    pub(super) fn patched_with(
        &self,
        changes: &Self,
        are_distinct: &dyn Fn(&str, &str) -> bool,
    ) -> Patched {
        let mut patch = Patch {
            are_distinct,
            replaced: Vec::new(),
        };
        let (mut record, mut given) = (branches(self), branches(changes));
        remove_id(&mut given);
        patch.merge(&mut record, given, None);

        let mut slots = HashMap::new();
        for (_, tree) in &record {
            tree.each_field(&mut |field| *slots.entry(field.to_owned()).or_default() += 1);
        }
        let mut document = Self::new(self.id());
        let members = write_members(record, &slots, &mut document);
        // A weighted score adds up the texts in order, so an update of other fields must not move them.
        let keeps_texts = changes.texts().next().is_none();
        if self.shape.is_empty() || keeps_texts && !document.texts().eq(self.texts()) {
            document = document.in_order_of(self);
        }
        if members != document.members() {
            document.set_shape(shape::encode(&members));
        }
        let replaced = patch.replaced;
        Patched { document, replaced }
    }
}

impl Document {
    /// Each field whose values are those of `old` has them where `old` has. Any other has them all
    /// where its first was, or else at the end.
    fn in_order_of(self, old: &Self) -> Self {
        let runs = (old.fields().zip(old.fields().skip(1))).filter(|(a, b)| a.0 != b.0);
        if old.shape.is_empty() && runs.count() < old.distinct_names().count() {
            return self;
        }
        let (mut before, mut after) = (Slots::of(old), Slots::of(&self));
        let mut is_same = |name| before.take_from(name) == after.take_from(name);
        let same = HashSet::<&str>::from_iter(old.distinct_names().filter(|name| is_same(name)));
        let mut left = HashMap::<&str, Vec<&Value>>::new();
        for (name, value) in self.fields().filter(|(name, _)| !same.contains(name)) {
            left.entry(name).or_default().push(value);
        }
        let mut ordered = Self::new(self.id());
        for (index, (name, value)) in old.fields().chain(self.fields()).enumerate() {
            if index < old.fields().len() && same.contains(name) {
                ordered.push(name, value.clone());
            }
            for value in left.remove(name).into_iter().flatten() {
                ordered.push(name, value.clone());
            }
        }
        ordered
    }
}

fn branches(document: &Document) -> Branches<'_> {
    let mut slots = Slots::of(document);
    let mut branches = fill(document.members(), None, &mut slots);
    let unplaced = document.distinct_names().filter(|name| {
        slots
            .take_from(name)
            .is_some_and(|(_, left)| !left.is_empty())
    });
    let unplaced = Vec::from_iter(unplaced.map(|name| (name.to_owned(), Node::Field)));
    branches.extend(fill(unplaced, None, &mut slots));
    branches
}

fn fill<'a>(members: Members, parent: Option<&str>, slots: &mut Slots<'a>) -> Branches<'a> {
    let filled = members.into_iter().map(|(key, node)| {
        let tree = Tree::of(node, &shape::path(parent, &key), slots);
        (key, tree)
    });
    filled.collect()
}

/// The changes' id only says which document they are for.
fn remove_id(branches: &mut Branches) {
    branches.retain_mut(|(_, tree)| match tree {
        Tree::Object(inner) if inner.iter().any(|(_, tree)| tree.holds_id()) => {
            remove_id(inner);
            !inner.is_empty()
        }
        tree => !tree.holds_id(),
    });
}

impl<'a> Tree<'a> {
    fn of(node: Node, at: &str, slots: &mut Slots<'a>) -> Self {
        let wanted = match node {
            Node::Object(members) => return Self::Object(fill(members, Some(at), slots)),
            Node::List(items) if !items.is_empty() => {
                let items = items.into_iter().map(|item| Self::of(item, at, slots));
                return Self::List(items.collect());
            }
            Node::Value | Node::Unquoted | Node::Respelt(_) => 1,
            Node::Field => usize::MAX,
            _ => 0,
        };
        let (field, values) = match slots.take_from(at) {
            Some((field, left)) if wanted > 0 => {
                let taken = left.drain(left.len().saturating_sub(wanted)..);
                (field, taken.rev().collect())
            }
            _ => (at, Vec::new()),
        };
        let field = field.to_owned();
        Self::Leaf {
            node,
            field,
            values,
        }
    }

    fn holds_id(&self) -> bool {
        match self {
            Self::Leaf { node, .. } => matches!(node, Node::Id | Node::UnquotedId),
            Self::Object(branches) => branches.iter().any(|(_, tree)| tree.holds_id()),
            _ => false,
        }
    }

    fn each_field<'t>(&'t self, each: &mut dyn FnMut(&'t str)) {
        match self {
            Self::Object(branches) => branches.iter().for_each(|(_, tree)| tree.each_field(each)),
            Self::List(items) => items.iter().for_each(|item| item.each_field(each)),
            Self::Leaf { field, .. } => each(field),
            Self::Offered(_) | Self::Removed => {}
        }
    }

    /// The field of a leaf, or of a list that has no objects.
    fn only_field(&self) -> Option<&str> {
        match self {
            Self::Leaf { field, .. } if !self.holds_id() => Some(field),
            Self::List(items) => {
                let mut fields = items.iter().map(Self::only_field);
                let first = fields.next_back()??;
                fields.all(|field| field.is_some()).then_some(first)
            }
            _ => None,
        }
    }

    /// Removes the slots of the `given` fields. The first that no list of objects holds takes the
    /// field's new values.
    fn vacate(&mut self, given: &mut HashMap<String, Option<Self>>, is_listed: bool) {
        if let Some(change) = self.only_field().and_then(|field| given.get_mut(field)) {
            *self = change.take_if(|_| !is_listed).unwrap_or(Self::Removed);
            return;
        }
        match self {
            Self::Object(branches) => {
                (branches.iter_mut()).for_each(|(_, tree)| tree.vacate(given, is_listed));
            }
            Self::List(items) => items.iter_mut().for_each(|item| item.vacate(given, true)),
            _ => {}
        }
    }

    /// Moves the new values of each field into `given`.
    fn offer(&mut self, given: &mut HashMap<String, Option<Self>>) {
        if let Self::Object(branches) = self {
            return branches.iter_mut().for_each(|(_, tree)| tree.offer(given));
        }
        let only = self.only_field().map(str::to_owned);
        match only.filter(|field| !given.contains_key(field) && !self.is_null()) {
            Some(field) => {
                let mark = Self::Offered(field.clone());
                given.insert(field, Some(std::mem::replace(self, mark)));
            }
            None => self.each_field(&mut |field| _ = given.entry(field.to_owned()).or_default()),
        }
    }

    /// Takes back the values that found no slot, and drops the nulls. An object whose values
    /// have all gone to other slots goes too.
    fn take_back(&mut self, given: &mut HashMap<String, Option<Self>>) {
        match self {
            Self::Object(branches) => {
                let had_values = branches.iter().any(|(_, tree)| !tree.is_null());
                (branches.iter_mut()).for_each(|(_, tree)| tree.take_back(given));
                branches.retain(|(_, tree)| !matches!(tree, Self::Removed));
                if had_values && branches.is_empty() {
                    *self = Self::Removed;
                }
            }
            Self::Offered(field) => {
                *self = (given.remove(field).flatten()).unwrap_or(Self::Removed)
            }
            _ if self.is_null() => *self = Self::Removed,
            _ => {}
        }
    }

    fn is_null(&self) -> bool {
        matches!(self, Self::Leaf { node, .. } if *node == Node::Null)
    }

    /// Adds its values to `document`. `slots` counts the leaves of each field.
    fn write(self, slots: &HashMap<String, usize>, document: &mut Document) -> Option<Node> {
        Some(match self {
            Self::Object(branches) => Node::Object(write_members(branches, slots, document)),
            Self::List(items) => {
                let items = items.into_iter();
                Node::List(
                    items
                        .filter_map(|item| item.write(slots, document))
                        .collect(),
                )
            }
            Self::Leaf {
                node,
                field,
                values,
            } => {
                (values.iter()).for_each(|&value| document.push(&field, value.clone()));
                // A slot for all of a field's values would take those of its other slots.
                match (
                    node == Node::Field && slots.get(&field) > Some(&1),
                    values.len(),
                ) {
                    (false, _) => node,
                    (true, 0) => return None,
                    (true, 1) => Node::Value,
                    (true, length) => Node::List(vec![Node::Value; length]),
                }
            }
            Self::Offered(_) | Self::Removed => return None,
        })
    }
}

fn write_members(
    branches: Branches,
    slots: &HashMap<String, usize>,
    document: &mut Document,
) -> Members {
    let branches = branches.into_iter();
    let written = branches.filter_map(|(key, tree)| Some((key, tree.write(slots, document)?)));
    written.collect()
}

struct Patch<'a> {
    are_distinct: &'a dyn Fn(&str, &str) -> bool,
    replaced: Vec<(String, bool)>,
}

impl Patch<'_> {
    fn merge<'a>(&mut self, record: &mut Branches<'a>, given: Branches<'a>, parent: Option<&str>) {
        let targets = self.targets(record, &given, parent);
        let mut changed = vec![false; record.len()];
        let mut new = Vec::new();
        for ((key, change), targets) in given.into_iter().zip(targets) {
            let at = shape::path(parent, &key);
            // A key that the changes repeat gives its field several values, as it does in a put.
            match targets.split_first() {
                Some((&first, repeats)) if !std::mem::replace(&mut changed[first], true) => {
                    repeats.iter().for_each(|&at| record[at].1 = Tree::Removed);
                    self.replace(&mut record[first].1, change, at);
                }
                _ => {
                    self.note(&change, at);
                    new.push((key, change));
                }
            }
        }
        if new.is_empty() {
            return;
        }
        let mut given = HashMap::new();
        new.iter_mut().for_each(|(_, tree)| tree.offer(&mut given));
        for ((_, tree), _) in record.iter_mut().zip(changed).filter(|(_, is)| !is) {
            tree.vacate(&mut given, false);
        }
        (new.iter_mut()).for_each(|(_, tree)| tree.take_back(&mut given));
        record.extend(new);
    }

    /// For each change, the positions of the members that it names. JSON lets a key repeat.
    fn targets(
        &self,
        record: &Branches,
        given: &Branches,
        parent: Option<&str>,
    ) -> Vec<Vec<usize>> {
        let mut exact: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, (key, _)) in record.iter().enumerate() {
            exact.entry(key).or_default().push(position);
        }
        let named = Vec::from_iter(given.iter().map(|(key, _)| exact.remove(&**key)));
        let mut others: HashMap<String, Vec<(Vec<usize>, &str)>> = HashMap::new();
        if named.contains(&None) {
            for (key, positions) in exact {
                let spellings = others.entry(folded(key).collect()).or_default();
                spellings.push((positions, key));
            }
        }
        let mut other_spelling = |key: &str| {
            let spellings = others.get_mut(&String::from_iter(folded(key)))?;
            let at = shape::path(parent, key);
            let is_same = |own: &str| !(self.are_distinct)(&shape::path(parent, own), &at);
            let same = spellings.extract_if(.., |(_, own)| is_same(own));
            let mut positions = Vec::from_iter(same.flat_map(|(positions, _)| positions));
            positions.sort_unstable();
            Some(positions)
        };
        let changes = named.into_iter().zip(given);
        let found = changes.map(|(named, (key, _))| named.or_else(|| other_spelling(key)));
        found.map(Option::unwrap_or_default).collect()
    }

    fn replace<'a>(&mut self, own: &mut Tree<'a>, change: Tree<'a>, at: String) {
        let was_nested = own.only_field().is_none();
        match (&mut *own, change) {
            (Tree::Object(record), Tree::Object(given)) => {
                return self.merge(record, given, Some(&at));
            }
            (_, Tree::Object(given)) => {
                let mut record = Vec::new();
                self.merge(&mut record, given, Some(&at));
                *own = Tree::Object(record);
            }
            (own, change) if !change.is_null() => *own = change,
            (own, _) if own.holds_id() => return,
            (own, _) => *own = Tree::Removed,
        }
        self.replaced.push((at, was_nested));
    }

    /// Notes the paths of a change that replaces no member.
    fn note(&mut self, change: &Tree, at: String) {
        let Tree::Object(branches) = change else {
            return self.replaced.push((at, false));
        };
        for (key, tree) in branches {
            self.note(tree, shape::path(Some(&at), key));
        }
    }
}
