"""Turns tables and the values of other libraries into what the native module can write as JSON.

No library is imported here unless the caller's data is already of its types.
"""

import dataclasses
import datetime
import decimal
import enum
import numbers
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from typing import Any

from .errors import InputError

# Rows that become Python objects at a time.
_SLICE = 1024


def _is_from(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def plain(value: Any) -> tuple[object, bool]:
    """A simpler value for one that JSON has no type for, and whether it is a date."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NaT or value is pandas.NA):
        return None, False
    if isinstance(value, datetime.date):
        return value.isoformat(), True
    return _simpler(value), False


def _simpler(value: Any) -> object:
    if _is_from(value, "numpy", "datetime64"):
        # In nanoseconds it would give an integer.
        return value.astype("datetime64[us]").item()
    if _is_from(value, "numpy", "generic"):
        return value.item()
    if _is_from(value, "numpy", "ndarray"):
        return list(value) if value.ndim else value[()]
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, decimal.Decimal | numbers.Real):
        return float(value)
    if isinstance(value, bytes | bytearray):
        return {"bytes": list(value)}
    if isinstance(value, uuid.UUID | os.PathLike | datetime.time):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be stored")


def _pandas_rows(frame: Any) -> Iterator[dict[str, object]]:
    has_named_index = any(name is not None and name not in frame.columns for name in frame.index.names)
    for start in range(0, len(frame), _SLICE):
        rows = frame.iloc[start : start + _SLICE]
        yield from (rows.reset_index() if has_named_index else rows).to_dict("records")


def _arrow_rows(table: object) -> Iterator[dict[str, object]]:
    import pyarrow

    for batch in pyarrow.RecordBatchReader.from_stream(table):
        for start in range(0, len(batch), _SLICE):
            yield from batch.slice(start, _SLICE).to_pylist()


def rows(records: Any) -> tuple[Iterable[object], int | None]:
    """The records one at a time, and their number if that is known."""
    if isinstance(records, str | Mapping) or dataclasses.is_dataclass(records):
        return [records], 1
    if isinstance(records, bytes) or not (
        isinstance(records, Iterable) or hasattr(records, "__arrow_c_stream__")
    ):
        raise InputError(f"records must be dicts, strings or a table, not {type(records).__name__}")
    total = len(records) if isinstance(records, Sized) else None
    if _is_from(records, "pandas", "DataFrame"):
        return _pandas_rows(records), total
    if _is_from(records, "polars", "DataFrame"):
        return records.iter_rows(named=True), total
    if _is_from(records, "pyarrow", "Array") or _is_from(records, "pyarrow", "ChunkedArray"):
        return (value.as_py() for value in records), total
    is_column = _is_from(records, "pandas", "Series") or _is_from(records, "polars", "Series")
    if hasattr(records, "__arrow_c_stream__") and not is_column:
        return _arrow_rows(records), total
    return records, total


def id_text(id: object) -> str:
    """An integer is read as its text, as it is in a record."""
    if isinstance(id, str):
        return id
    if isinstance(id, numbers.Integral | uuid.UUID):
        return str(id)
    raise InputError(f"an id must be a string or an integer, not {type(id).__name__}")


def id_texts(ids: Any) -> list[str]:
    """A lone string is one id, and not one for each of its characters."""
    return [id_text(id) for id in ([ids] if isinstance(ids, str | numbers.Integral | uuid.UUID) else ids)]
