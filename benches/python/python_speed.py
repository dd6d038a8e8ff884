#!/usr/bin/env python3
"""Times the Python package beside bm25s and scikit-learn. README.md gives the method.

The exit status is 1 if the two vectorizers' matrices differ; no time decides it.
"""

import argparse
import hashlib
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

sys.path.append(str(Path(__file__).resolve().parent.parent / "compare"))

import queries
from common import Json, Report, pinned
from compare import machine
from corpus import entries_file

T = TypeVar("T")
K = 10
# The settings of each vectorizer, and the share of the corpus that it is fitted on: one in so many.
VECTORIZERS: dict[str, tuple[Json, int]] = {
    "defaults": ({}, 1),
    "bigrams": ({"ngram_range": (1, 2), "min_df": 2}, 1),
    "char_wb": ({"analyzer": "char_wb", "ngram_range": (3, 5)}, 10),
}


@dataclass
class Work:
    corpus: Path
    queries: list[str]
    rounds: int

    def texts(self, step: int = 1) -> list[str]:
        with self.corpus.open(encoding="utf-8") as lines:
            rows = (json.loads(line) for n, line in enumerate(lines) if n % step == 0)
            return [f"{row.get('title', '')} {row['text']}" for row in rows]

    def best(self, call: Callable[[], object]) -> float:
        """The least microseconds a query, after a round that warms up and compiles."""
        call()
        return min(timed(call)[1] for _ in range(self.rounds)) / len(self.queries) * 1e6


def megabytes(name: str) -> float:
    rows = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return next(int(row[1]) for row in rows if row[0] == f"{name}:") / 1024


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def measured(call: Callable[[], T]) -> tuple[T, Json]:
    """The call's seconds, and how far it raises the resident memory at its peak."""
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    result, seconds = timed(call)
    return result, {"s": seconds, "MB": megabytes("VmHWM") - before}


def lexmap_search(work: Work) -> Json:
    import lexmap

    texts = work.texts()
    index = lexmap.Index()
    _, figures = measured(lambda: index.put(texts, threads=1))
    figures["many"] = work.best(
        lambda: [found.ids for found in index.search_many(work.queries, K, threads=1)]
    )
    for name, searcher in [("Index", index), ("Reader", index.reader())]:
        added = []
        for text in work.queries * work.rounds:
            start = time.perf_counter()
            results = searcher.search(text, K)
            added.append((time.perf_counter() - start) * 1e6 - (results.took_us or 0))
        figures[name] = statistics.median(added)
    return figures


def bm25s_search(work: Work) -> Json:
    import bm25s
    import Stemmer

    tokenize = partial(
        bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
    )

    def build(texts: list[str]) -> bm25s.BM25:
        retriever = bm25s.BM25(backend="numba")
        retriever.index(tokenize(texts), show_progress=False)
        return retriever

    texts = work.texts()
    # Numba's compiling is not counted.
    build(texts[:100])
    retriever, figures = measured(lambda: build(texts))
    # bm25s refuses a batch whose first query has only stop words.
    batch = sorted(work.queries, key=len, reverse=True)
    figures["many"] = work.best(
        lambda: retriever.retrieve(tokenize(batch), k=K, n_threads=1, show_progress=False)
    )
    return figures


def fit_transform(engine: str, kind: str, work: Work) -> Json:
    import lexmap.sklearn
    from sklearn.feature_extraction import text

    settings, step = VECTORIZERS[kind]
    texts = work.texts(step)
    vectorizer = (lexmap.sklearn if engine == "lexmap" else text).TfidfVectorizer(**settings)
    matrix, figures = measured(lambda: vectorizer.fit_transform(texts))
    digest = hashlib.sha256(json.dumps(list(vectorizer.get_feature_names_out())).encode())
    for array in (matrix.indptr, matrix.indices, matrix.data):
        digest.update(array)
    return figures | {"digest": digest.hexdigest()}


def alone(job: Callable[[], Json]) -> Json:
    """Runs a job in a new process on one core, so that its memory counts against nothing else."""
    with pinned(1), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job).result()


def search(work: Work, report: Report) -> None:
    runs = {"lexmap": alone(partial(lexmap_search, work)), "bm25s": alone(partial(bm25s_search, work))}
    for name, key, unit in [("index", "s", "s"), ("index", "MB", "MB"), ("search_many", "many", "µs")]:
        report.costs(name, "", unit, {engine: figures[key] for engine, figures in runs.items()})
    report.add("added to a search", "", "µs", {name: runs["lexmap"][name] for name in ("Index", "Reader")})


def vectorize(work: Work, report: Report) -> None:
    for kind in VECTORIZERS:
        runs = {
            engine: alone(partial(fit_transform, engine, kind, work)) for engine in ("lexmap", "scikit-learn")
        }
        for unit in ("s", "MB"):
            report.costs(
                "fit_transform", kind, unit, {engine: figures[unit] for engine, figures in runs.items()}
            )
        report.agree("the matrices", [{kind: figures["digest"]} for figures in runs.values()])


def main() -> int:
    jobs = {"search": search, "vectorize": vectorize}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", choices=list(jobs), help="one of the two jobs")
    add("--corpus", type=Path, help="JSON Lines with title and text (default: entries)")
    add("--queries", type=Path, help="JSON Lines with text (default: drawn from the corpus)")
    add("--rounds", type=int, default=3, help="searches to take the quickest of (default: %(default)s)")
    add(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "lexmap-peers"), help="default: %(default)s"
    )
    add("--out", type=Path, help="a file for the figures, as JSON")
    args = parser.parse_args()
    corpus = args.corpus or entries_file(args.cache)
    work = Work(
        corpus, [query["text"] for query in queries.plain(queries.load(args.queries, corpus))], args.rounds
    )
    report = Report(setup={"machine": machine()})
    print(report.setup)
    for name in [args.only] if args.only else jobs:
        jobs[name](work, report)
    if args.out:
        args.out.write_text(json.dumps(asdict(report), indent=1) + "\n")
    return min(len(report.faults), 1)


if __name__ == "__main__":
    sys.exit(main())
