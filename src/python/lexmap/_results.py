"""What a search returns."""

import copy
import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, overload

# The hits that a repr shows.
_SHOWN = 20


@dataclass(frozen=True)
class Snippet:
    """The passage of a document that best shows why it matched."""

    field: str
    text: str
    ranges: list[tuple[int, int]]
    """The matches, as slices of `text`."""
    html: str
    """The text, escaped, with the matches marked."""
    start: int = 0
    """Where the text starts in the field's value."""
    value: int = 0
    """Which value that is, if the field is a list."""

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


_Sides = tuple[float, float | None]
_SnippetParts = tuple[str, str, list[tuple[int, int]], str, int, int]


def _snippet(parts: _SnippetParts) -> Snippet:
    # A frozen class's own constructor takes as long as finding the passage.
    snippet = object.__new__(Snippet)
    own = snippet.__dict__
    own["field"], own["text"], own["ranges"], own["html"], own["start"], own["value"] = parts
    return snippet


class Found(Protocol):
    """The native result of one search, or a copy of it. Hits go by position, as shards may share an id."""

    def hits(self) -> list[tuple[str, float]]: ...
    def sides(self, position: int) -> _Sides | None: ...
    def total(self) -> int | None: ...
    def summary(self) -> str: ...
    def document(self, position: int) -> dict[str, Any]: ...
    def snippets(self, position: int, all: bool) -> list[_SnippetParts]: ...


class Fetched:
    """A `Found` that needs no index, and so can travel to another process."""

    def __init__(self, hits: Iterable["Hit"], summary: str = "{}") -> None:
        self._hits = [
            (
                hit.id,
                hit.score,
                hit.document,
                [hit._found.snippets(hit._position, all) for all in (False, True)],
                hit._found.sides(hit._position),
            )
            for hit in hits
        ]
        self._summary = summary

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "pairs" not in state:
            return self.__dict__.update(state)
        # Release 0.2 kept each part by id, and its snippets had no place.
        self._summary, self._hits = state["summary_json"], []
        for id, score in state["pairs"]:
            snippet: list[Any] = [(*parts, 0, 0) for parts in [state["snippets"].get(id)] if parts]
            self._hits.append((id, score, json.loads(state["sources"].get(id) or "{}"), [snippet, []], None))

    def hits(self) -> list[tuple[str, float]]:
        return [hit[:2] for hit in self._hits]

    def sides(self, position: int) -> _Sides | None:
        return self._hits[position][4]

    def total(self) -> int | None:
        total: int | None = json.loads(self._summary).get("total")
        return total

    def summary(self) -> str:
        return self._summary

    def document(self, position: int) -> dict[str, Any]:
        return copy.deepcopy(self._hits[position][2])

    def snippets(self, position: int, all: bool) -> list[_SnippetParts]:
        return self._hits[position][3][all]


class Hit:
    """One document that a search found. Its record and snippet are read when they are asked for."""

    __slots__ = ("_found", "_position", "_snippet", "id", "score")

    def __init__(self, id: str, score: float, found: Found, position: int = 0) -> None:
        self.id = id
        self.score = score
        self._found = found
        self._position = position
        self._snippet: Snippet | None = None

    @property
    def scores(self) -> dict[str, Any]:
        """The `text`'s score, and the `vector`'s similarity or None, of which a hybrid score is made."""
        text, vector = self._found.sides(self._position) or (self.score, None)
        return {"text": text, "vector": vector}

    @property
    def document(self) -> dict[str, Any]:
        """The record as it was put, from the commit that was searched."""
        return self._found.document(self._position)

    @property
    def snippet(self) -> Snippet | None:
        """None if the document has no stored text."""
        if self._snippet is None and (found := self._found.snippets(self._position, False)):
            self._snippet = _snippet(found[0])
        return self._snippet

    @property
    def snippets(self) -> list[Snippet]:
        """As many passages as the search's `snippets` asked for, if the document has that many."""
        return [_snippet(parts) for parts in self._found.snippets(self._position, True)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __reduce__(self) -> tuple[Any, ...]:
        return Hit, (self.id, self.score, Fetched([self]), 0)

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4g})"


class Results(Sequence[Hit]):
    """The hits of a search, best first, with whatever else it was asked for."""

    __slots__ = ("_found", "_hits", "_summary")

    def __init__(self, found: Found) -> None:
        self._found = found
        self._hits: list[Hit] | None = None
        self._summary: dict[str, Any] | None = None

    def _list(self) -> list[Hit]:
        if self._hits is None:
            self._hits = [
                Hit(id, score, self._found, at) for at, (id, score) in enumerate(self._found.hits())
            ]
        return self._hits

    def _member(self, name: str) -> Any:
        if self._summary is None:
            self._summary = json.loads(self._found.summary())
        return self._summary.get(name)

    @property
    def ids(self) -> list[str]:
        return [id for id, _ in self._found.hits()]

    @property
    def scores(self) -> list[float]:
        return [score for _, score in self._found.hits()]

    @property
    def total(self) -> int | None:
        """The exact number of matches, after `total=True`."""
        return self._found.total()

    @property
    def facets(self) -> dict[str, dict[Any, int]]:
        """For each field of `facet`, its commonest values with their counts."""
        facets = self._member("facets") or {}
        return {name: {row["value"]: row["count"] for row in rows} for name, rows in facets.items()}

    @property
    def histograms(self) -> dict[str, dict[Any, int]]:
        """For each field of `histogram`, the start of each bucket with its count."""
        histograms = self._member("histograms") or {}
        return {name: {row["from"]: row["count"] for row in rows} for name, rows in histograms.items()}

    @property
    def histogram_facets(self) -> dict[str, dict[Any, dict[Any, int]]]:
        """As `histograms`, with each bucket's commonest values of `histogram_by` and their counts."""
        return {
            name: {
                row["from"]: {item["value"]: item["count"] for item in row.get("facet", ())} for row in rows
            }
            for name, rows in (self._member("histograms") or {}).items()
        }

    @property
    def stats(self) -> dict[str, dict[str, Any]]:
        """For each field of `stats`, the `count`, `min`, `max` and `sum` of its values."""
        return self._member("stats") or {}

    @property
    def next(self) -> str | None:
        """After a `sort`, the `after` that gives the next page. None on the last page."""
        cursor: str | None = self._member("next")
        return cursor

    @property
    def suggestion(self) -> str | None:
        """After `suggest=True` or `correct=True`, the query with its unknown words corrected."""
        text: str | None = self._member("suggestion")
        return text

    @property
    def completions(self) -> list[str]:
        """After `complete=True`, the query with its last word finished in each likely way."""
        return self._member("completions") or []

    @property
    def took_us(self) -> float | None:
        """The microseconds that the library took, from the query's text to the hits' ids."""
        took: float | None = self._member("took_us")
        return took or None

    def to_pandas(self) -> Any:
        """A table with each hit's `id`, its `score`, and the members of its record.

        A record's own `score` becomes `score_`.
        """
        import pandas

        def row(hit: Hit) -> dict[str, Any]:
            record = {"score_" if key == "score" else key: value for key, value in hit.document.items()}
            return {"id": hit.id, "score": hit.score} | record | {"id": hit.id}

        return pandas.DataFrame(map(row, self), columns=None if self else ["id", "score"])

    @overload
    def __getitem__(self, position: int) -> Hit: ...
    @overload
    def __getitem__(self, position: slice) -> list[Hit]: ...
    def __getitem__(self, position: int | slice) -> Hit | list[Hit]:
        return self._list()[position]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._list())

    def __len__(self) -> int:
        return len(self._list())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results | list) and self._list() == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (Fetched(self, self._found.summary()),)

    def __repr__(self) -> str:
        hits = [repr(hit) for hit in self[:_SHOWN]] + ["..."] * (len(self) > _SHOWN)
        total = "" if self.total is None else f", total={self.total}"
        return f"Results([{', '.join(hits)}]{total})"

    def _repr_html_(self) -> str:
        rows = []
        for hit in self[:_SHOWN]:
            snippet = hit.snippet
            cells = html.escape(hit.id), f"{hit.score:.3f}", snippet.html if snippet else ""
            rows.append("".join(f'<td style="text-align:left">{cell}</td>' for cell in cells))
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        caption = f"{len(rows)} of {len(self) if self.total is None else self.total} hits"
        # The classes keep a notebook from reading dollar signs in the text as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>'
            f"<tr><th>id</th><th>score</th><th>snippet</th></tr>{body}</table>"
        )
