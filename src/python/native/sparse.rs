//! Hands sparse matrices to Python as plain bytes, so that the module needs no NumPy.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use zerocopy::{Immutable, IntoBytes};

/// A matrix's values, its `u32` columns and its `u64` row starts, for `lexmap._sparse` to wrap.
pub type Csr<'py> = (
    Bound<'py, PyByteArray>,
    Bound<'py, PyByteArray>,
    Bound<'py, PyByteArray>,
);

pub fn csr<'py, T: IntoBytes + Immutable>(
    py: Python<'py>,
    values: &[T],
    columns: &[u32],
    row_starts: &[u64],
) -> Csr<'py> {
    let array = |bytes| PyByteArray::new(py, bytes);
    (
        array(values.as_bytes()),
        array(columns.as_bytes()),
        array(row_starts.as_bytes()),
    )
}
