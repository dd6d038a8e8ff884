//! What a vector must be to go in its field, or to be searched for there.

use std::collections::{BTreeMap, HashSet};

use super::{Document, FieldKind, Value};
use crate::codec::vector::Metric;
use crate::error::{Error, Result};
use crate::limits;

impl FieldKind {
    /// A field of vectors that are compared by `metric`. Its first value fixes their dimension. A
    /// vector field that is not declared compares by cosine.
    pub fn vector(metric: Metric) -> Self {
        Self::Vector {
            metric: Some(metric),
            dimension: None,
        }
    }

    /// Whether the field holds vectors.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector { .. })
    }

    pub(crate) fn metric(self) -> Option<Metric> {
        match self {
            Self::Vector { metric, .. } => metric,
            _ => None,
        }
    }

    pub(crate) fn dimension(self) -> Option<usize> {
        match self {
            Self::Vector { dimension, .. } => dimension.map(usize::from),
            _ => None,
        }
    }

    /// The same with `metric`, if it is a vector's. A segment's fields have none, since nothing in its
    /// bytes depends on one.
    pub(crate) fn with_metric(self, metric: Option<Metric>) -> Self {
        match self {
            Self::Vector { dimension, .. } => Self::Vector { metric, dimension },
            kind => kind,
        }
    }
}

impl Document {
    /// Adds the field's one vector, which a [`Nearest`](crate::Nearest) search ranks by.
    #[must_use]
    pub fn vector(self, field: impl Into<String>, vector: impl Into<Vec<f32>>) -> Self {
        self.with(field, Value::Vector(vector.into()))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn has_vectors(&self) -> bool {
        self.fields().any(|(_, value)| value.as_vector().is_some())
    }

    pub(crate) fn without_vectors(mut self) -> Self {
        self.fields
            .retain(|field| field.value.as_vector().is_none());
        self
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        let found = self
            .fields
            .iter_mut()
            .find(|field| self.names[field.name.clone()] == *name);
        found.map(|field| &mut field.value)
    }

    /// Checks its vectors against an index that has `fields`.
    pub(crate) fn check_vectors(&self, fields: &BTreeMap<String, FieldKind>) -> Result<()> {
        let mut seen = None::<HashSet<&str>>;
        for (name, value) in self.fields() {
            let Some(vector) = value.as_vector() else {
                continue;
            };
            if !seen.get_or_insert_default().insert(name) {
                return Err(Error::invalid(format!(
                    "the field {name:?} has several vectors; give each a document of its own"
                )));
            }
            check_vector(
                name,
                fields.get(name).copied().unwrap_or(value.kind()),
                vector,
            )?;
        }
        Ok(())
    }
}

/// Checks a vector for a field of `kind`.
pub(crate) fn check_vector(field: &str, kind: FieldKind, vector: &[f32]) -> Result<()> {
    let count = vector.len();
    limits::check(count, limits::DIMENSION, "values in a vector")?;
    let fault = if let Some(dimension) = kind.dimension().filter(|&dimension| dimension != count) {
        format!("has {count} values, and the field's vectors have {dimension}")
    } else if count == 0 {
        "is empty".to_owned()
    } else if !vector
        .iter()
        .fold(true, |all, value| all & value.is_finite())
    {
        "has a value that is not finite as a 32-bit float".to_owned()
    } else if kind.metric().unwrap_or_default() == Metric::Cosine
        && vector.iter().all(|&value| value == 0.0)
    {
        "is all zeros, and so has no cosine".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("the vector for {field:?} {fault}")))
}
