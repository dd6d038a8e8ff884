"""Searches shards that each have an actor, in two rounds: first for statistics, and then for hits."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import ray

from .. import _native
from .._records import listed
from .._results import Fetched, Results
from ..errors import InputError
from ._store import Files, Store, open_copy

# These need more of the other shards than their statistics.
_NEED_ONE_PROCESS = ("sort", "after", "group", "scorer", "feedback", "suggest", "correct", "complete")
# An actor only reads, so it can always be started again, and a call can be repeated.
_ACTOR_OPTIONS = {"max_restarts": -1, "max_task_retries": 3, "scheduling_strategy": "SPREAD"}
_DEFAULT_FACET_LIMIT = 10


class _ShardActor:
    def __init__(self, shard: Files | tuple[Store, str], fields: dict[str, str]) -> None:
        index = open_copy(shard if isinstance(shard, dict) else shard[0].read_shard(shard[1]))
        # A query may name a field that only other shards have met.
        if index.fields != fields:
            with index._transaction() as writer:
                writer._native.declare_kinds(fields)
        self._reader = index.reader()
        # The index is a copy, and a killed actor clears nothing away. Mapped files need no names.
        self._folder = index.path
        shutil.rmtree(self._folder, ignore_errors=True)

    def documents(self) -> int:
        return len(self._reader)

    def statistics(self, texts: list[str | None], options: dict[str, Any]) -> list[str]:
        return [self._reader._native.statistics(text, options) for text in texts]

    def search(
        self, texts: list[str | None], k: int, options: dict[str, Any], statistics: list[str]
    ) -> list[Results]:
        found = (
            self._reader._native.search(text, k, options, summed)
            for text, summed in zip(texts, statistics, strict=True)
        )
        return list(map(Results, found))


def _sum_counts(summaries: list[dict[str, Any]], member: str, key: str) -> dict[str, list[dict[str, Any]]]:
    """Each field's rows of counts, added up, in the order of their keys."""
    counts: dict[str, Counter[Any]] = {}
    for summary in summaries:
        for field, rows in summary.get(member, {}).items():
            counts.setdefault(field, Counter()).update({row[key]: row["count"] for row in rows})
    return {
        field: [{key: value, "count": n} for value, n in sorted(found.items())]
        for field, found in counts.items()
    }


def _sum_stats(parts: list[dict[str, Any]]) -> dict[str, Any]:
    filled = [part for part in parts if part["count"]] or parts[:1]
    stats = dict(filled[0])
    for name, combine in (("count", sum), ("min", min), ("max", max), ("sum", sum)):
        if stats.get(name) is not None:
            stats[name] = combine(part[name] for part in filled)
    return stats


def _merge(parts: list[Results], page: slice, facet_limit: int) -> Results:
    summaries = [json.loads(part._found.summary()) for part in parts]
    summary: dict[str, Any] = {"histograms": _sum_counts(summaries, "histograms", "from")}
    summary["facets"] = {
        field: sorted(rows, key=lambda row: -row["count"])[:facet_limit]
        for field, rows in _sum_counts(summaries, "facets", "value").items()
    }
    summary["stats"] = {
        field: _sum_stats([each["stats"][field] for each in summaries])
        for field in summaries[0].get("stats", {})
    }
    if summaries[0].get("total") is not None:
        summary["total"] = sum(each["total"] for each in summaries)
    # Strings compare by code point, which is the order of their UTF-8 bytes.
    ranked = sorted((hit for part in parts for hit in part), key=lambda hit: (-hit.score, hit.id))
    return Results(Fetched(ranked[page], json.dumps(summary)))


class ShardSearcher:
    """An actor for each shard, from `Shards.serve`. As a context manager, it stops them at the end.

    If an actor dies, Ray starts it again and repeats the call. A search that cannot hear from every
    shard raises, and never gives a part of the answer.
    """

    def __init__(
        self, store: Store, names: list[str], fields: dict[str, str], actor_options: dict[str, Any]
    ) -> None:
        # An actor that is started again reads its shard again, so the references must outlive it.
        self._shards = [
            (store, name) if store.is_shared else ray.put(store.read_shard(name)) for name in names
        ]
        actor: Any = ray.remote(_ShardActor).options(**_ACTOR_OPTIONS | actor_options)
        self._actors = [actor.remote(shard, fields) for shard in self._shards]
        self._documents: int = sum(self._ask("documents"))

    def _ask(self, method: str, *arguments: object) -> list[Any]:
        return list(ray.get([getattr(actor, method).remote(*arguments) for actor in self._actors]))

    def search(self, text: str | None = None, k: int = 10, **options: Any) -> Results:
        """As `Index.search` on one index of all the documents, with hits in the order of their scores."""
        return self.search_many([text], k, **options)[0]

    def search_many(self, texts: Iterable[str | None], k: int = 10, **options: Any) -> list[Results]:
        """`search` for each of `texts`, in the same two rounds."""
        if not self._actors:
            raise InputError("the searcher is closed")
        if refused := [name for name in _NEED_ONE_PROCESS if options.get(name) not in (None, False, "bm25")]:
            raise InputError(
                f"`{refused[0]}` needs the shards in one process; use Shards.pool or Shards.merge"
            )
        texts = listed(texts, "texts")
        k = options.pop("limit", k)
        offset = options.get("offset", 0)
        facet_limit = options.get("facet_limit")
        by_shard = self._ask("statistics", texts, options)
        statistics = [_native.sum_statistics(parts) for parts in zip(*by_shard, strict=True)]
        # A value that is rare in one shard may be among the commonest of all.
        whole = (
            options
            | {"offset": 0}
            | ({"facet_limit": sys.maxsize} if options.keys() & {"facet", "facet_unfiltered"} else {})
        )
        by_shard = self._ask("search", texts, offset + k, whole, statistics)
        limit = _DEFAULT_FACET_LIMIT if facet_limit is None else facet_limit
        return [
            _merge(list(parts), slice(offset, offset + k), limit) for parts in zip(*by_shard, strict=True)
        ]

    def close(self) -> None:
        """Stops the actors."""
        while self._actors:
            ray.kill(self._actors.pop())

    def __len__(self) -> int:
        return self._documents

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
