"""How the writer's commits and threads behave, with no peer."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import median

import corpus
from bench import Bench
from common import Command, pinned, run
from engines import PLAIN
from jobs import acknowledgements

COMMIT_EVERY = 500


def latency(bench: Bench) -> None:
    """The time from one commit of 500 documents to the next, while merges run."""
    source = corpus.entries_file(bench.cache)
    bench.report.setup |= {"corpus": "entries", "commit every": COMMIT_EVERY}
    index: Command = [bench.lexmap.binary, "index", bench.scratch / "lexmap", source, "--threads", 2]
    with pinned(2):
        moments = acknowledgements([*index, "--commit-every", COMMIT_EVERY, "--json"])
    gaps = [(later - earlier) * 1000 for earlier, later in pairwise(moments)]
    values = {"median": median(gaps), "worst": max(gaps)}
    bench.report.add("commit", "", "ms", values, values["worst"] / values["median"])


def scaling(bench: Bench) -> None:
    """One load on two threads, against two loads side by side on one thread each."""
    articles = bench.articles()

    def load(name: str, threads: int) -> float:
        folder = bench.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        start = time.perf_counter()
        run([bench.lexmap.binary, "index", folder, articles, *PLAIN, "--threads", threads])
        return bench.docs / (time.perf_counter() - start)

    with pinned(2), ThreadPoolExecutor() as pool:
        apart = sum(pool.map(load, ("first", "second"), (1, 1)))
        together = load("both", 2)
    values = {"two processes": apart, "two threads": together}
    bench.report.add("documents", "", "per s", values, together / apart)
