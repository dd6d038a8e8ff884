"""Everything that changes an index."""

import warnings
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Literal, Self, overload

from . import _native
from ._progress import Progress, reporter
from ._reader import Searchable
from ._records import id_text, id_texts, rows

Names = str | Iterable[str]


def name_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def selection(ids: Any, keys: dict[str, Any]) -> dict[str, Any]:
    """The library's keys for the documents that a change is for."""
    return keys if ids is None else keys | {"ids": id_texts(ids)}


class Writer:
    """A transaction, from `Index.writer`. An index has one writer at a time.

    As a context manager it commits when the block ends, and rolls back if the block raises.
    """

    def __init__(self, native: _native.Writer, progress: Progress = False) -> None:
        self._native = native
        self._progress = progress

    @overload
    def put(self, records: Any, *, replace: Any = None, return_ids: Literal[False] = False) -> int: ...
    @overload
    def put(self, records: Any, *, replace: Any = None, return_ids: Literal[True]) -> list[str]: ...
    def put(self, records: Any, *, replace: Any = None, return_ids: bool = False) -> int | list[str]:
        """Adds documents, each in place of any with its id, and says how many, or gives their ids.

        `records` is a dict, a string, an iterable of either, or a pandas, Polars or Arrow table. A
        record with no `id` gets the next free number. The documents that meet the filter `replace`
        are deleted first. After an `InputError`, which names the row, the rows before it may be in
        the transaction. If a put with `replace` fails halfway, the writer closes and commits nothing.
        """
        if replace is not None:
            self.delete(filter=replace)
        try:
            count, ids = self._write(records, is_update=False, wants_ids=return_ids)
        except BaseException:
            if replace is not None:
                self._native.abandon()
            raise
        return count if ids is None else ids

    def update(self, records: Any = None, *, set: Mapping[str, Any] | None = None, **keys: Any) -> int:
        """Changes some fields of documents, and says of how many. None removes a field.

        Give `records`, each with the id of its document and the fields to change; or give the fields
        as `set`, and select the documents by `ids` or the other keywords of `delete`.
        """
        if set is not None and records is None:
            return self._native.update_matching(selection(keys.pop("ids", None), keys), dict(set))
        if set is not None or records is None or keys:
            raise TypeError("give either records, or `set` and the documents to set it in")
        return self._write(records, is_update=True, wants_ids=False)[0]

    def _write(self, records: Any, *, is_update: bool, wants_ids: bool) -> tuple[int, list[str] | None]:
        each, total = rows(records)
        with reporter(self._progress, "Indexing") as show:
            return self._native.put(each, is_update, wants_ids, show and (lambda done: show(done, total)))

    def delete(self, ids: Any = None, **keys: Any) -> int:
        """Deletes documents, and says how many there were.

        Give an id or several; or a `query`, of which they must have every word, and a search's
        `filter`, `filter_any`, `has` and `lacks`; or `everything=True`. A blank query and a filter
        that tests nothing are refused.
        """
        return self._native.delete(selection(ids, keys))

    def get(self, id: str | int) -> dict[str, Any] | None:
        """A record as this transaction has left it."""
        return self._native.get(id_text(id))

    def set_metadata(self, metadata: Mapping[str, str]) -> None:
        """Stores texts with the next commit, such as a position in a log. `Index.stats` gives them back."""
        for key, text in metadata.items():
            self._native.set_metadata(key, text)

    def declare(self, **kinds: Names) -> None:
        """Gives new fields their kinds, by the `keyword`, `number`, `date` and like options of `Index`."""
        self._native.declare({kind: name_list(names) for kind, names in kinds.items()})

    def alter(self, *, drop: Names = (), **options: Any) -> int:
        """Gives fields other kinds, or drops them, and says how many documents changed.

        The options are `text`, `keyword`, `number`, `date`, `unstored`, `substring` and the formats, as
        for `Index`. A field that none of them names stays as it is.
        """
        mapping = {
            key: value if isinstance(value, str | dict) else list(value) for key, value in options.items()
        }
        with reporter(self._progress, "Altering") as show:
            return self._native.alter(mapping, name_list(drop), show)

    def purge(self) -> None:
        """Commits, and erases deleted and replaced documents and values from the index's folder."""
        with reporter(self._progress, "Purging") as show:
            self._native.purge(show)

    def merge(self, *others: Searchable) -> None:
        """Commits, and compacts the index to one segment.

        With `others`, it first takes in their documents, in one commit. On a shared id the later wins.
        """
        with reporter(self._progress, "Merging") as show:
            self._native.merge([other._snapshot() for other in others], show)

    def _upgrade(self) -> None:
        with reporter(self._progress, "Upgrading") as show:
            self._native.upgrade(show)

    def commit(self) -> None:
        """Makes all the changes so far durable and visible at once."""
        self._native.commit()

    def rollback(self) -> None:
        """Drops the changes since the last commit."""
        self._native.rollback()

    def close(self) -> None:
        """Drops the changes since the last commit, and lets another writer in."""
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
