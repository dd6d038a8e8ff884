"""Wraps the native module's sparse matrices for SciPy."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def csr_arrays(buffers: tuple[bytearray, bytearray, bytearray], dtype: DTypeLike) -> Arrays:
    """The `(data, indices, indptr)` of a CSR matrix, with indices of 32 bits where they fit."""
    values, columns, row_starts = buffers
    indptr = np.frombuffer(row_starts, np.int64)
    index_type = np.int32 if indptr[-1] <= np.iinfo(np.int32).max else np.int64
    indices = np.frombuffer(columns, np.int32).astype(index_type, copy=False)
    return np.frombuffer(values, dtype), indices, indptr.astype(index_type)
