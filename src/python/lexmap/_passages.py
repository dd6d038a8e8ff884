"""Texts with free-form metadata, as the retrievers and stores of both RAG frameworks keep them.

A passage's metadata is stored whole, as JSON with tags for the types that JSON lacks. Each of its
plain values is also copied to a keyword field, and each number and date to a field of that kind, so
that any key can be filtered on with no declaration, whatever mix of types it has.
"""

import datetime
import decimal
import json
import math
import pathlib
import re
import sys
import uuid
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from ._index import Index, PathLike
from ._reader import Reader
from ._records import plain
from ._results import Hit
from .errors import InputError

_TAG = "$lexmap"
# By tag: the type, how it becomes JSON, and how it comes back. A datetime is also a date, so it is first.
_TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "dict": (dict, lambda value: [list(item) for item in value.items()], dict),
    "tuple": (tuple, list, tuple),
    "set": (set, lambda value: sorted(value, key=repr), set),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "path": (pathlib.Path, str, pathlib.Path),
}
# The key of the index's own metadata that names the model of its vectors.
_MODEL = "embedding_model"
# The index's limit on a keyword.
_MAX_KEYWORD_BYTES = 4096
_OPERATORS = ("=", "!=", "in", "<", "<=", ">", ">=", "^=", "exists", "contains", "icontains", "regex")

Tree = dict[str, Any] | bool
"""A filter of the index. A condition on a key that no passage has comes to True or False."""
Narrow = Callable[[Reader], Tree]
"""Gives the filter for a snapshot, whose fields it depends on."""
Test = Callable[[Mapping[str, Any]], bool]
"""A condition on the metadata that the index cannot decide."""


class Passage(NamedTuple):
    id: str
    text: str
    metadata: dict[str, Any]
    payload: str | None = None
    """Anything else that the framework needs back."""
    cut_from: str | None = None
    """The id of the document that it was cut from."""
    embedding: Any = None


def _simpler(value: Any) -> Any:
    """A number that `plain` leaves as it is, for its digits, is compared as a float."""
    simpler = plain(value)[0]
    return float(str(value)) if type(simpler) is type(value) else simpler


def _tagged(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if isinstance(value, dict) and _TAG not in value and all(isinstance(key, str) for key in value):
        return {key: _tagged(item) for key, item in value.items()}
    for tag, (kind, encode, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {_TAG: tag, "value": _tagged(encode(value))}
    return _tagged(_simpler(value))


def _untagged(members: dict[str, Any]) -> Any:
    return _TAGGED[members[_TAG]][2](members["value"]) if _TAG in members else members


def encode_metadata(metadata: Mapping[str, Any]) -> str:
    try:
        return json.dumps(_tagged(dict(metadata)))
    except TypeError as error:
        raise InputError(f"in the metadata, {error}") from None


def _field(kind: str, key: object) -> str:
    """Escapes capitals and dots, which have meanings of their own in a field's name."""
    return kind + "_" + re.sub("[^a-z0-9_]", lambda match: f"-{ord(match[0]):x}-", str(key))


def _scalar(value: Any) -> str | float | None:
    """What a filter compares, if the value is a plain one."""
    if not (value is None or isinstance(value, str | int | float)):
        return None if isinstance(value, dict | list | tuple | set | bytes) else _scalar(_simpler(value))
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value


def _keyword(scalar: str | float | None) -> str | None:
    fits = scalar is not None and len(str(scalar).encode(errors="replace")) <= _MAX_KEYWORD_BYTES
    return str(scalar) if fits else None


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _is_date(value: Any) -> bool:
    # pandas' missing time is a datetime too.
    return isinstance(value, datetime.date) and plain(value)[1]


def _filterable(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """The kind, the name and the values of each field that filters use."""
    for key, value in metadata.items():
        scalars = [_scalar(item) for item in items_of(value)]
        if keywords := [keyword for keyword in map(_keyword, scalars) if keyword is not None]:
            yield "keyword", _field("keyword", key), keywords
        if numbers := [scalar for scalar in scalars if isinstance(scalar, int | float)]:
            yield "number", _field("number", key), numbers
        if dates := [item for item in items_of(value) if _is_date(item)]:
            yield "date", _field("date", key), dates


def _condition(key: str, operator: str, operand: Any, fields: Container[str] = ()) -> tuple[str, Any]:
    """The field and the operand that stand for a condition on the metadata."""
    if operator not in _OPERATORS:
        raise InputError(f"a filter's operator must be one of {', '.join(_OPERATORS)}, not {operator!r}")
    if operator == "exists":
        if not isinstance(operand, bool):
            raise InputError(f"the operator 'exists' needs True or False for {key!r}")
        return _field("keyword", key), operand
    if _field("date", key) in fields and all(map(_is_date, items_of(operand))):
        return _field("date", key), operand
    if operator == "in" or operator == "!=" and isinstance(operand, list | tuple | set):
        if isinstance(operand, str) or not isinstance(operand, Iterable):
            raise InputError(f"the operator 'in' needs a list of values for {key!r}")
        return _field("keyword", key), [_condition(key, "=", value)[1] for value in operand]
    scalar = _scalar(operand)
    if operator[0] in "<>" and isinstance(scalar, int | float):
        return _field("number", key), scalar
    if _keyword(scalar) is None:
        raise InputError(f"a filter on {key!r} needs a short string, a number, a Boolean or a date")
    return _field("keyword", key), _keyword(scalar)


class Passages:
    def __init__(self, path: PathLike | None, **index_options: Any) -> None:
        self.index = Index(path, text="text", keyword="cut_from", **index_options)
        self._model: str | None = None

    @classmethod
    def with_vectors(cls, path: PathLike | None, model: Any, **index_options: Any) -> Self:
        """`model` is an embedding model of either framework, its name, or None if it is unknown."""
        passages = cls(path, vector="embedding", **index_options)
        names = [model, *(getattr(model, key, None) for key in ("model_name", "model", "model_id"))]
        # The last is LlamaIndex's name for a model that has none.
        names = [name for name in names if isinstance(name, str) and name not in ("", "unknown")]
        passages._model = next(iter(names), None)
        passages._check_model(passages.index.reader())
        return passages

    def _check_model(self, reader: Reader) -> None:
        """Two models' vectors cannot be compared, even if they are as long."""
        kept = self._model and len(reader) and reader.stats()["metadata"].get(_MODEL)
        if kept and kept != self._model:
            raise InputError(
                f"{self.index.path}: its vectors are from the model {kept!r}, not {self._model!r}; "
                "use that model, or embed the documents into a new index"
            )

    def add(self, passages: Iterable[Passage]) -> list[str]:
        """Adds them in one commit, each in place of any with its id."""
        ids = []
        with self.index._turn(), self.index.writer() as writer:
            declared = set(self.index.fields)
            if self._model:
                self._check_model(self.index.reader())
                writer.set_metadata({_MODEL: self._model})

            def records() -> Iterator[dict[str, Any]]:
                for passage in passages:
                    record: dict[str, Any] = passage._asdict() | {
                        "metadata": encode_metadata(passage.metadata)
                    }
                    if passage.embedding is None:
                        del record["embedding"]
                    for kind, name, values in _filterable(passage.metadata):
                        record[name] = values
                        if name not in declared:
                            writer.declare(**{kind: name})
                            declared.add(name)
                    ids.append(passage.id)
                    yield record

            writer.put(records())
        return ids

    def get(self, id: str) -> Passage | None:
        record = self.index.get(id)
        return None if record is None else _passage(record)

    def delete_matching(self, filter: Mapping[str, Any]) -> int:
        if not filter:
            raise InputError("give either ids, or a filter that is not empty")
        translator = Translator(self.index.fields)
        tree = translator.tree(filter)
        if tree is False:
            return 0
        self.refuse_unknown(translator.keys)
        return self.index.delete(filter={} if tree is True else tree)

    def select(self, narrow: Narrow, test: Test | None) -> list[Passage]:
        """All of `narrow`'s matches that pass the `test`, in the order of their ids."""
        return [passage for passage, _ in self.search(None, sys.maxsize, narrow, test)]

    def delete_passing(self, narrow: Narrow, test: Test) -> int:
        with self.index._turn(), self.index.writer() as writer:
            return writer.delete([passage.id for passage in self.select(narrow, test)])

    def refuse_unknown(self, keys: Iterable[str]) -> None:
        """Every passage differs from any value of a misspelt key, so a delete must not use one."""
        fields = self.index.fields
        if unknown := [key for key in keys if _field("keyword", key) not in fields]:
            raise InputError(f"no document has had the key {unknown[0]!r} in its metadata")

    def search(
        self,
        text: str | None,
        k: int,
        narrow: Narrow,
        test: Test | None = None,
        **options: Any,
    ) -> list[tuple[Passage, Hit]]:
        """The k best of `narrow`'s matches that pass the `test`."""
        reader = self.index.reader()
        tree = narrow(reader)
        self._check_model(reader)
        is_blank = text is not None and not text.strip() and options.get("vector") is None
        if tree is False or is_blank:
            return []
        offset = options.pop("offset", 0)
        found: list[tuple[Passage, Hit]] = []
        seen, wanted = 0, offset + k
        while True:
            page = max(wanted, 3 * seen)
            hits = reader.search(text, page, offset=seen, filter={} if tree is True else tree, **options)
            for hit in hits:
                passage = _passage(hit.document)
                if test is None or test(passage.metadata):
                    found.append((passage, hit))
                if len(found) == wanted:
                    break
            if len(found) == wanted or len(hits) < page:
                return found[offset:]
            seen += page


def joined(connective: str, parts: Iterable[Tree]) -> Tree:
    """The `$and` or the `$or` of the parts."""
    deciding = connective == "$or"
    trees = [part for part in parts if part is not (not deciding)]
    if any(tree is deciding for tree in trees):
        return deciding
    return {connective: trees} if trees else not deciding


def meeting(*filters: Mapping[str, Any] | None) -> Narrow:
    """All of these filters on the metadata."""
    return lambda reader: Translator(reader.fields).tree({"$and": [each for each in filters if each]})


class Translator:
    """Turns filters on the metadata into the index's own."""

    def __init__(self, fields: Container[str]) -> None:
        self._fields = fields
        self.keys: list[str] = []
        """Those that the filters so far have named."""

    def tree(self, filter: Any) -> Tree:
        if not isinstance(filter, Mapping):
            raise InputError(f"a filter must be a dict of the metadata's keys, not a {type(filter).__name__}")
        return joined("$and", [self._member(key, wanted) for key, wanted in filter.items()])

    def _member(self, key: str, wanted: Any) -> Tree:
        if key in ("$and", "$or", "$not"):
            parts = [wanted] if key == "$not" else wanted
            if not isinstance(parts, list | tuple) or key != "$and" and not all(parts):
                raise InputError("$and and $or need a list of filters, $not needs one, and none may be empty")
            tree = joined("$and" if key == "$and" else "$or", [self.tree(part) for part in parts])
            return tree if key != "$not" else not tree if isinstance(tree, bool) else {"$not": tree}
        if not isinstance(wanted, Mapping):
            wanted = {"in" if isinstance(wanted, list | tuple | set) else "=": wanted}
        if not wanted:
            raise InputError(f"the filter on {key!r} is empty; give a value, or an operator with one")
        return joined("$and", [self.condition(key, *condition) for condition in wanted.items()])

    def condition(self, key: str, operator: str, operand: Any) -> Tree:
        self.keys.append(key)
        field, operand = _condition(key, operator, operand, self._fields)
        if field in self._fields:
            return {field: {operator: operand}}
        return operator == "!=" or operator == "exists" and not operand


def _passage(record: dict[str, Any]) -> Passage:
    metadata = json.loads(record["metadata"], object_hook=_untagged)
    return Passage(
        record["id"], record["text"], metadata, record["payload"], record["cut_from"], record.get("embedding")
    )
