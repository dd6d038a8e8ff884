"""A persistent, embedded full-text index: BM25 search and TF-IDF.

    >>> import lexmap
    >>> index = lexmap.Index()
    >>> index.put(["The cat likes milk", "Dogs like bones"])
    2
    >>> index.search("cats")[0].document["text"]
    'The cat likes milk'

The modules `lexmap.sklearn`, `lexmap.langchain`, `lexmap.llamaindex` and `lexmap.ray` each need the
extra of their name. `docs/python.md` is the manual.
"""

from . import _native
from ._fusion import fuse
from ._index import Index, Salvage, pool, salvage
from ._reader import Explanation, Reader, ScorePart
from ._results import Hit, Results, Snippet
from ._tfidf import Classifier, Cluster, Matrix, Prediction, TfIdf
from ._writer import Writer
from .errors import (
    DamagedError,
    DeadlineError,
    Error,
    InputError,
    LockedError,
    NotFoundError,
    StorageError,
    UnknownIdError,
)

__version__ = _native.VERSION
__all__ = [
    "Classifier",
    "Cluster",
    "DamagedError",
    "DeadlineError",
    "Error",
    "Explanation",
    "Hit",
    "Index",
    "InputError",
    "LockedError",
    "Matrix",
    "NotFoundError",
    "Prediction",
    "Reader",
    "Results",
    "Salvage",
    "ScorePart",
    "Snippet",
    "StorageError",
    "TfIdf",
    "UnknownIdError",
    "Writer",
    "fuse",
    "pool",
    "salvage",
]
