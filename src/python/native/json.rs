//! Writes Python values as JSON, which is how the library takes records and requests.

use std::collections::{HashSet, VecDeque};
use std::io::Write;
use std::ops::Range;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::error::{Failure, Result};
use crate::vector::floats;

/// The library's limit. Here it also ends a value that contains itself.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct JsonWriter {
    pub out: Vec<u8>,
    /// The string values of records, which are left empty in `out`, and so need no escapes.
    pub text: String,
    /// Each one's part of `text`.
    pub strings: VecDeque<Range<usize>>,
    is_record: bool,
    /// The keys that lead to the value under way, joined by dots as a field's name is.
    path: String,
    /// The fields in which a `date` or a `datetime` has been seen.
    pub date_fields: Vec<String>,
    /// Those in which a float has.
    pub float_fields: HashSet<String>,
    /// The fields whose arrays go to `vectors`, and leave a null in the JSON.
    pub vector_fields: Vec<String>,
    /// Each with the offset of its null, and its field.
    pub vectors: VecDeque<(usize, String, Vec<f32>)>,
}

/// A request's keys. None is a key that is not given. A missing cell of a table, or missing grants,
/// must not pass for that.
pub fn keys_to_json(keys: &Bound<PyDict>) -> Result<Vec<u8>> {
    for name in ["filter", "filter_any", "query"] {
        let is_missing = |value: Bound<PyAny>| {
            let is_null = !value.is_instance_of::<PyDict>()
                && !value.is_instance_of::<PyList>()
                && !value.is_instance_of::<PyString>()
                && to_json(&value).is_ok_and(|json| json == b"null");
            is_null && (name == "filter_any" || !value.is_none())
        };
        if keys.get_item(name)?.is_some_and(is_missing) {
            return Err(Failure::invalid(format!(
                "`{name}` has no value; give it one, or leave it out"
            )));
        }
    }
    to_json(keys)
}

pub fn to_json(value: &Bound<PyAny>) -> Result<Vec<u8>> {
    let mut writer = JsonWriter::default();
    writer.value(value, 0)?;
    Ok(writer.out)
}

impl JsonWriter {
    /// Writes a record. A plain string is one whose only field is `text`.
    pub fn record(&mut self, record: &Bound<PyAny>) -> Result<()> {
        self.path.clear();
        self.is_record = true;
        let start = self.out.len();
        if let Ok(text) = record.cast::<PyString>() {
            self.out.extend(b"{\"text\":");
            self.string(text.to_str()?)?;
            self.out.push(b'}');
            return Ok(());
        }
        self.value(record, 0)?;
        if self.out.get(start) != Some(&b'{') {
            let kind = record.get_type().name()?;
            return Err(Failure::invalid(format!(
                "a record must be a dict or a string, not {kind}"
            )));
        }
        Ok(())
    }

    fn value(&mut self, value: &Bound<PyAny>, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Failure::invalid(format!(
                "a value is nested over {MAX_DEPTH} levels deep"
            )));
        }
        if self.vector_fields.contains(&self.path)
            && let Some(vector) = floats(value).filter(|vector| !vector.is_empty())
        {
            self.vectors
                .push_back((self.out.len(), self.path.clone(), vector));
            self.literal("null")
        } else if let Ok(text) = value.cast::<PyString>() {
            self.string(text.to_str()?)
        } else if let Ok(dict) = value.cast::<PyDict>() {
            self.object(dict, depth)
        } else if value.is_none() {
            self.literal("null")
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.literal(flag.is_true())
        } else if let Ok(integer) = value.cast_exact::<PyInt>() {
            match integer.extract::<i64>() {
                Ok(small) => self.literal(small),
                Err(_) => self.literal(integer.repr()?),
            }
        } else if let Ok(float) = value.cast::<PyFloat>() {
            self.float(float.value())
        } else if value.is_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
            self.list(value, depth)
        } else {
            self.other(value, depth)
        }
    }

    fn literal(&mut self, literal: impl std::fmt::Display) -> Result<()> {
        Ok(write!(self.out, "{literal}").map_err(PyErr::from)?)
    }

    fn string(&mut self, text: &str) -> Result<()> {
        if !self.is_record {
            return Ok(serde_json::to_writer(&mut self.out, text)?);
        }
        (self.strings).push_back(self.text.len()..self.text.len() + text.len());
        self.text.push_str(text);
        self.out.extend(b"\"\"");
        Ok(())
    }

    /// NaN is how tables mark a missing value, and is written as null.
    fn float(&mut self, float: f64) -> Result<()> {
        if float.is_infinite() {
            let message = format!("{:?} is infinite; give a finite number or None", self.path);
            return Err(Failure::invalid(message));
        }
        if !float.is_nan() && !self.float_fields.contains(&self.path) {
            self.float_fields.insert(self.path.clone());
        }
        Ok(serde_json::to_writer(&mut self.out, &float)?)
    }

    fn list(&mut self, items: &Bound<PyAny>, depth: usize) -> Result<()> {
        self.out.push(b'[');
        for (index, item) in items.try_iter()?.enumerate() {
            self.out.extend((index > 0).then_some(b','));
            self.value(&item?, depth + 1)?;
        }
        self.out.push(b']');
        Ok(())
    }

    fn object(&mut self, dict: &Bound<PyDict>, depth: usize) -> Result<()> {
        let parent = self.path.len();
        self.out.push(b'{');
        // A copy, since Python code runs in between and could change the dict.
        for (index, (key, value)) in dict.copy()?.iter().enumerate() {
            let key = key.str()?;
            let key = key.to_str()?;
            self.out.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut self.out, key)?;
            self.out.push(b':');
            self.path.extend((parent > 0).then_some('.'));
            self.path.push_str(key);
            self.value(&value, depth + 1)?;
            self.path.truncate(parent);
        }
        self.out.push(b'}');
        Ok(())
    }

    /// Python knows the types of NumPy, pandas and its own library.
    fn other(&mut self, value: &Bound<PyAny>, depth: usize) -> Result<()> {
        static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = value.py();
        let converted = PLAIN
            .import(py, "lexmap._records", "plain")?
            .call1((value,));
        let converted = converted.map_err(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return error.into();
            }
            let place = if self.path.is_empty() {
                String::new()
            } else {
                format!("in {:?}, ", self.path)
            };
            Failure::invalid(format!("{place}{}", error.value(py)))
        })?;
        let (plain, is_date): (Bound<PyAny>, bool) = converted.extract()?;
        // A decimal that no float can stand for.
        if plain.is(value) {
            return self.literal(value.str()?);
        }
        if is_date && !self.date_fields.contains(&self.path) {
            self.date_fields.push(self.path.clone());
        }
        self.value(&plain, depth + 1)
    }
}
