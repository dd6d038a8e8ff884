"""Everything that changes an index."""

import json
import warnings
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Self

from . import _native
from ._progress import Progress, reporter
from ._reader import Searchable
from ._records import id_text, id_texts, rows
from .errors import InputError

Names = str | Iterable[str]


def name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Writer:
    """A transaction, from `Index.writer`. An index has one writer at a time.

    As a context manager it commits when the block ends, and rolls back if the block raises.
    """

    def __init__(self, native: _native.Writer, progress: Progress = False) -> None:
        self._native = native
        self._progress = progress

    def put(self, records: Any) -> int:
        """Adds documents, each in place of any with its id, and says how many there were.

        `records` is a dict, a string, an iterable of either, or a pandas, Polars or Arrow table. A
        record with no `id` gets the next free number. After an `InputError`, which names the row,
        the rows before it are in the transaction.
        """
        return self._write(records, is_update=False)

    def update(self, records: Any) -> int:
        """Changes the documents with these records' ids: a field replaces theirs, and None removes it."""
        return self._write(records, is_update=True)

    def _write(self, records: Any, is_update: bool) -> int:
        each, total = rows(records)
        with reporter(self._progress, "Indexing") as show:
            return self._native.put(each, is_update, show and (lambda done: show(done, total)))

    def delete(self, ids: Any = None, *, filter: Any = None, query: str | None = None) -> int:
        """Deletes documents, and says how many there were.

        Give an id or several, or else a `filter`, a `query` whose words they must all have, or both.
        `count(query, all=True, filter=filter)` on the index says how many would go.
        """
        if query is not None and not query.strip():
            raise InputError("the query is empty; leave it out to delete all that a filter matches")
        if (ids is None) == (not filter and query is None):
            raise InputError("give either ids, or a filter or a query that is not empty")
        if ids is not None:
            return self._native.delete(id_texts(ids))
        return self._native.delete_matching(query, {"all": True} | ({"filter": filter} if filter else {}))

    def get(self, id: str | int) -> dict[str, Any] | None:
        """A record as this transaction has left it."""
        source = self._native.get(id_text(id))
        return None if source is None else dict(json.loads(source))

    def declare(self, **kinds: Names) -> None:
        """Gives new fields their kinds, by the `keyword`, `number`, `date` and like options of `Index`."""
        self._declare({kind: name_list(names) for kind, names in kinds.items()})

    def _declare(self, mapping: Mapping[str, object]) -> None:
        self._native.declare(mapping)

    def merge(self, *others: Searchable) -> None:
        """Commits, and compacts the index to one segment.

        With `others`, it first takes in their documents, in one commit. On a shared id the later wins.
        """
        with reporter(self._progress, "Merging") as show:
            if others:
                self._native.merge_from([other._snapshot() for other in others], show)
            self._native.merge(show)

    def commit(self) -> None:
        """Makes all the changes so far durable and visible at once."""
        self._native.commit()

    def rollback(self) -> None:
        """Drops the changes since the last commit."""
        self._native.rollback()

    def close(self) -> None:
        """Drops the changes since the last commit, waits for merges, and lets another writer in."""
        for message in self._native.close():
            warnings.warn(message, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if kind is None:
                self.commit()
                self.close()
        finally:
            self._native.abandon()
