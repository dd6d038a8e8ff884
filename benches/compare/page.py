"""What a Python application does on real text with the defaults, against Tantivy's Python package."""

import json
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from statistics import mean

import corpus
import queries
from bench import Bench
from common import Json, pinned, size

K = 10
REPEATS = 3
QUERIES = 150
# The total, and each hit's document and snippet.
Page = tuple[int, list[tuple[Json, str | None]]]


class Lexmap:
    def __init__(self, folder: Path, rows: list[Json]) -> None:
        self.index = import_module("lexmap").Index(folder)
        self.index.put(rows, threads=1)

    def page(self, text: str, snippets: bool) -> Page:
        hits = self.index.search(text, K, total=True, syntax='"' in text)
        return hits.total, [
            (hit.document, hit.snippet.html if snippets and hit.snippet else None) for hit in hits
        ]


class Tantivy:
    def __init__(self, folder: Path, rows: list[Json]) -> None:
        # A checker would take the folder of that name for the package.
        self.package = tantivy = import_module("tantivy")
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("id", stored=True, tokenizer_name="raw")
        for field in ("title", "text"):
            builder.add_text_field(field, stored=True, tokenizer_name="en_stem")
        self.schema = builder.build()
        self.index = tantivy.Index(self.schema, path=str(folder))
        writer = self.index.writer(256_000_000, 1)
        for row in rows:
            writer.add_document(tantivy.Document(**row))
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()

    def page(self, text: str, snippets: bool) -> Page:
        query = self.index.parse_query(text, ["title", "text"])
        found = self.searcher.search(query, K, count=True)
        documents = [self.searcher.doc(address) for _, address in found.hits]
        if not snippets:
            return found.count, [(document.to_dict(), None) for document in documents]
        marker = self.package.SnippetGenerator.create(self.searcher, query, self.schema, "text")
        return found.count, [(one.to_dict(), marker.snippet_from_doc(one).to_html()) for one in documents]


def micros(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e6


def page(bench: Bench) -> None:
    """The top 10 with its total, documents and snippets from Python, against Tantivy."""
    source = corpus.entries_file(bench.cache)
    with source.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in islice(lines, bench.docs)]
    bench.report.setup |= {"corpus": "entries", "documents": len(rows)}
    asked = bench.queries(source)
    texts = {
        "words": [row["text"] for row in queries.plain(asked) if row["class"] != "question"],
        "phrases": [row["text"] for row in asked if row["class"] == "phrase"],
    }
    engines: dict[str, Lexmap | Tantivy] = {}
    seconds = {}
    with pinned(1):
        for kind in (Tantivy, Lexmap):
            name = kind.__name__.lower()
            (bench.scratch / name).mkdir()
            start = time.perf_counter()
            engines[name] = kind(bench.scratch / name, rows)
            seconds[name] = time.perf_counter() - start
        for label, some in texts.items():
            for work, snippets in (("page with snippets", True), ("page with documents", False)):
                times = {
                    name: [
                        min(micros(partial(engine.page, text, snippets)) for _ in range(REPEATS))
                        for text in some[:QUERIES]
                    ]
                    for name, engine in engines.items()
                }
                if some:
                    bench.report.costs(work, label, "µs", {name: mean(each) for name, each in times.items()})
    bench.report.costs("index", "", "s", seconds)
    bench.report.costs("size", "", "MB", {name: size(bench.scratch / name) / 1e6 for name in engines})
