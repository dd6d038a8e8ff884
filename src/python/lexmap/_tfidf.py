"""The TF-IDF jobs. `docs/tfidf.md` has their formulas."""

import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self, overload

from . import _native
from ._progress import Progress, reporter
from ._records import id_text, id_texts, texts_of
from ._results import Results
from .errors import InputError, UnknownIdError


class Matrix(NamedTuple):
    weights: Any
    """A `scipy.sparse.csr_array` of float32, with a row for each id and a column for each term."""
    ids: list[str]
    terms: list[str]


class Cluster(NamedTuple):
    ids: list[str]
    """The most typical first."""
    words: dict[str, float]


class Prediction(NamedTuple):
    label: str
    score: float


def _about(id: str | int | None, text: str | None) -> tuple[bool, str]:
    if (id is None) == (text is None):
        raise InputError("give either a document's id or text=")
    return (True, id_text(id)) if text is None else (False, text)


def _matrix(buffers: tuple[bytearray, bytearray, bytearray], ids: list[str], terms: list[str]) -> Matrix:
    import scipy.sparse

    from ._sparse import csr_arrays

    return Matrix(scipy.sparse.csr_array(csr_arrays(buffers, "float32"), (len(ids), len(terms))), ids, terms)


class Classifier:
    """A model from `TfIdf.train`. It needs no index, and can be saved or pickled."""

    def __init__(self, native: _native.Classifier) -> None:
        self._native = native

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model that `save` or `lexmap train` wrote."""
        return cls(_native.Classifier.open(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model atomically. It replaces only another model."""
        self._native.save(path)

    @overload
    def classify(self, text: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def classify(self, text: Iterable[str]) -> list[Prediction]: ...
    def classify(self, text: str | Iterable[str]) -> Prediction | list[Prediction]:
        """The likeliest label of a text, or of each of several."""
        if isinstance(text, str):
            return Prediction(*self._native.classify(text))
        return [Prediction(*self._native.classify(each)) for each in texts_of(text)]

    @property
    def labels(self) -> dict[str, int]:
        """Each label, with the number of documents that had it."""
        return dict(self._native.labels())

    @property
    def accuracy(self) -> float | None:
        """The share of the held-out documents that a model trained without them labelled rightly."""
        return self._native.accuracy()

    def words(self, label: str) -> dict[str, float]:
        """The words that speak most for `label`."""
        return dict(self._native.words(label))

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.Classifier.from_bytes(state)

    def __repr__(self) -> str:
        return f"Classifier(labels={self.labels}, accuracy={self.accuracy})"


class TfIdf:
    """One commit of an index under one weighting, from `Index.tfidf`.

    A job's subject is a document's id, or a new `text`, which does not count in the statistics.
    """

    def __init__(self, native: _native.TfIdf) -> None:
        self._native = native

    def matrix(self, ids: Iterable[str | int] | None = None, *, progress: Progress = False) -> Matrix:
        """The weights of these documents, or of all by id, with numbers by value. It needs SciPy."""
        with reporter(progress, "Weighing") as show:
            return _matrix(*self._native.matrix(None if ids is None else id_texts(ids), show))

    def transform(self, texts: Iterable[str], *, progress: Progress = False) -> Any:
        """The weights of new texts, with the columns of `matrix`. It needs SciPy."""
        with reporter(progress, "Weighing") as show:
            return _matrix(*self._native.matrix_of_new(texts_of(texts), show)).weights

    def vector(self, id: str | int | None = None, *, text: str | None = None) -> dict[str, float]:
        """The weight of each term."""
        return dict(self._native.vector(_about(id, text)))

    def keywords(
        self, id: str | int | None = None, k: int = 10, *, text: str | None = None
    ) -> dict[str, float]:
        """The k heaviest words as they are written, with their weights."""
        return dict(self._native.keywords(_about(id, text), k))

    def summarize(self, id: str | int | None = None, k: int = 3, *, text: str | None = None) -> list[str]:
        """The k sentences that hold most of the keywords' weight."""
        return self._native.summarize(_about(id, text), k)

    def similar(
        self, id: str | int | None = None, k: int = 10, *, text: str | None = None, filter: Any = None
    ) -> Results:
        """Exactly the k documents with the greatest cosines, of those that meet a search's `filter`."""
        return Results(self._native.similar(_about(id, text), k, {"filter": filter}))

    def duplicates(
        self, threshold: float = 0.9, *, progress: Progress = False
    ) -> list[tuple[str, str, float]]:
        """Every pair of ids whose cosine is `threshold` or more, with that cosine, the closest first."""
        with reporter(progress, "Comparing") as show:
            return self._native.duplicates(threshold, show)

    def duplicate_groups(self, threshold: float = 0.9, *, progress: Progress = False) -> list[list[str]]:
        """The ids of each group that pairs of `duplicates` connect, the largest first."""
        with reporter(progress, "Comparing") as show:
            return self._native.duplicate_groups(threshold, show)

    def cluster(self, k: int, *, seed: int = 0, progress: Progress = False) -> list[Cluster]:
        """Divides the documents into k groups by spherical k-means, the largest first."""
        with reporter(progress, "Clustering") as show:
            return [Cluster(ids, dict(words)) for ids, words in self._native.cluster(k, seed, show)]

    def train(
        self,
        label: str,
        method: Literal["nb", "svm", "logistic"] = "nb",
        *,
        alpha: float = 0.1,
        cost: float = 1.0,
        held_out: float = 0.2,
        seed: int = 0,
        progress: Progress = False,
    ) -> Classifier:
        """Trains a classifier on the documents that have a value in the keyword field `label`."""
        options = {"method": method, "alpha": alpha, "cost": cost, "held_out": held_out, "seed": seed}
        with reporter(progress, "Training") as show:
            return Classifier(self._native.train(label, options, show))

    def classify(self, id: Any = None, k: int = 5, *, text: Any = None, label: str) -> Any:
        """The `Prediction` of the keyword field `label` that the k nearest documents vote for.

        Several ids, or several texts, give a list.
        """
        if isinstance(id, Iterable) and not isinstance(id, str):
            return [self.classify(each, k, text=text, label=label) for each in id_texts(id)]
        if not isinstance(text, str | None):
            return [self.classify(id, k, text=each, label=label) for each in texts_of(text)]
        try:
            return Prediction(*self._native.classify(_about(id, text), label, k))
        except UnknownIdError as error:
            error.args = (f"{error}; to classify a new text, give it as text=",)
            raise
