//! The three records kept for a document: its layout, its attributes, and its stored form.

use crate::codec::varint::{self, Input};
use crate::document::{Document, Number, Value};

/// One text value's place among a document's positions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    /// The field's number in the segment.
    pub field: u32,
    pub start: u32,
    pub len: u32,
}

/// Positions left unused after each value, so that no exact phrase spans two.
pub(crate) const VALUE_GAP: u32 = 1;

/// Appends the field and the length of each text value that has a token. The commonest layout, one
/// value of field 0, takes no bytes.
pub(crate) fn encode_layout(extents: &[Extent], out: &mut Vec<u8>) {
    if !matches!(extents, [Extent { field: 0, .. }]) {
        for extent in extents {
            varint::put(out, extent.field.into());
            varint::put(out, extent.len.into());
        }
    }
}

/// Replaces `extents` by the layout of a document of `length` tokens, in a segment of `fields`.
pub(super) fn decode_layout(
    bytes: &[u8],
    length: u32,
    fields: usize,
    extents: &mut Vec<Extent>,
) -> Option<()> {
    extents.clear();
    if bytes.is_empty() && length > 0 {
        extents.push(Extent {
            field: 0,
            start: 0,
            len: length,
        });
    }
    let (mut input, mut start) = (Input(bytes), 0_u32);
    while !input.is_empty() {
        let (field, len) = (input.u32()?, input.u32()?);
        extents.push(Extent { field, start, len });
        start = start.checked_add(len)?.checked_add(VALUE_GAP)?;
    }
    let known = extents
        .iter()
        .all(|extent| (extent.field as usize) < fields);
    (known && extents.iter().map(|extent| extent.len).sum::<u32>() == length).then_some(())
}

/// A value that borrows from its record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueRef<'a> {
    Text(&'a str),
    Keyword(&'a str),
    Number(Number),
    Stored(&'a str),
    Bytes(&'a [u8]),
}

impl<'a> From<&'a Value> for ValueRef<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Text(text) => Self::Text(text),
            Value::Keyword(text) => Self::Keyword(text),
            Value::Number(number) => Self::Number(*number),
            Value::Stored(text) => Self::Stored(text),
            Value::Bytes(bytes) => Self::Bytes(bytes),
        }
    }
}

impl<'a> ValueRef<'a> {
    pub fn to_value(self) -> Value {
        match self {
            Self::Text(text) => Value::Text(text.into()),
            Self::Keyword(text) => Value::Keyword(text.into()),
            Self::Number(number) => Value::Number(number),
            Self::Stored(text) => Value::Stored(text.into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into()),
        }
    }

    pub(super) fn encode(self, out: &mut Vec<u8>) {
        let (code, bytes) = match self {
            Self::Text(text) => (0, text.as_bytes()),
            Self::Keyword(text) => (1, text.as_bytes()),
            Self::Stored(text) => (2, text.as_bytes()),
            Self::Bytes(bytes) => (3, bytes),
            Self::Number(number) => {
                let (code, bits) = match (number.as_i64(), number.as_u64()) {
                    (Some(signed), _) => (4, signed as u64),
                    (_, Some(unsigned)) => (5, unsigned),
                    _ => (6, number.as_f64().to_bits()),
                };
                out.push(code);
                return out.extend_from_slice(&bits.to_le_bytes());
            }
        };
        out.push(code);
        varint::put_bytes(out, bytes);
    }

    pub(super) fn decode(input: &mut Input<'a>) -> Option<Self> {
        Some(match input.byte()? {
            0 => Self::Text(input.str()?),
            1 => Self::Keyword(input.str()?),
            2 => Self::Stored(input.str()?),
            3 => Self::Bytes(input.bytes()?),
            4 => Self::Number(i64::from_le_bytes(input.array()?).into()),
            5 => Self::Number(u64::from_le_bytes(input.array()?).into()),
            6 => Self::Number(f64::from_le_bytes(input.array()?).into()),
            _ => return None,
        })
    }
}

/// Appends one keyword or number to a document's attributes.
pub(crate) fn encode_attribute(field: u32, value: ValueRef, out: &mut Vec<u8>) {
    varint::put(out, field.into());
    value.encode(out);
}

pub(super) fn decode_attribute<'a>(input: &mut Input<'a>) -> Option<(u32, ValueRef<'a>)> {
    Some((input.u32()?, ValueRef::decode(input)?))
}

/// Appends every field by name, so that the record means the same in any index.
pub(crate) fn encode_stored(document: &Document, out: &mut Vec<u8>) {
    for (name, value) in document.fields() {
        varint::put_bytes(out, name.as_bytes());
        ValueRef::from(value).encode(out);
    }
}

pub(crate) fn decode_stored(id: &str, bytes: &[u8]) -> Option<Document> {
    let (mut document, mut input) = (Document::new(id), Input(bytes));
    while !input.is_empty() {
        document = document.with(input.str()?, ValueRef::decode(&mut input)?.to_value());
    }
    Some(document)
}

/// A keyword's key in the keyword dictionary. No UTF-8 text holds the byte between the two.
pub(crate) fn keyword_key(field: &str, value: &str) -> Vec<u8> {
    [field.as_bytes(), &[0xff], value.as_bytes()].concat()
}
