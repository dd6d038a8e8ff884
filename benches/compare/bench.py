"""What the jobs share: the settings of a run, and the timing of queries."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import corpus
import queries
from common import Command, Json, Report, parse_lines, run, write_lines
from engines import Lexmap


@dataclass
class Bench:
    lexmap: Lexmap
    peers: list[str]
    docs: int
    ks: list[int]
    rounds: int
    commits: int
    query_file: Path | None
    large_corpus: Path | None
    cgroup: Path | None
    cache: Path
    scratch: Path
    report: Report

    def articles(self) -> Path:
        self.report.setup |= {"corpus": "articles", "documents": self.docs}
        return corpus.articles_file(self.cache, self.docs)

    def queries(self, source: Path) -> list[Json]:
        self.report.setup["queries"] = self.query_file.name if self.query_file else "drawn from the corpus"
        return queries.load(self.query_file, source)

    def saved(self, rows: list[Json]) -> Path:
        return write_lines(self.scratch / "queries.jsonl", rows)


@dataclass
class Timings:
    """By engine, and then by query."""

    micros: dict[str, dict[str, float]]
    totals: dict[str, dict[str, object]]
    answers: dict[str, dict[str, object]]

    def by_class(self, rows: list[Json]) -> dict[str, dict[str, float]]:
        classes = defaultdict(list)
        for row in rows:
            classes[row["class"]].append(row["id"])
        return {
            kind: {name: mean(best[query] for query in ids) for name, best in self.micros.items()}
            for kind, ids in sorted(classes.items())
        }


def race(commands: dict[str, Command], rounds: int) -> Timings:
    """Runs the searches in turn, round after round, and keeps each query's best time."""
    timings = Timings(defaultdict(dict), defaultdict(dict), defaultdict(dict))
    for name, command in list(commands.items()) * rounds:
        for row in parse_lines(run(command)):
            query, best = row["query_id"], timings.micros[name]
            best[query] = min(best.get(query, math.inf), row["took_us"])
            timings.totals[name][query] = len(row["hits"]) if "hits" in row else row["total"]
            timings.answers[name][query] = row.get("hits", row.get("total"))
    return timings


def page(k: int) -> str:
    return f"top {k}" if k else "count"
