"""An index's folder, and the calls that each make one commit."""

import json
import math
import os
import shutil
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypedDict, TypeVar, Unpack, overload

from . import _native
from ._progress import Progress, reporter
from ._reader import Reader, Searchable
from ._writer import Names, Writer, name_list, selection
from .errors import InputError

PathLike = str | os.PathLike[str]

_LOCK_TIMEOUT = 10_000
_Outcome = TypeVar("_Outcome")


class Commit(TypedDict, total=False):
    """The keywords of each call that makes a commit."""

    metadata: Mapping[str, str] | None
    """Texts to store with it, such as a position in a log. `stats` gives them back."""
    threads: int | None
    memory: int | None
    """In megabytes."""
    progress: Progress


def _take_commit(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: keys.pop(key) for key in keys.keys() & Commit.__optional_keys__}


def _remove_temporary(folder: Path, owner: int) -> None:
    # A forked child has the folder only on loan.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _milliseconds(timeout: float) -> int:
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not timeout >= 0:
        raise InputError(f"`lock_timeout` must be a number of milliseconds from 0 up, not {timeout!r}")
    return math.ceil(min(timeout, 2**63))


class Index(Searchable):
    """Opens the index in the folder `path`, or creates it. With no path, it is a temporary one.

    Each search sees the latest commit, whoever made it. Threads may share an index, and a forked
    child may use it. It pickles as its path, or if it is temporary as a copy of its files.

    The index remembers all the options but `date_format`, `time_zone`, `decimal` and `split`, so they
    are needed only to create it. One that contradicts the index is an `InputError`.

    Args:
        id: The field that holds each record's id; by default `id` or `_id`.
        text: The fields to search; by default every string field that no other option names.
        keyword: Fields that filters and facets match whole.
        number: Fields for ranges, sorting and statistics.
        date: The same, of ISO 8601 text. A field of `datetime` values need not be named.
        unstored: Fields to search but not to store.
        vector: Fields of embeddings. Add ":dot" or ":l2" to a name for another metric than the cosine.
        substring: Text or keyword fields that get an index for `contains` and `regex` filters.
        date_format: Another spelling of dates, as for `strptime`.
        time_zone: The IANA name of the zone of dates that have no offset; UTC by default.
        decimal: "point" or "comma", if numbers come as text with grouped thousands.
        split: Fields whose strings hold several values, each with the character between them.
        analyzer: "standard", "simple" or "whitespace".
        language: The code of the stemmer and stop words; English, Russian and Chinese need none.
        stop_words: Words in place of the built-in stop words.
        store: False keeps only ids, so hits have no records or snippets.
        lock_timeout: The milliseconds that a change waits for another writer; 0 not to wait.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        id: str | None = None,
        text: Names = (),
        keyword: Names = (),
        number: Names = (),
        date: Names = (),
        unstored: Names = (),
        vector: Names = (),
        substring: Names = (),
        date_format: str | None = None,
        time_zone: str | None = None,
        decimal: str | None = None,
        split: Mapping[str, str] | None = None,
        analyzer: str | None = None,
        language: str | None = None,
        stop_words: Iterable[str] | None = None,
        store: bool | None = None,
        lock_timeout: int = _LOCK_TIMEOUT,
    ) -> None:
        self._lock_timeout = _milliseconds(lock_timeout)
        dates = {"date_format": date_format, "time_zone": time_zone and str(time_zone)}
        self._locate(path, {**dates, "decimal": decimal, "split": split or {}})
        kinds = {"text": text, "keyword": keyword, "number": number, "date": date, "unstored": unstored}
        options = {
            **{kind: name_list(fields) for kind, fields in (kinds | {"vector": vector}).items()},
            "substring": name_list(substring),
            "id": id,
            "analyzer": analyzer,
            "language": language,
            "stop_words": None if stop_words is None else name_list(stop_words),
            "store": store,
            "lock_timeout": self._lock_timeout,
        }
        given = {key: value for key, value in options.items() if value is not None}
        self._native = _native.Index.open_or_create(self._path, given)

    @classmethod
    def open(cls, path: PathLike, *, lock_timeout: int = _LOCK_TIMEOUT) -> Self:
        """Opens an index that must exist, or raises `NotFoundError`."""
        index = cls.__new__(cls)
        index.__setstate__((path, {}, {}, lock_timeout))
        return index

    def _locate(self, path: PathLike | None, formats: dict[str, Any]) -> None:
        self._is_temporary = path is None
        self._path = Path(tempfile.mkdtemp(prefix="lexmap-") if path is None else path).absolute()
        if self._is_temporary:
            weakref.finalize(self, _remove_temporary, self._path, os.getpid())
        self._formats = {key: value for key, value in formats.items() if value not in (None, {})}
        # By process, since a child inherits a lock in whatever state it was in.
        self._turns: dict[int, threading.RLock] = {}

    def _snapshot(self) -> _native.Reader:
        return self._native.latest()

    @property
    def path(self) -> Path:
        return self._path

    def reader(self) -> Reader:
        """The latest commit, for several calls that must all see the same one."""
        return Reader([self])

    def writer(
        self, *, threads: int | None = None, memory: int | None = None, progress: Progress = False
    ) -> Writer:
        """Starts a transaction, once any other has ended. After `lock_timeout` it raises `LockedError`.

        It uses all cores and 256 megabytes, unless `threads` and `memory` say otherwise.
        """
        return Writer(self._native.writer(threads, memory, self._lock_timeout, self._formats), progress)

    def _turn(self) -> AbstractContextManager[object]:
        """The threads that share this object take turns at its commits, with no time limit."""
        return self._turns.setdefault(os.getpid(), threading.RLock())

    def _commit(
        self,
        change: Callable[[Writer], _Outcome],
        *,
        metadata: Mapping[str, str] | None = None,
        threads: int | None = None,
        memory: int | None = None,
        progress: Progress = False,
    ) -> _Outcome:
        with self._turn(), self.writer(threads=threads, memory=memory, progress=progress) as writer:
            if metadata:
                writer.set_metadata(metadata)
            return change(writer)

    @overload
    def put(
        self,
        records: Any,
        *,
        replace: Any = None,
        return_ids: Literal[False] = False,
        **commit: Unpack[Commit],
    ) -> int: ...
    @overload
    def put(
        self, records: Any, *, replace: Any = None, return_ids: Literal[True], **commit: Unpack[Commit]
    ) -> list[str]: ...
    def put(
        self, records: Any, *, replace: Any = None, return_ids: Any = False, **commit: Unpack[Commit]
    ) -> Any:
        """`Writer.put`, in one commit. After an `InputError`, which names the row, nothing is committed."""
        return self._commit(
            lambda writer: writer.put(records, replace=replace, return_ids=return_ids), **commit
        )

    def update(
        self,
        records: Any = None,
        *,
        set: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        **keys: Any,
    ) -> int:
        """`Writer.update`, in one commit, with the keywords of `Commit` too.

        A record's unknown id raises `UnknownIdError`. With `set`, a `dry_run` only counts.
        """
        commit = _take_commit(keys)
        if dry_run and records is not None:
            raise TypeError(
                "only an update with `set`, and with `ids` or a filter as a keyword, has a dry run"
            )
        if dry_run:
            return self._snapshot().count_selected(selection(keys.pop("ids", None), keys))
        return self._commit(lambda writer: writer.update(records, set=set, **keys), **commit)

    def delete(
        self,
        ids: Any = None,
        *,
        dry_run: bool = False,
        metadata: Mapping[str, str] | None = None,
        **keys: Any,
    ) -> int:
        """`Writer.delete`, in one commit. A `dry_run` only counts."""
        if dry_run:
            return self._snapshot().count_selected(selection(ids, keys))
        return self._commit(lambda writer: writer.delete(ids, **keys), metadata=metadata)

    def merge(self, *others: Searchable, **commit: Unpack[Commit]) -> None:
        """Compacts the index to one segment, after taking in the documents of `others`."""
        self._commit(lambda writer: writer.merge(*others), **commit)

    def alter(self, *, drop: Names = (), **options: Any) -> int:
        """`Writer.alter`, in one commit, with the keywords of `Commit` too."""
        commit = _take_commit(options)
        return self._commit(lambda writer: writer.alter(drop=drop, **options), **commit)

    def purge(self, **commit: Unpack[Commit]) -> None:
        """Erases deleted and replaced documents and values from the index's folder."""
        self._commit(Writer.purge, **commit)

    def upgrade(self, **commit: Unpack[Commit]) -> None:
        """Moves an older index to the newest version of its analyzer, in one commit."""
        self._commit(Writer._upgrade, **commit)

    def sync(self, folder: PathLike, *, progress: Progress = False, **options: Any) -> dict[str, int]:
        """Mirrors a folder in one commit, and counts the files added, updated, removed and unchanged.

        The options are `force`, `encoding`, `set`, `substring`, `pre`, `pre_glob` and `pre_timeout`, as
        in `docs/sync.md`. A file that cannot be read whole gets a warning.
        """
        with reporter(progress, "Reading") as show:
            report = json.loads(
                self._native.sync(Path(folder).expanduser(), options, self._lock_timeout, show)
            )
        for message in report.pop("warnings", ()):
            warnings.warn(message, stacklevel=2)
        return dict(report)

    def check(self) -> None:
        """Verifies every byte and invariant, or raises `DamagedError`."""
        self._native.check()

    def backup(self, dest: PathLike) -> "Index":
        """Copies the latest commit to a new folder, while writers go on, and opens the copy."""
        self._native.backup(dest)
        return Index.open(dest)

    def _files(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory(prefix="lexmap-") as folder:
            self._native.backup(folder)
            return {file.name: file.read_bytes() for file in Path(folder).iterdir()}

    def close(self) -> None:
        """Finishes the merges that are due, ends their thread, and lets go of the index's files.

        A later call opens them again.
        """
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        path, files = (None, self._files()) if self._is_temporary else (self._path, {})
        return path, self._formats, files, self._lock_timeout

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # A pickle from an earlier release has no timeout.
        path, formats, files, lock_timeout, *_ = (*state, _LOCK_TIMEOUT)
        self._lock_timeout = _milliseconds(lock_timeout)
        self._locate(path, formats)
        for name, content in files.items():
            (self._path / name).write_bytes(content)
        self._native = _native.Index.open(self._path)

    def __repr__(self) -> str:
        return f"<lexmap.Index of {len(self):,} documents at {str(self._path)!r}>"


def pool(indexes: Iterable[Index | PathLike]) -> Reader:
    """Searches several indexes as one, with their statistics pooled. Each id belongs in one of them."""
    return Reader([index if isinstance(index, Index) else Index.open(index) for index in indexes])


class Salvage(NamedTuple):
    recovered: int
    lost: int
    lost_ids: list[str]
    problems: list[str]


def salvage(source: PathLike, dest: PathLike) -> Salvage:
    """Copies what is readable of a damaged index into a new one, and says what was lost."""
    return Salvage(*_native.salvage(source, dest))
