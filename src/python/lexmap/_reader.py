"""Everything that reads an index."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from . import _native
from ._progress import Progress, reporter
from ._records import id_text, id_texts, listed
from ._results import Results
from ._tfidf import TfIdf
from .errors import InputError


class ScorePart(NamedTuple):
    """What one word, phrase or boost of a query adds to a document's score."""

    label: str
    score: float
    idf: float
    df: int
    frequency: float
    length: float
    average_length: float
    boost: float


class Explanation(NamedTuple):
    score: float
    parts: list[ScorePart]


class Searchable(ABC):
    """The methods that an `Index` and a `Reader` share."""

    @abstractmethod
    def _snapshot(self) -> _native.Reader: ...

    def search(self, text: str | None = None, k: int = 10, **options: Any) -> Results:
        """The k best documents for `text`, by BM25. Any text is a valid query, and with none every
        document matches.

        `options` are the long flags of `lexmap search`, with `_` for `-`. The commonest are `filter`
        (such as `{"tag": "home", "price": {"<": 100}}`), `all`, `prefix`, `fuzzy`, `syntax`, `weight`,
        `facet`, `sort`, `total`, `offset` and `timeout`. An unknown one is an `InputError`. With a
        `vector`, the search is for the nearest documents, or hybrid if it has a text too.
        """
        return Results(self._snapshot().search(text, k, options))

    def search_many(
        self,
        texts: Iterable[str | None] | None = None,
        k: int = 10,
        *,
        vector: Any = None,
        threads: int | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> list[Results]:
        """`search` for each of `texts`, all on one commit, by default on all cores.

        `vector` is a matrix with a row for each text, or `{FIELD: matrix}`. With no texts, each row is
        a vector search.
        """
        if isinstance(vector, Mapping) and len(vector) == 1:
            [(field, vector)] = vector.items()
            options["vector"] = {field: []}
        vectors = [] if vector is None else list(vector)
        if texts is None and vector is None:
            raise InputError("give texts, a matrix of vectors, or both")
        texts = [None] * len(vectors) if texts is None else listed(texts, "texts")
        if vector is not None and texts and not vectors:
            raise InputError(f"there are {len(texts)} texts and no vectors")
        with reporter(progress, "Searching") as show:
            return list(map(Results, self._snapshot().search_many(texts, vectors, k, options, threads, show)))

    def count(self, text: str | None = None, **options: Any) -> int:
        """The exact number of documents that `search` would match."""
        return self.search(text, 0, **options | {"count": True}).total or 0

    def score_ids(self, text: str, ids: Iterable[str | int], **options: Any) -> list[float | None]:
        """The score that `search` would give each of `ids`, or None where it does not match."""
        return self._snapshot().score_ids(text, id_texts(ids), options)

    def explain(self, text: str, id: str | int, **options: Any) -> Explanation | None:
        """The parts of a document's score, or None if it does not match."""
        found = self._snapshot().explain(text, id_text(id), options)
        return found and Explanation(found[0], [ScorePart(*part) for part in found[1]])

    def get(self, id: str | int) -> dict[str, Any] | None:
        """The record as it was put, or None if no document has the id."""
        return self._snapshot().get(id_text(id))

    def items(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Every document's id and record, in no promised order, all from one commit."""
        documents = self._snapshot().documents()
        while batch := documents.next_batch():
            yield from batch

    def tfidf(
        self,
        *,
        tf: str = "raw",
        idf: str = "smooth",
        norm: str | None = "l2",
        slope: float = 0.75,
        log_base: float = math.e,
        min_df: int = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> TfIdf:
        """The TF-IDF jobs of this commit. The default weights are those of scikit-learn.

        `min_df` is a number of documents, `max_df` a share of them, and `memory` in megabytes.
        """
        options = {"tf": tf, "idf": idf, "norm": norm or "none", "slope": slope, "log_base": log_base}
        options |= {"min_df": min_df, "max_df": max_df, "max_features": max_features}
        return TfIdf(_native.TfIdf(self._snapshot(), options | {"threads": threads, "memory": memory}))

    def analyze(self, text: str) -> list[str]:
        """The terms that the index makes of `text`."""
        return self._snapshot().analyze(text)

    def stats(self) -> dict[str, Any]:
        """The numbers of `documents`, `deleted` ones, `segments`, `tokens` and `bytes`, and `metadata`."""
        return dict(json.loads(self._snapshot().stats()))

    @property
    def fields(self) -> dict[str, str]:
        """Each field's kind, such as "text", "keyword", "number", "date" or "stored"."""
        return self._snapshot().fields()

    def __contains__(self, id: str | int) -> bool:
        return self._snapshot().contains(id_text(id))

    def __len__(self) -> int:
        return len(self._snapshot())


class Reader(Searchable):
    """One commit of an index, or of each of several, from `Index.reader` or `lexmap.pool`.

    Later commits do not change it. A pickled reader opens the commits that are then the latest.
    """

    def __init__(self, sources: list[Searchable]) -> None:
        self._sources = sources
        self.refresh()

    def refresh(self) -> None:
        """Moves to the latest commits."""
        snapshots = [source._snapshot() for source in self._sources]
        self._native = snapshots[0] if len(snapshots) == 1 else _native.Reader.pool(snapshots)

    def _snapshot(self) -> _native.Reader:
        return self._native

    def __reduce__(self) -> tuple[Callable[..., "Reader"], tuple[Any, ...]]:
        return Reader, (self._sources,)

    def __repr__(self) -> str:
        return f"<lexmap.Reader of {len(self):,} documents>"
