//! The shape of the record that a document was made from: its nesting, lists, nulls and types.
//!
//! A shape is the record's tree with a slot in place of each value that the document holds, so no
//! text is stored twice. A slot belongs to the field that its path names, with a dot between keys,
//! and the slots of a field take its values in order. A document whose record was one flat object,
//! with `id` first, needs no shape.

use crate::codec::varint::{self, Input};

/// The levels of objects and lists in a record.
pub(crate) const MAX_DEPTH: usize = 64;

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
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        name.trim().chars().flat_map(char::to_lowercase)
    }
    folded(a).eq(folded(b))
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
        None if key.is_empty() => "column".to_owned(),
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

    /// Whether the node is the id, or an object around it.
    pub fn holds_id(&self) -> bool {
        match self {
            Self::Id | Self::UnquotedId => true,
            Self::Object(members) => members.iter().any(|(_, node)| node.holds_id()),
            _ => false,
        }
    }

    /// Removes the slots of `field` below the node at `at`, and says whether the node is to stay.
    /// The first slot that no list holds becomes `replacement`, if that is still to be placed.
    fn rewrite(&mut self, at: &str, field: &str, replacement: &mut Option<Node>) -> bool {
        match self {
            Self::Id | Self::UnquotedId => true,
            Self::Object(members) => {
                rewrite_members(members, Some(at), field, replacement);
                true
            }
            Self::List(items) if !same_name(at, field) || items.iter().any(Self::has_objects) => {
                items.retain_mut(|item| item.rewrite(at, field, &mut None));
                true
            }
            _ if same_name(at, field) => replacement.take().map(|node| *self = node).is_some(),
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
    field: &str,
    replacement: &mut Option<Node>,
) {
    members.retain_mut(|(key, node)| node.rewrite(&path(parent, key), field, replacement));
}

/// Puts `node` in place of the slots of `field`. Where those were inside a list of objects, or
/// there were none, it becomes a new member at the top.
pub(super) fn replace_field(members: &mut Members, field: &str, node: Option<Node>) {
    let mut unplaced = node;
    rewrite_members(members, None, field, &mut unplaced);
    members.extend(unplaced.map(|node| (field.to_owned(), node)));
}

/// Applies `changes` as a JSON merge patch (RFC 7396): objects are merged, a null removes its
/// member, and anything else replaces it. `replaced` gets the path of each member that the patch
/// removes or replaces.
pub(super) fn merge_patch(
    members: &mut Members,
    changes: Members,
    parent: Option<&str>,
    replaced: &mut Vec<String>,
) {
    for (key, change) in changes {
        let at = path(parent, &key);
        let position = members.iter().position(|(own, _)| same_name(own, &key));
        let position = position.unwrap_or_else(|| {
            members.push((key, Node::Null));
            members.len() - 1
        });
        match (&mut members[position].1, change) {
            (Node::Object(own), Node::Object(changes)) => {
                merge_patch(own, changes, Some(&at), replaced);
                continue;
            }
            (own, _) if own.holds_id() => {}
            (own, Node::Object(changes)) => {
                let mut fresh = Vec::new();
                merge_patch(&mut fresh, changes, Some(&at), replaced);
                // A new object replaces nothing, whatever fields have dotted names under its own.
                if std::mem::replace(own, Node::Object(fresh)) == Node::Null {
                    continue;
                }
            }
            (_, Node::Null) => _ = members.remove(position),
            (own, change) => *own = change,
        }
        replaced.push(at);
    }
}
