//! Python's arrays and lists as vectors.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

/// `None` unless it is a flat sequence of numbers. An array of floats is copied with no object for each.
pub fn floats(value: &Bound<PyAny>) -> Option<Vec<f32>> {
    if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() {
        return None;
    }
    let narrowed = || {
        Some(
            array::<f64>(value)?
                .into_iter()
                .map(|float| float as f32)
                .collect(),
        )
    };
    array(value)
        .or_else(narrowed)
        .or_else(|| value.extract().ok())
}

fn array<T: Element>(value: &Bound<PyAny>) -> Option<Vec<T>> {
    let buffer = PyBuffer::<T>::get(value).ok()?;
    let is_native = !matches!(buffer.format().to_bytes(), [b'>' | b'!', ..]);
    (is_native && buffer.dimensions() == 1).then(|| buffer.to_vec(value.py()).ok())?
}
