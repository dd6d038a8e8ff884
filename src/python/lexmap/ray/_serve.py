"""Searches shards that each have an actor. The library says what to ask them, and merges the answers."""

import itertools
import shutil
from collections.abc import Iterable, Mapping
from typing import Any, Self

import ray

from .. import _native
from .._records import listed
from .._results import Fetched, Results
from ..errors import InputError
from ._store import Files, Store, open_copy

# An actor only reads, so it can always be started again, and a call can be repeated.
_ACTOR_OPTIONS = {"max_restarts": -1, "max_task_retries": 3, "scheduling_strategy": "SPREAD"}

_Search = tuple[str | None, int, dict[str, Any]]
"""A text, k and the options."""


class _ShardActor:
    def __init__(self, shard: Files | tuple[Store, str], fields: dict[str, str]) -> None:
        index = open_copy(shard if isinstance(shard, dict) else shard[0].read_shard(shard[1]))
        # A query may name a field that only other shards have met.
        if missing := {name: fields[name] for name in fields.keys() - index.fields.keys()}:
            with index.writer() as writer:
                writer._native.declare_kinds(missing)
        self._reader = index.reader()
        # The index is a copy, and a killed actor clears nothing away. Mapped files need no names.
        self._folder = index.path
        shutil.rmtree(self._folder, ignore_errors=True)

    def documents(self) -> int:
        return len(self._reader)

    def _request(self, search: _Search) -> _native.ShardRequest:
        return _native.ShardRequest(self._reader._native, *search)

    def survey(self, searches: list[tuple[_Search, str]]) -> list[str]:
        return [self._request(search).survey(survey) for search, survey in searches]

    def search(self, searches: list[tuple[_Search, str]]) -> list[tuple[Results, str]]:
        ran = (self._request(search).run(survey) for search, survey in searches)
        return [(Results(found), part) for found, part in ran]

    def merge(
        self, searches: list[tuple[_Search, str]], parts: list[list[str]]
    ) -> list[tuple[str, list[tuple[int, int]]]]:
        each = zip(searches, parts, strict=True)
        return [self._request(search).merge(survey, own) for (search, survey), own in each]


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
        self._turns = itertools.count()
        self._documents: int = sum(self._ask("documents"))

    def _ask(self, method: str, *arguments: object) -> list[Any]:
        return list(ray.get([getattr(actor, method).remote(*arguments) for actor in self._actors]))

    def search(self, text: str | None = None, k: int = 10, **options: Any) -> Results:
        """As `Index.search` on one index of all the documents."""
        return self._run([(text, k, options)])[0]

    def search_many(
        self, texts: Iterable[str | None] | None = None, k: int = 10, *, vector: Any = None, **options: Any
    ) -> list[Results]:
        """As `Index.search_many`. All the searches share each round of calls."""
        if vector is None:
            if texts is None:
                raise InputError("give texts, a matrix of vectors, or both")
            return self._run([(text, k, options) for text in listed(texts, "texts")])
        is_named = isinstance(vector, Mapping)
        rows = [{field: row} for field in vector for row in vector[field]] if is_named else list(vector)
        texts = [None] * len(rows) if texts is None else listed(texts, "texts")
        if len(texts) != len(rows) or is_named and len(vector) != 1:
            raise InputError(f"give one matrix with a row for each of the {len(texts)} texts")
        return self._run(
            [(text, k, options | {"vector": row}) for text, row in zip(texts, rows, strict=True)]
        )

    def _run(self, searches: list[_Search]) -> list[Results]:
        if not self._actors:
            raise InputError("the searcher is closed")
        surveys = [(search, _native.Survey()) for search in searches]
        while pending := [(search, survey) for search, survey in surveys if not survey.is_complete()]:
            by_shard = self._ask("survey", [(search, survey.json()) for search, survey in pending])
            for (_, survey), *replies in zip(pending, *by_shard, strict=True):
                survey.add(replies)
        settled = [(search, survey.json()) for search, survey in surveys]
        by_search = list(zip(*self._ask("search", settled), strict=True))
        parts = [[part for _, part in answers] for answers in by_search]
        # Any shard can merge, so they take turns.
        merged = ray.get(self._actors[next(self._turns) % len(self._actors)].merge.remote(settled, parts))
        return [
            Results(Fetched((answers[shard][0][position] for shard, position in origins), summary))
            for answers, (summary, origins) in zip(by_search, merged, strict=True)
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
