"""The exceptions that lexmap raises. Each is also the built-in one that a caller would expect."""


class Error(Exception):
    """The base of all of lexmap's exceptions."""

    kind = "invalid_input"
    """The library's name for the kind of error, as `serve` gives it. It is finer than the class."""


class InputError(Error, ValueError):
    """A record, query, filter or option is not acceptable, or is past a limit."""


class UnknownIdError(Error, LookupError):
    """No document has the id."""


class DeadlineError(Error, TimeoutError):
    """A search ran past its `timeout`."""


class StorageError(Error, OSError):
    """The files of an index or a model cannot be used."""


class NotFoundError(StorageError, FileNotFoundError):
    """There is no index or model at the path."""


class LockedError(StorageError):
    """Another writer has the index open."""


class DamagedError(StorageError):
    """A file fails its checksum or breaks the format. `lexmap.salvage` copies what is readable."""


_CLASSES: dict[str, type[Error]] = {
    "invalid_input": InputError,
    "syntax": InputError,
    "limit_exceeded": InputError,
    "conflict": InputError,
    "not_stored": InputError,
    "unknown_id": UnknownIdError,
    "cancelled": DeadlineError,
    "not_found": NotFoundError,
    "locked": LockedError,
    "damaged": DamagedError,
}


def _exception(kind: str, message: str, errno: int | None) -> Error:
    error = _CLASSES.get(kind, StorageError)(message)
    error.kind = kind
    if isinstance(error, OSError):
        error.errno = errno
    return error
