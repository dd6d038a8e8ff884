"""Combines rankings."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal

from . import _native
from ._records import id_text
from .errors import InputError


def _scored(item: Any, needs_score: bool) -> tuple[str, float]:
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    subject, score = item if is_pair else (item, getattr(item, "score", None))
    if score is None and needs_score:
        raise InputError("normalized_score needs hits, or pairs of an id and a score")
    if isinstance(score, str):
        raise InputError(f"the second of a pair must be a score, not {score!r}")
    # The second is LlamaIndex's name.
    return id_text(getattr(subject, "id", getattr(subject, "id_", subject))), float(score or 0)


def _items(ranking: Any) -> Iterable[Any]:
    """Refuses what has no order, and what yields something other than its items."""
    kind = type(ranking)
    if hasattr(kind, "columns") or hasattr(kind, "column_names"):
        raise InputError("a ranking cannot be a table; give zip(table['id'], table['score'])")
    if isinstance(ranking, str | bytes | Mapping | Set) or not isinstance(ranking, Iterable):
        raise InputError(f"a ranking must be a list with the best first, not a {kind.__name__}")
    return ranking


def fuse(
    rankings: Iterable[Iterable[Any]],
    k: int = 10,
    *,
    weights: Sequence[float] | None = None,
    method: Literal["reciprocal_rank", "normalized_score"] = "reciprocal_rank",
    constant: int = 60,
) -> list[tuple[str, float]]:
    """Combines rankings, each with its best item first, into the k best `(id, score)` pairs.

    An item is an id, anything that has an `id`, or a pair of one of those and its score or distance.
    A hit earns `weight / (constant + rank)` from each ranking that has it, or under
    `normalized_score` its score there, scaled to run from 1 down to 0, times the weight.
    """
    if method not in ("reciprocal_rank", "normalized_score"):
        raise InputError(f"the method must be reciprocal_rank or normalized_score, not {method!r}")
    needs_score = method == "normalized_score"
    lists = [[_scored(item, needs_score) for item in _items(ranking)] for ranking in rankings]
    weights = [1.0] * len(lists) if weights is None else weights
    if len(weights) != len(lists):
        raise InputError(f"there are {len(lists)} rankings and {len(weights)} weights")
    return _native.fuse(list(zip(lists, weights, strict=True)), None if needs_score else constant, k)
