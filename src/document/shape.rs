//! The shape of the record that a document was made from: its nesting, lists, nulls and types.
//!
//! A shape is the record's tree with a slot in place of each value that the document holds, so no
//! text is stored twice. A slot belongs to the field that its path names, with a dot between keys,
//! and the slots of a field take its values in order. A document whose record was one flat object,
//! with `id` first, needs no shape.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::{Document, Value};
use crate::codec::varint::{self, Input};

/// The levels of objects and lists in a record.
pub(crate) const MAX_DEPTH: usize = 64;

/// The field of an outermost key that is empty.
const UNNAMED: &str = "column";

/// The first byte of each node.
pub(crate) mod code {
    /// Closes a list, or an object.
    pub const END: u8 = 0;
    pub const OBJECT: u8 = 1;
    /// Comes before each key of an object.
    pub const MEMBER: u8 = 2;
    pub const LIST: u8 = 3;
    pub const NULL: u8 = 4;
    pub const VALUE: u8 = 5;
    pub const UNQUOTED: u8 = 6;
    pub const RESPELT: u8 = 7;
    pub const VERBATIM: u8 = 8;
    pub const ID: u8 = 9;
    pub const UNQUOTED_ID: u8 = 10;
    pub const FIELD: u8 = 11;
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Object(Members),
    List(Vec<Node>),
    Null,
    /// The field's next value, in the JSON that is natural to its type.
    Value,
    /// The field's next value, a string that was given as a JSON number or Boolean.
    Unquoted,
    /// The JSON that the field's next value was read from, such as `1.50` or `"31.01.2026"`.
    Respelt(String),
    /// JSON that gave the document no value, such as `"N/A"` in a number field.
    Verbatim(String),
    Id,
    /// An id that was given as a JSON number.
    UnquotedId,
    /// All of the field's values: one alone, several as a list, and no member at all for none.
    Field,
}

pub(crate) type Members = Vec<(String, Node)>;

/// Whether two field names differ at most in letter case and surrounding space. A record's key may
/// differ from its field's name in this way.
pub fn same_name(a: &str, b: &str) -> bool {
    folded(a).eq(folded(b))
}

/// A capital sigma has two small forms.
pub(super) fn folded(name: &str) -> impl Iterator<Item = char> {
    let lower = name.trim().chars().flat_map(char::to_lowercase);
    lower.map(|letter| if letter == 'ς' { 'σ' } else { letter })
}

/// Whether the field `name` is `path`, or is inside the object there.
pub(crate) fn is_at_or_below(name: &str, path: &str) -> bool {
    let mut ends = name.match_indices('.').map(|(end, _)| end);
    same_name(name, path) || ends.any(|end| same_name(&name[..end], path))
}

/// The field's name for the member `key` of the object at `parent`, which is `None` at the top.
pub(crate) fn path(parent: Option<&str>, key: &str) -> String {
    match parent {
        Some(parent) => format!("{parent}.{key}"),
        None if key.is_empty() => UNNAMED.to_owned(),
        None => key.to_owned(),
    }
}

pub(crate) fn encode(members: &Members) -> Vec<u8> {
    let mut out = Vec::new();
    encode_members(members, &mut out);
    out
}

fn encode_members(members: &Members, out: &mut Vec<u8>) {
    for (key, node) in members {
        out.push(code::MEMBER);
        varint::put_bytes(out, key.as_bytes());
        node.encode(out);
    }
    out.push(code::END);
}

/// The members of the record's outermost object.
pub(crate) fn decode(bytes: &[u8]) -> Option<Members> {
    let mut input = Input(bytes);
    decode_members(&mut input, 1).filter(|_| input.is_empty())
}

fn decode_members(input: &mut Input, depth: usize) -> Option<Members> {
    let mut members = Vec::new();
    loop {
        match input.byte()? {
            code::END => return Some(members),
            code::MEMBER => members.push((input.str()?.to_owned(), Node::decode(input, depth)?)),
            _ => return None,
        }
    }
}

impl Node {
    pub fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Object(members) => {
                out.push(code::OBJECT);
                encode_members(members, out);
            }
            Self::List(items) => {
                out.push(code::LIST);
                items.iter().for_each(|item| item.encode(out));
                out.push(code::END);
            }
            Self::Respelt(json) => {
                out.push(code::RESPELT);
                varint::put_bytes(out, json.as_bytes());
            }
            Self::Verbatim(json) => {
                out.push(code::VERBATIM);
                varint::put_bytes(out, json.as_bytes());
            }
            Self::Null => out.push(code::NULL),
            Self::Value => out.push(code::VALUE),
            Self::Unquoted => out.push(code::UNQUOTED),
            Self::Id => out.push(code::ID),
            Self::UnquotedId => out.push(code::UNQUOTED_ID),
            Self::Field => out.push(code::FIELD),
        }
    }

    /// `depth` counts the objects and lists around the node.
    fn decode(input: &mut Input, depth: usize) -> Option<Self> {
        Some(match input.byte()? {
            code::OBJECT if depth < MAX_DEPTH => Self::Object(decode_members(input, depth + 1)?),
            code::LIST if depth < MAX_DEPTH => {
                let mut items = Vec::new();
                while input.0.first()? != &code::END {
                    items.push(Self::decode(input, depth + 1)?);
                }
                input.byte()?;
                Self::List(items)
            }
            code::NULL => Self::Null,
            code::VALUE => Self::Value,
            code::UNQUOTED => Self::Unquoted,
            code::RESPELT => Self::Respelt(input.str()?.to_owned()),
            code::VERBATIM => Self::Verbatim(input.str()?.to_owned()),
            code::ID => Self::Id,
            code::UNQUOTED_ID => Self::UnquotedId,
            code::FIELD => Self::Field,
            _ => return None,
        })
    }

    /// Removes the chosen slots below the node at `at`, and says whether the node is to stay.
    /// The first slot that no list holds becomes `replacement`, if that is still to be placed.
    fn rewrite(
        &mut self,
        at: &str,
        is_slot: &dyn Fn(&str) -> bool,
        replacement: &mut Option<Node>,
    ) -> bool {
        match self {
            Self::Id | Self::UnquotedId => true,
            Self::Object(members) => {
                rewrite_members(members, Some(at), is_slot, replacement);
                true
            }
            Self::List(items) if !is_slot(at) || items.iter().any(Self::has_objects) => {
                items.retain_mut(|item| item.rewrite(at, is_slot, &mut None));
                true
            }
            _ if is_slot(at) => replacement.take().map(|node| *self = node).is_some(),
            _ => true,
        }
    }

    fn has_objects(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::has_objects),
            node => matches!(node, Self::Object(_)),
        }
    }
}

fn rewrite_members(
    members: &mut Members,
    parent: Option<&str>,
    is_slot: &dyn Fn(&str) -> bool,
    replacement: &mut Option<Node>,
) {
    members.retain_mut(|(key, node)| node.rewrite(&path(parent, key), is_slot, replacement));
}

/// Puts `node` in place of the slots whose paths pass `is_slot`. It gives the node back if those
/// were inside a list of objects, or there were none.
pub(super) fn replace_slots(
    members: &mut Members,
    is_slot: &dyn Fn(&str) -> bool,
    mut node: Option<Node>,
) -> Option<Node> {
    rewrite_members(members, None, is_slot, &mut node);
    node
}

/// Whether an encoded shape may have the slots of one field under two different paths: if two of its
/// keys, at any depth, differ only in letter case, or it has both an object and a key with a dot.
pub(crate) fn has_twin_keys(shape: &[u8]) -> bool {
    // Each key, and `None` for each object.
    let keys = || {
        let mut input = Input(shape);
        std::iter::from_fn(move || {
            loop {
                match input.byte()? {
                    code::MEMBER => return Some(Some(input.bytes()?)),
                    code::RESPELT | code::VERBATIM => _ = input.bytes()?,
                    code::OBJECT => return Some(None),
                    _ => {}
                }
            }
        })
    };
    let (mut has_object, mut has_dot, mut are_folded) = (false, false, true);
    for key in keys() {
        let Some(key) = key else {
            has_object = true;
            continue;
        };
        has_dot |= key.contains(&b'.');
        are_folded &= !key.is_empty()
            && key
                .iter()
                .all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase());
    }
    if are_folded || has_object && has_dot {
        return has_object && has_dot;
    }
    let hashed = |key| {
        let name = match str::from_utf8(key).unwrap_or_default() {
            "" => UNNAMED,
            name => name,
        };
        (
            folded(name).fold(0_u64, |hash, letter| {
                hash.wrapping_mul(131).wrapping_add(letter.into())
            }),
            key,
        )
    };
    let mut hashes = Vec::from_iter(keys().flatten().map(hashed));
    hashes.sort_unstable();
    (hashes.windows(2)).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
}

/// Whether two encoded shapes, as merge patches, set the same keys and remove the same ones.
pub(crate) fn sets_the_same_keys(a: &[u8], b: &[u8]) -> bool {
    fn same(a: &Members, b: &Members) -> bool {
        let alike = |a: &Node, b: &Node| match (a, b) {
            (Node::Object(a), Node::Object(b)) => same(a, b),
            (Node::Object(_) | Node::Null, _) | (_, Node::Object(_) | Node::Null) => a == b,
            _ => true,
        };
        a.len() == b.len() && (a.iter().zip(b)).all(|(a, b)| a.0 == b.0 && alike(&a.1, &b.1))
    }
    a == b || decode(a).zip(decode(b)).is_some_and(|(a, b)| same(&a, &b))
}

/// Hands a document's values to the slots of its shape.
pub(crate) struct Slots<'a> {
    /// Each field's values that no slot has taken, the last first.
    left: HashMap<&'a str, Vec<&'a Value>, foldhash::fast::RandomState>,
    /// For each name in lower case, the least field that has it.
    by_folded: OnceCell<HashMap<String, &'a str>>,
}

impl<'a> Slots<'a> {
    pub fn of(document: &'a Document) -> Self {
        let mut left: HashMap<_, Vec<_>, _> = HashMap::default();
        for (name, value) in document.fields() {
            left.entry(name).or_default().push(value);
        }
        left.values_mut().for_each(|values| values.reverse());
        let by_folded = OnceCell::new();
        Self { left, by_folded }
    }

    /// The field of the slot at `path`, and its values that are left, the last first.
    pub fn take_from(&mut self, path: &str) -> Option<(&'a str, &mut Vec<&'a Value>)> {
        let exact = self.left.get_key_value(path).map(|(name, _)| *name);
        let field = exact.or_else(|| {
            let by_folded = self.by_folded.get_or_init(|| {
                let mut names = Vec::from_iter(self.left.keys().copied());
                names.sort_unstable_by(|a, b| b.cmp(a));
                HashMap::from_iter(names.into_iter().map(|name| (folded(name).collect(), name)))
            });
            by_folded.get(&String::from_iter(folded(path))).copied()
        })?;
        Some((field, self.left.get_mut(field)?))
    }
}
