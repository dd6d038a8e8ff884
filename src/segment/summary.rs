//! What a segment holds, in totals: the one section that opening reads.

use crate::codec::varint::{self, Input};
use crate::document::FieldKind;
use crate::limits;
use crate::scoring::ImpactScale;

/// A text, keyword or number field. Its place in the list is its number in this segment alone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub kind: FieldKind,
    pub tokens: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summary {
    pub documents: u32,
    pub fields: Vec<Field>,
    pub impact_scale: ImpactScale,
}

impl Summary {
    pub fn new(documents: u32, fields: Vec<Field>) -> Self {
        let tokens = fields.iter().map(|field| field.tokens).sum();
        let impact_scale = ImpactScale::for_segment(tokens, documents);
        Self {
            documents,
            fields,
            impact_scale,
        }
    }

    pub fn field_number(&self, name: &str) -> Option<u32> {
        self.fields
            .iter()
            .position(|field| field.name == name)
            .map(|at| at as u32)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = [self.impact_scale.alpha, self.impact_scale.beta]
            .map(f32::to_le_bytes)
            .concat();
        varint::put(&mut out, self.documents.into());
        for field in &self.fields {
            varint::put_bytes(&mut out, field.name.as_bytes());
            varint::put(&mut out, field.kind.code().into());
            varint::put(&mut out, field.tokens);
        }
        out
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Input(bytes);
        let mut positive = || {
            input
                .array()
                .map(f32::from_le_bytes)
                .filter(|x| x.is_normal() && *x > 0.0)
        };
        let impact_scale = ImpactScale {
            alpha: positive()?,
            beta: positive()?,
        };
        let documents = input
            .u32()
            .filter(|count| (1..=limits::SEGMENT_DOCUMENTS).contains(count))?;
        // No document has 2³² tokens, which keeps every sum of these within 64 bits.
        let mut tokens_left = u64::from(documents) << 32;
        let mut fields = Vec::new();
        while !input.is_empty() && fields.len() < limits::FIELDS {
            let (name, kind) = (input.str()?.to_owned(), FieldKind::from_code(input.u32()?)?);
            let tokens = input.u64()?;
            tokens_left = tokens_left.checked_sub(tokens)?;
            fields.push(Field { name, kind, tokens });
        }
        input.is_empty().then_some(Self {
            documents,
            fields,
            impact_scale,
        })
    }
}
