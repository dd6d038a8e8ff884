"""The top k beside PISA, through the pyterrier-pisa package."""

import json
import time
from pathlib import Path
from typing import Any

from bench import Bench, page, race
from common import Json
from engines import PLAIN

# PISA has no phrases and no excluded words. Each class gets the quickest of the algorithms that fit it.
ANY_WORD = ["maxscore", "block_max_maxscore", "block_max_wand"]
ALGORITHMS = {"or": ANY_WORD, "question": ANY_WORD, "and": ["ranked_and", "block_max_ranked_and"]}
REPEATS = 3


class Pisa:
    def __init__(self, articles: Path) -> None:
        from pyterrier_pisa import PisaIndex

        folder = str(articles.with_suffix(".pisa"))
        self.index: Any = PisaIndex(folder, text_field="text", stemmer="none", stops="none", threads=2)
        if not self.index.built():
            with articles.open(encoding="utf-8") as lines:
                rows = map(json.loads, lines)
                self.index.index({"docno": str(row["id"]), "text": row["text"]} for row in rows)

    def search(self, rows: list[Json], k: int, algorithm: str) -> tuple[float, dict[str, object]]:
        """The least mean microseconds of a whole batch, and each query's number of hits."""
        import pandas

        batch = pandas.DataFrame({"qid": row["id"], "query": row["text"].replace("+", "")} for row in rows)
        retriever = self.index.bm25(k1=1.2, b=0.75, num_results=k, threads=1, query_algorithm=algorithm)
        seconds = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            hits = retriever.transform(batch)
            seconds.append(time.perf_counter() - start)
        counts = hits["qid"].value_counts()
        return min(seconds) / len(rows) * 1e6, {row["id"]: int(counts.get(row["id"], 0)) for row in rows}


def pisa(bench: Bench) -> None:
    """The classes or, and and question, against PISA."""
    articles, folder = bench.articles(), bench.scratch / "lexmap"
    peer = Pisa(articles)
    bench.lexmap.index(folder, articles, PLAIN, 2)
    queries = bench.queries(articles)
    for k in filter(None, bench.ks):
        for kind, algorithms in ALGORITHMS.items():
            rows = [row for row in queries if row["class"] == kind]
            if not rows:
                continue
            times, totals = zip(*(peer.search(rows, k, name) for name in algorithms), strict=True)
            ours = race({"lexmap": bench.lexmap.search(folder, bench.saved(rows), k)}, 1)
            bench.report.costs(page(k), kind, "µs", {"pisa": min(times)} | ours.by_class(rows)[kind])
            # PISA passes over a required word that no document has, and then finds hits.
            found = {query: hits for query, hits in ours.totals["lexmap"].items() if hits}
            theirs = [{query: each[query] for query in found} for each in totals]
            bench.report.agree(f"{page(k)}: the numbers of hits", [found, *theirs])
