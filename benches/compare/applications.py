"""The searches that applications make, against Tantivy's Python package.

`articles` gets a title, which is its first six words, a skewed keyword and a uniform number.
"""

import json
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

import queries
from bench import Bench, race
from common import Command, Json, write_lines

FIELDS: Command = ["--text", "title,text", "--keyword", "tag", "--number", "price"]
REPEATS = 3
QUERIES = 150
# Tantivy takes long over typos.
TYPO_QUERIES = 60


def records(articles: Path) -> Iterator[Json]:
    rng = random.Random(1)
    with articles.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            words = row["text"].split(" ", 6)
            yield {
                "id": row["id"],
                "title": " ".join(words[:6]),
                "text": words[-1],
                "tag": f"t{int(rng.paretovariate(0.7)) % 200}",
                "price": rng.randrange(100_000),
            }


class Tantivy:
    def __init__(self, articles: Path) -> None:
        # A checker would take the folder of that name for the package.
        tantivy = import_module("tantivy")
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("title")
        schema.add_text_field("text")
        schema.add_text_field("tag", tokenizer_name="raw", fast=True, index_option="basic")
        schema.add_integer_field("price", indexed=True, fast=True)
        folder = articles.with_suffix(".tantivy-py")
        folder.mkdir(exist_ok=True)
        self.index: Any = tantivy.Index(schema.build(), path=str(folder))
        if not self.index.searcher().num_docs:
            # Enough memory for one segment.
            writer = self.index.writer(2_000_000_000, 1)
            for record in records(articles):
                writer.add_json(json.dumps(record))
            writer.commit()
            writer.wait_merging_threads()
            self.index.reload()
        self.searcher: Any = self.index.searcher()

    def top(self, query: object, **options: object) -> object:
        return self.searcher.search(query, 10, count=False, **options)

    def count(self, query: object) -> object:
        return self.searcher.search(query, 1, count=True)

    def facet(self, query: object) -> object:
        return self.top(query), self.searcher.aggregate(query, {"tags": {"terms": {"field": "tag"}}})

    def micros(
        self, texts: list[str], search: Callable[[object], object] | None = None, **parsing: object
    ) -> float:
        def once(text: str) -> float:
            start = time.perf_counter()
            (search or self.top)(self.index.parse_query(text, ["title", "text"], **parsing))
            return (time.perf_counter() - start) * 1e6

        return mean(min(once(text) for _ in range(REPEATS)) for text in texts)


def applications(bench: Bench) -> None:
    """Weights, filters, facets, sorts, typos and search as you type, against Tantivy."""
    articles, folder = bench.articles(), bench.scratch / "lexmap"
    peer = Tantivy(articles)
    source = write_lines(bench.scratch / "records.jsonl", records(articles))
    bench.lexmap.index(folder, source, [*FIELDS, "--analyzer", "simple", "--no-store"], 2)
    plain = queries.plain([row for row in bench.queries(articles) if row["class"] in ("or", "all")])
    texts = [row["text"] for row in plain if " " in row["text"]][:QUERIES]

    def ours(texts: list[str], *flags: str) -> float:
        file = bench.saved([{"id": str(n), "text": text} for n, text in enumerate(texts)])
        command = [*bench.lexmap.search(folder, file, 10, REPEATS, syntax=False), *flags]
        return mean(race({"lexmap": command}, 1).micros["lexmap"].values())

    def each(pattern: str) -> list[str]:
        return [pattern.format(text) for text in texts]

    def report(name: str, own: float, other: float) -> None:
        bench.report.costs(name, "", "µs", {"tantivy": other, "lexmap": own})

    boosts = {"title": 3.0}
    report("title weighs 3", ours(texts, "--weight", "title=3"), peer.micros(texts, field_boosts=boosts))
    for name, own, other in [
        ("title only", "title:({})", "title:({})"),
        ("words and a keyword", "({}) tag:t9", "+({}) +tag:t9"),
        ("words and a narrow range", "({}) price:0..100", "+({}) +price:[0 TO 100]"),
        ("words and a wide range", "({}) price:0..10000", "+({}) +price:[0 TO 10000]"),
    ]:
        report(name, ours(each(own), "--syntax"), peer.micros(each(other)))
    ends = [(low, low + 100) for low in range(0, 20_000, 1000)]
    report(
        "a range, counted",
        ours([f"price:{low}..{high}" for low, high in ends], "--syntax", "--count"),
        peer.micros([f"price:[{low} TO {high}]" for low, high in ends], peer.count),
    )
    tags = [f"tag:t{n}" for n in range(1, 20)]
    report("a keyword, listed", ours(tags, "--syntax"), peer.micros(tags))
    report("words and a facet", ours(texts, "--facet", "tag"), peer.micros(texts, peer.facet))
    report("a facet of everything", ours(["*"], "--syntax", "--facet", "tag"), peer.micros(["*"], peer.facet))
    by_price = partial(peer.top, order_by_field="price")
    report("words, sorted", ours(texts, "--sort", "price:desc"), peer.micros(texts, by_price))
    few = texts[:TYPO_QUERIES]
    typos = dict.fromkeys(("title", "text"), (False, 2, True))
    report("typos", ours(few, "--fuzzy"), peer.micros(few, fuzzy_fields=typos))

    # Tantivy has no like search, so these are given in plain searches.
    typed = [text[: text.rindex(" ") + 3] for text in few]
    for name, flags in [("as you type", ["--prefix"]), ("the same, with typos", ["--prefix", "--fuzzy"])]:
        values = {"plain": ours(texts), "lexmap": ours(typed, *flags)}
        bench.report.add(name, "", "µs", values, values["lexmap"] / values["plain"])
