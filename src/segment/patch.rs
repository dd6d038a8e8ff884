//! What has been done to one document's values since its segment was written.
//!
//! A patch is a list of *steps*, one for each update that still matters. A step names the fields that
//! it replaces, so filters learn a field's values from the patch alone. It also keeps the update's
//! shape, which is merged into the stored record only when that is read. No step holds text.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::records::ValueRef;
use crate::codec::varint::{self, Input};
use crate::document::{Date, Document, FieldKind, Value, shape};

/// Stands before a Boolean, where any other value has the code of its field's kind.
const BOOLEAN: u8 = 0xff;

/// Cheap to clone. Its bytes are well formed.
#[derive(Clone)]
pub(crate) struct Patch(Arc<[u8]>);

impl PartialEq for Patch {
    /// Most patches that are compared are clones of one.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

#[derive(Clone, Copy)]
struct Step<'a> {
    names: &'a [u8],
    shape: &'a [u8],
    values: &'a [u8],
}

/// One value of a step.
#[derive(Clone, Copy)]
pub(crate) struct NewValue<'a> {
    pub field: &'a str,
    /// A date is its number and a Boolean its keyword, as in the attributes.
    pub value: ValueRef<'a>,
    code: u8,
}

impl Patch {
    /// Whether a patch can replace the values of such a field.
    pub fn holds(kind: FieldKind) -> bool {
        use FieldKind::{Date, Keyword, Number, Stored};
        matches!(kind, Keyword | Number | Date | Stored)
    }

    /// One step, which gives the `replaced` fields the values of `changes`. Those are among them,
    /// and none is text.
    pub fn new<'a>(changes: &Document, replaced: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for name in replaced {
            varint::put_bytes(&mut names, name.as_bytes());
        }
        for (name, value) in changes.fields() {
            varint::put_bytes(&mut values, name.as_bytes());
            values.push(
                value
                    .as_bool()
                    .map_or(value.kind().code() as u8, |_| BOOLEAN),
            );
            let stored = match value {
                Value::Bytes(bytes) => ValueRef::Bytes(bytes),
                _ => ValueRef::Stored(value.as_str().unwrap_or_default()),
            };
            (ValueRef::attribute(value).unwrap_or(stored)).encode(&mut values);
        }
        Self::of([Step {
            names: &names,
            shape: changes.shape(),
            values: &values,
        }])
    }

    fn of<'a>(steps: impl IntoIterator<Item = Step<'a>>) -> Self {
        let mut bytes = Vec::new();
        for step in steps {
            for part in [step.names, step.shape, step.values] {
                varint::put_bytes(&mut bytes, part);
            }
        }
        Self(bytes.into())
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut input = Input(bytes);
        while !input.is_empty() {
            Step::decode(&mut input)?.verify()?;
        }
        Some(Self(bytes.into()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// This patch and then `later`. A flag that is set again and again keeps two steps: the last, and
    /// the first, which fixes its place if the record lacked it.
    pub(super) fn then(&self, later: &Self) -> Self {
        let steps = Vec::from_iter(self.steps().chain(later.steps()));
        let mut first_to_give = HashMap::new();
        for (index, step) in steps.iter().enumerate() {
            let given = HashSet::<&[u8]>::from_iter(step.values().map(|new| new.field.as_bytes()));
            for name in step.names() {
                if given.contains(name) {
                    first_to_give.entry(name).or_insert(index);
                } else {
                    first_to_give.remove(name);
                }
            }
        }
        let own = steps.len() - later.steps().count();
        let matters = |&(index, step): &(usize, &Step)| {
            index >= own
                || step
                    .names()
                    .any(|name| first_to_give.get(name) == Some(&index))
                || !steps[own..].iter().any(|next| next.supersedes(step))
        };
        Self::of(
            steps
                .iter()
                .enumerate()
                .filter(matters)
                .map(|(_, step)| *step),
        )
    }

    fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let mut input = Input(&self.0);
        std::iter::from_fn(move || Step::decode(&mut input))
    }

    /// The fields that it replaces, perhaps some twice.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        (self.steps().flat_map(Step::names)).filter_map(|name| str::from_utf8(name).ok())
    }

    pub fn replaces(&self, field: &str) -> bool {
        self.steps().any(|step| step.replaces(field))
    }

    pub fn has_twin_keys(&self) -> bool {
        self.steps().any(|step| shape::has_twin_keys(step.shape))
    }

    /// The values that no later step replaces, in the order that the document has them.
    pub fn values(&self) -> impl Iterator<Item = NewValue<'_>> {
        self.steps().zip(1..).flat_map(move |(step, next)| {
            let later = move || self.steps().skip(next);
            (step.values()).filter(move |new| !later().any(|step| step.replaces(new.field)))
        })
    }

    /// The stored `document` as it is now.
    pub fn apply(&self, document: Document) -> Document {
        self.steps()
            .fold(document, |document, step| step.apply(&document))
    }
}

impl<'a> Step<'a> {
    fn decode(input: &mut Input<'a>) -> Option<Self> {
        Some(Self {
            names: input.bytes()?,
            shape: input.bytes()?,
            values: input.bytes()?,
        })
    }

    fn verify(self) -> Option<()> {
        let (mut names, mut values) = (Input(self.names), Input(self.values));
        while !names.is_empty() {
            names.str()?;
        }
        while !values.is_empty() {
            let new = NewValue::decode(&mut values)?;
            new.to_value().filter(|_| self.replaces(new.field))?;
        }
        (self.shape.is_empty() || shape::decode(self.shape).is_some()).then_some(())
    }

    fn names(self) -> impl Iterator<Item = &'a [u8]> {
        let mut input = Input(self.names);
        std::iter::from_fn(move || input.bytes())
    }

    fn replaces(self, field: &str) -> bool {
        self.names().any(|name| name == field.as_bytes())
    }

    fn values(self) -> impl Iterator<Item = NewValue<'a>> {
        let mut input = Input(self.values);
        std::iter::from_fn(move || NewValue::decode(&mut input))
    }

    fn apply(self, document: &Document) -> Document {
        let mut changes = Document::new("");
        for (new, value) in self.values().filter_map(|new| Some((new, new.to_value()?))) {
            changes.push(new.field, value);
        }
        changes.set_shape(self.shape.to_vec());
        let names = self.names().filter_map(|name| str::from_utf8(name).ok());
        (document.patched(&changes, document.distinct_names().chain(names))).document
    }

    /// Whether no value of the `earlier` step shows once this one has been taken.
    fn supersedes(self, earlier: &Step) -> bool {
        (earlier.names()).all(|name| self.names().any(|own| own == name))
            && shape::sets_the_same_keys(self.shape, earlier.shape)
    }
}

impl<'a> NewValue<'a> {
    fn decode(input: &mut Input<'a>) -> Option<Self> {
        Some(Self {
            field: input.str()?,
            code: input.byte()?,
            value: ValueRef::decode(input)?,
        })
    }

    pub fn kind(self) -> FieldKind {
        FieldKind::from_code(self.code.into()).unwrap_or(FieldKind::Keyword)
    }

    /// `None` if the value does not fit its code.
    fn to_value(self) -> Option<Value> {
        let fits = match (FieldKind::from_code(self.code.into()), self.value) {
            (None, ValueRef::Keyword(truth)) if self.code == BOOLEAN => {
                return truth.parse().ok().map(Value::Bool);
            }
            (Some(FieldKind::Date), ValueRef::Number(micros)) => {
                return micros.as_i64().map(Date::from_micros).map(Value::Date);
            }
            (Some(FieldKind::Number), ValueRef::Number(number)) => number.as_f64().is_finite(),
            (Some(FieldKind::Keyword), ValueRef::Keyword(_))
            | (Some(FieldKind::Stored), ValueRef::Stored(_) | ValueRef::Bytes(_)) => true,
            _ => false,
        };
        fits.then(|| self.value.to_value())
    }
}
