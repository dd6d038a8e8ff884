//! The three records kept for a document: its layout, its attributes, and its stored form.

use crate::codec::varint::{self, Input};
use crate::document::{Date, Document, Number, Value};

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

/// The first byte of a value. Those from `DATE` on occur only in stored documents.
mod code {
    pub const TEXT: u8 = 0;
    pub const KEYWORD: u8 = 1;
    pub const STORED: u8 = 2;
    pub const BYTES: u8 = 3;
    pub const SIGNED: u8 = 4;
    pub const UNSIGNED: u8 = 5;
    pub const FLOAT: u8 = 6;
    pub const DATE: u8 = 7;
    pub const FALSE: u8 = 8;
    pub const TRUE: u8 = 9;
    pub const TEXT_KEYWORD: u8 = 10;
    /// Follows an empty name, which no field has.
    pub const SHAPE: u8 = 11;
    /// In a segment it has no floats, which are in a section of their own.
    pub const VECTOR: u8 = 12;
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

impl<'a> ValueRef<'a> {
    /// The keyword or number that filters see: a Boolean is a keyword, and a date its microseconds.
    pub fn attribute(value: &'a Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(Self::Number(*number)),
            Value::Date(date) => Some(Self::Number(date.as_micros().into())),
            _ => value.filtered_keyword().map(Self::Keyword),
        }
    }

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
            Self::Text(text) => (code::TEXT, text.as_bytes()),
            Self::Keyword(text) => (code::KEYWORD, text.as_bytes()),
            Self::Stored(text) => (code::STORED, text.as_bytes()),
            Self::Bytes(bytes) => (code::BYTES, bytes),
            Self::Number(number) => {
                let (code, bits) = match (number.as_i64(), number.as_u64()) {
                    (Some(signed), _) => (code::SIGNED, signed as u64),
                    (_, Some(unsigned)) => (code::UNSIGNED, unsigned),
                    _ => (code::FLOAT, number.as_f64().to_bits()),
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
            code::TEXT => Self::Text(input.str()?),
            code::KEYWORD => Self::Keyword(input.str()?),
            code::STORED => Self::Stored(input.str()?),
            code::BYTES => Self::Bytes(input.bytes()?),
            code::SIGNED => Self::Number(i64::from_le_bytes(input.array()?).into()),
            code::UNSIGNED => Self::Number(u64::from_le_bytes(input.array()?).into()),
            code::FLOAT => Self::Number(f64::from_le_bytes(input.array()?).into()),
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

/// Appends every stored field by name, so that the record means the same in any index. A vector
/// leaves only its place.
pub(crate) fn encode_stored(document: &Document, out: &mut Vec<u8>) {
    encode_fields(document, false, out);
}

/// As [`encode_stored`], with the vectors' floats too.
pub(crate) fn encode_whole(document: &Document, out: &mut Vec<u8>) {
    encode_fields(document, true, out);
}

fn encode_fields(document: &Document, has_floats: bool, out: &mut Vec<u8>) {
    for (name, value) in document.fields() {
        if !matches!(value, Value::UnstoredText(_)) {
            varint::put_bytes(out, name.as_bytes());
            encode_stored_value(value, has_floats, out);
        }
    }
    if !document.shape().is_empty() {
        out.extend([0, code::SHAPE]);
        varint::put_bytes(out, document.shape());
    }
}

fn encode_stored_value(value: &Value, has_floats: bool, out: &mut Vec<u8>) {
    match value {
        Value::Text(text) | Value::UnstoredText(text) => ValueRef::Text(text).encode(out),
        Value::Keyword(text) => ValueRef::Keyword(text).encode(out),
        Value::Number(number) => ValueRef::Number(*number).encode(out),
        Value::Stored(text) => ValueRef::Stored(text).encode(out),
        Value::Bytes(bytes) => ValueRef::Bytes(bytes).encode(out),
        Value::Date(date) => {
            out.push(code::DATE);
            out.extend_from_slice(&date.as_micros().to_le_bytes());
        }
        Value::Vector(vector) => {
            out.push(code::VECTOR);
            let floats = vector
                .iter()
                .filter(|_| has_floats)
                .flat_map(|float| float.to_le_bytes());
            varint::put_bytes(out, &Vec::from_iter(floats));
        }
        Value::Bool(false) => out.push(code::FALSE),
        Value::Bool(true) => out.push(code::TRUE),
        Value::TextKeyword(text) => {
            out.push(code::TEXT_KEYWORD);
            varint::put_bytes(out, text.as_bytes());
        }
    }
}

pub(crate) fn decode_stored(id: &str, bytes: &[u8]) -> Option<Document> {
    let mut document = Document::new(id);
    let mut input = Input(bytes);
    while !input.is_empty() {
        let name = input.str()?;
        if name.is_empty() && input.0.first() == Some(&code::SHAPE) {
            input.byte()?;
            document.set_shape(input.bytes()?.to_vec());
        } else {
            document.push(name, decode_stored_value(&mut input)?);
        }
    }
    Some(document)
}

/// Visits the strings of one field in a stored record, without checking that they are UTF-8.
pub(crate) fn for_each_stored_string(
    bytes: &[u8],
    field: &str,
    mut visit: impl FnMut(&[u8]),
) -> Option<()> {
    let mut input = Input(bytes);
    while !input.is_empty() {
        let is_wanted = input.bytes()? == field.as_bytes();
        match *input.0.first()? {
            code::SHAPE => break,
            code::TEXT | code::KEYWORD | code::STORED | code::TEXT_KEYWORD => {
                input.byte()?;
                let string = input.bytes()?;
                if is_wanted {
                    visit(string);
                }
            }
            _ => drop(decode_stored_value(&mut input)?),
        }
    }
    Some(())
}

fn decode_stored_value(input: &mut Input) -> Option<Value> {
    if *input.0.first()? < code::DATE {
        return ValueRef::decode(input).map(ValueRef::to_value);
    }
    Some(match input.byte()? {
        code::DATE => Value::Date(Date::from_micros(i64::from_le_bytes(input.array()?))),
        code::VECTOR => Value::Vector(
            input
                .bytes()?
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect(),
        ),
        code::FALSE => Value::Bool(false),
        code::TRUE => Value::Bool(true),
        code::TEXT_KEYWORD => Value::TextKeyword(input.str()?.into()),
        _ => return None,
    })
}

/// A keyword's key in the keyword dictionary. No UTF-8 text holds the byte between the two.
pub(crate) fn keyword_key(field: &str, value: &str) -> Vec<u8> {
    [field.as_bytes(), &[0xff], value.as_bytes()].concat()
}
