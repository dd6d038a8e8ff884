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
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import accumulate, zip_longest
from typing import Any

from .errors import InputError

# Rows that become Python objects at a time.
_SLICE = 1024
# The most that Arrow's decimals have.
_DECIMAL_DIGITS = 76
# A dict is named first, since to test for an abstract class takes several times as long.
_MAPPING = (dict, Mapping)
_ONE_RECORD = (str, dict, Mapping)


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
    if _is_from(value, "numpy", "timedelta64"):
        return value / type(value)(1, "s")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if _is_from(value, "numpy", "generic"):
        return value.item()
    if _is_from(value, "numpy", "ndarray"):
        return list(value) if value.ndim else value[()]
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, decimal.Decimal) and value.is_finite():
        return _exact(value)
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
    if _is_from(value, "pyarrow", "MonthDayNano"):
        if value.months:
            raise InputError("an interval of months has no length in seconds; give it in days")
        return value.days * 86_400 + value.nanoseconds / 1e9
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be stored")


def _exact(value: decimal.Decimal) -> object:
    """An integer or a float with the same digits, or else itself, which is written digit by digit."""
    is_whole = value == value.to_integral_value() and value.adjusted() < _DECIMAL_DIGITS
    if is_whole and (abs(value) > 2**53 or value.same_quantum(1)):
        return int(value)
    return float(value) if decimal.Decimal(repr(float(value))) == value else value


def _is_gapped_integers(column: Any) -> bool:
    """pandas makes floats of a column of integers that has a gap."""
    if column.dtype.kind != "f" or not column.hasnans:
        return False
    values = column.dropna()
    return bool(((values == values.round()) & (values.abs() <= 2**53)).all())


def _pandas_rows(frame: Any) -> Iterator[dict[str, object]]:
    levels = [(n, name) for n, name in enumerate(frame.index.names) if name not in (None, *frame.columns)]
    columns = [(name, frame.index.get_level_values(n).to_series()) for n, name in levels] + [*frame.items()]
    names = [name for name, _ in columns]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"the table has several columns or index levels named {repeated[0]!r}")
    values = [column.astype("Int64") if _is_gapped_integers(column) else column for _, column in columns]
    for start in range(0, len(frame), _SLICE):
        for row in zip(*(column.iloc[start : start + _SLICE].tolist() for column in values), strict=True):
            yield dict(zip(names, row, strict=True))


def _series_rows(series: Any) -> Iterator[object]:
    """Its values, each with what a named index says of it."""
    labels = _pandas_rows(series.to_frame().iloc[:, :0])
    for value, label in zip_longest(series, labels):
        record = {"text": value} if isinstance(value, str) else value
        yield {**label, **record} if label and isinstance(record, Mapping) else value


def _in_microseconds(kind: Any) -> Any:
    """An Arrow type without nanoseconds, which Python's times cannot hold."""
    import pyarrow as pa

    if getattr(kind, "unit", None) == "ns":
        if pa.types.is_timestamp(kind):
            return pa.timestamp("us", kind.tz)
        return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_in_microseconds(field.type)) for field in kind)
    if hasattr(kind, "value_field") and (inner := _in_microseconds(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    return kind


def _arrow_values(column: Any) -> list[Any]:
    """A list of floats becomes a view of its bytes, so that a vector needs no object for each value."""
    code = {"float": "f", "double": "d"}.get(str(getattr(column.type, "value_type", "")))
    if not code or not hasattr(column, "value_lengths") or not (flat := column.flatten()) or flat.null_count:
        return list(column.to_pylist())
    floats: Any = memoryview(flat.buffers()[1]).cast("B")
    floats = floats[: (flat.offset + len(flat)) * flat.type.byte_width].cast(code)
    lengths = column.value_lengths().to_pylist()
    starts = accumulate((length or 0 for length in lengths), initial=flat.offset)
    return [
        None if length is None else floats[at : at + length]
        for length, at in zip(lengths, starts, strict=False)
    ]


def _arrow_rows(table: object) -> Iterator[dict[str, object]]:
    import pyarrow

    batches = pyarrow.RecordBatchReader.from_stream(table)
    schema = pyarrow.schema(_in_microseconds(pyarrow.struct(batches.schema)))
    if repeated := [name for name, times in Counter(schema.names).items() if times > 1]:
        raise InputError(f"the table has several columns named {repeated[0]!r}")
    for batch in batches:
        batch = batch if batch.schema == schema else batch.cast(schema, safe=False)
        for start in range(0, len(batch), _SLICE):
            columns = map(_arrow_values, batch.slice(start, _SLICE).columns)
            yield from (dict(zip(schema.names, row, strict=True)) for row in zip(*columns, strict=True))


def _is_columns(record: Mapping[Any, Any]) -> bool:
    """Whether each value is a list, or a dict by row number, and all have the same several rows."""

    def length(value: Any) -> int:
        if isinstance(value, Mapping):
            return len(value) if all(isinstance(key, int) for key in value) else 0
        is_one = isinstance(value, str | bytes | bytearray | Set) or getattr(value, "ndim", 1) == 0
        return len(value) if isinstance(value, Sized) and not is_one else 0

    if str in map(type, record.values()):
        return False
    lengths = set(map(length, record.values()))
    return len(lengths) == 1 and min(lengths) > 1


def rows(records: Any) -> tuple[Iterable[object], int | None]:
    """The records one at a time, and their number if that is known."""
    if isinstance(records, list):
        return records, len(records)
    if isinstance(records, _MAPPING) and _is_columns(records):
        raise InputError(
            "this dict looks like a table's columns; give pandas.DataFrame(it) for a document from "
            "each row, or [it] for one document"
        )
    if isinstance(records, _ONE_RECORD) or dataclasses.is_dataclass(records):
        return [records], 1
    if _is_from(records, "pandas", "DataFrame"):
        return _pandas_rows(records), len(records)
    if _is_from(records, "pandas", "Series"):
        return _series_rows(records), len(records)
    if _is_from(records, "polars", "DataFrame"):
        return records.iter_rows(named=True), len(records)
    if _is_from(records, "pyarrow", "Array") or _is_from(records, "pyarrow", "ChunkedArray"):
        values = records.cast(_in_microseconds(records.type), safe=False)
        return (value.as_py() for value in values), len(records)
    if hasattr(records, "__arrow_c_stream__") and not _is_from(records, "polars", "Series"):
        # The length of a query's result, such as DuckDB's, would run the query once more.
        return _arrow_rows(records), len(records) if _is_from(records, "pyarrow", "Table") else None
    if isinstance(records, bytes) or not isinstance(records, Iterable):
        raise InputError(f"records must be dicts, strings or a table, not {type(records).__name__}")
    return records, len(records) if isinstance(records, Sized) else None


def texts_of(texts: Any) -> list[str]:
    found = listed(texts, "texts")
    for row, text in enumerate(found):
        if not isinstance(text, str):
            raise InputError(f"row {row}: a text must be a string, not {type(text).__name__}")
    return found


def id_text(id: object) -> str:
    """An integer is read as its text, as it is in a record."""
    if isinstance(id, str):
        return id
    if isinstance(id, numbers.Integral | uuid.UUID) and not isinstance(id, bool):
        return str(id)
    raise InputError(f"an id must be a string or an integer, not {type(id).__name__}")


def id_texts(ids: Any) -> list[str]:
    return [id_text(id) for id in listed(ids, "ids")]


def listed(items: Any, name: str) -> list[Any]:
    """A lone value is one item. Bytes, a dict or a table would give other items than are meant."""
    if isinstance(items, bytes | bytearray | memoryview | Mapping) or len(getattr(items, "shape", ())) > 1:
        raise InputError(f"the {name} must be one value or a list of them, not a {type(items).__name__}")
    if _is_from(items, "pyarrow", "Array") or _is_from(items, "pyarrow", "ChunkedArray"):
        return list(items.to_pylist())
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
