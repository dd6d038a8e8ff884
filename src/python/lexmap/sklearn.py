"""A `TfidfVectorizer` that replaces scikit-learn's by a change of import.

It is a subclass, so its parameters, checks, warnings and attributes are scikit-learn's own. Only the
counting of n-grams is replaced, and only where no Python code has a say in it.
"""

import functools
import itertools
import math
import operator
import re
import sys
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse
import sklearn
from sklearn.feature_extraction import text

from ._native import NgramCounter
from ._sparse import csr_arrays

__all__ = ["TfidfVectorizer"]

# A subclass that overrides one of these has n-grams of its own.
_HOOKS = ("build_analyzer", "build_tokenizer", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams")
# Token patterns that take whole runs of one class of characters, such as \b\w\w+\b or [a-z]{3,}.
_RUNS = re.compile(
    r"(\(\?u\))?(?P<start>\\b)?(?P<members>\\[wS]|\[[^\[\]]+\])"
    r"((?P<twice>(?P=members))?\+|\{(?P<min_chars>[1-9][0-9]{0,5}),\})(?P<end>\\b)?"
)
# Under a fixed vocabulary, the n-grams that it lacks are held for only this many texts.
_TEXTS_PER_CHUNK = 50_000

_encode = functools.partial(str.encode, encoding="utf-8", errors="surrogatepass")


@functools.lru_cache(maxsize=16)
def _code_point_ranges(members: str) -> list[tuple[int, int]]:
    """Asks this Python's `re` what a class holds, since that follows its version of Unicode."""
    code_points = np.arange(sys.maxunicode + 1, dtype="<u4").tobytes()
    return [
        run.span() for run in re.finditer(members + "+", code_points.decode("utf-32-le", "surrogatepass"))
    ]


def _token_rule(pattern: object) -> tuple[list[tuple[int, int]], int] | None:
    """The characters of a token and its least length, if that is all that the pattern asks."""
    match = _RUNS.fullmatch(pattern) if isinstance(pattern, str) else None
    if not match or (match["start"] or match["end"]) and match["members"] != r"\w":
        return None
    return _code_point_ranges(match["members"]), 2 if match["twice"] else int(match["min_chars"] or 1)


def _csr(arrays: object, shape: tuple[int, int], dtype: object) -> Any:
    wants_array = sklearn.get_config().get("sparse_interface") == "sparray"
    return (scipy.sparse.csr_array if wants_array else scipy.sparse.csr_matrix)(arrays, shape, dtype)


class TfidfVectorizer(text.TfidfVectorizer):  # type: ignore[misc]
    """scikit-learn's `TfidfVectorizer`, with the n-grams counted in Rust.

    The vocabulary and the matrix are the same, to the last bit. A callable `analyzer` or `tokenizer`,
    or a `token_pattern` that is more than a run of one class of characters, works at scikit-learn's
    own speed.
    """

    def _count_vocab(self, raw_documents: Iterable[Any], fixed_vocab: bool) -> Any:
        # This raises and warns of faulty parameters.
        self.build_analyzer()
        rule = self._counting_rule()
        if rule is None:
            return super()._count_vocab(raw_documents, fixed_vocab)
        texts = map(_encode, map(self.build_preprocessor(), map(self.decode, raw_documents)))
        if fixed_vocab:
            return self.vocabulary_, self._count_known(rule, texts)
        return self._count_new(rule, texts)

    def _counting_rule(self) -> tuple[Any, ...] | None:
        """The arguments of an `NgramCounter`, or None if the n-grams need Python."""
        for hook in _HOOKS:
            if getattr(getattr(self, hook), "__func__", None) is not getattr(text.TfidfVectorizer, hook):
                return None
        if callable(self.analyzer):
            return None
        shortest, longest = self.ngram_range
        if not (isinstance(shortest, Integral) and isinstance(longest, Integral)):
            return None
        sizes = int(shortest), int(longest)
        if not 1 <= sizes[0] <= sizes[1] <= sys.maxsize:
            return None
        if self.analyzer != "word":
            return self.analyzer, sizes, [], 0, []
        tokens = _token_rule(self.token_pattern) if self.tokenizer is None else None
        stop_words = [_encode(word) for word in self.get_stop_words() or () if isinstance(word, str)]
        return tokens and (self.analyzer, sizes, *tokens, stop_words)

    def _count_new(self, rule: tuple[Any, ...], texts: Iterator[bytes]) -> tuple[dict[str, int], Any]:
        """Sorts the terms and applies the limits on df before any term becomes a Python string."""
        counter = NgramCounter(*rule)
        rows, has_terms = counter.add(texts)
        if not has_terms:
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
        low, high = (
            float(df) * (1 if isinstance(df, Integral) else rows) for df in (self.min_df, self.max_df)
        )
        terms, buffers = counter.finish(math.ceil(min(low, rows + 1)), math.floor(min(high, rows)))
        matrix = _csr(csr_arrays(buffers, np.intc), (rows, len(terms)), self.dtype)
        return dict(zip(terms, itertools.count())), matrix

    def _count_known(self, rule: tuple[Any, ...], texts: Iterator[bytes]) -> Any:
        """Looks up each different n-gram once, so a call costs nothing for a large vocabulary."""
        chunks = []
        rows = _TEXTS_PER_CHUNK
        while rows == _TEXTS_PER_CHUNK:
            counter = NgramCounter(*rule)
            rows, _ = counter.add(itertools.islice(texts, _TEXTS_PER_CHUNK))
            terms, buffers = counter.finish(0, rows)
            counts, indices, indptr = csr_arrays(buffers, np.intc)
            columns = map(self.vocabulary_.get, terms, itertools.repeat(-1))
            indices = np.fromiter(columns, indices.dtype, len(terms))[indices]
            known = np.flatnonzero(indices >= 0)
            arrays = counts[known], indices[known], np.searchsorted(known, indptr).astype(indptr.dtype)
            chunks.append(_csr(arrays, (rows, len(self.vocabulary_)), self.dtype))
        matrix = chunks[0] if len(chunks) == 1 else scipy.sparse.vstack(chunks, format="csr")
        matrix.sort_indices()
        return matrix

    def _sort_features(self, X: Any, vocabulary: dict[Any, int]) -> Any:
        is_sorted = all(map(operator.lt, vocabulary, itertools.islice(vocabulary, 1, None)))
        if is_sorted and all(map(operator.eq, vocabulary.values(), itertools.count())):
            return X
        return super()._sort_features(X, vocabulary)

    def _limit_features(
        self, X: Any, vocabulary: dict[Any, int], high: Any = None, low: Any = None, limit: Any = None
    ) -> Any:
        if vocabulary and (limit is None or len(vocabulary) <= limit) and self._counting_rule():
            return X
        return super()._limit_features(X, vocabulary, high, low, limit)
