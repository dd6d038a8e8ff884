"""The comparison on an index larger than the memory that it is given."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import corpus
from bench import Bench, race
from common import Command, Json, parse_lines, size
from engines import PLAIN, tantivy
from memory import cap, evict, watch

GROWTH = 10
COLD_QUERIES = 100
LEAST_CAP = 32 << 20  # Under this a program cannot start, however small its index.
Searches = dict[str, Callable[[Path], Command]]


def large(bench: Bench) -> None:
    """Ten times --docs: the writer's memory, and queries from disk beside Tantivy."""
    docs = bench.docs * GROWTH
    corpora = {
        bench.docs: bench.articles(),
        docs: bench.large_corpus or corpus.articles_file(bench.cache, docs),
    }
    with corpora[docs].open("rb") as lines:
        if sum(1 for _ in lines) != docs:
            raise SystemExit(f"{corpora[docs]} must have {docs} documents, ten times --docs")
    bench.report.setup["documents"] = docs
    folders = {"lexmap": bench.scratch / "lexmap"}
    for memory in (64, 256):
        writing(bench, folders["lexmap"], corpora, memory)
    peer = tantivy(bench.cache)
    folders["tantivy"] = peer.cached_index(bench.cache, corpora[docs], docs, bench.scratch)
    bench.report.costs("size", "", "MB", {name: size(folder) / 1e6 for name, folder in folders.items()})
    searches: Searches = {
        "lexmap": lambda file: bench.lexmap.search(folders["lexmap"], file, 10, repeats=1),
        "tantivy": lambda file: peer.search(folders["tantivy"], file, 10, repeats=1),
    }
    rows = bench.queries(corpora[docs])
    random.Random(1).shuffle(rows)
    cold(bench, folders, searches, rows[:COLD_QUERIES])
    warm_and_capped(bench, folders, searches, rows)


def writing(bench: Bench, folder: Path, corpora: dict[int, Path], memory: int) -> None:
    """Leaves the index of the last corpus in `folder`."""
    micros, kind = {}, f"--memory {memory}"
    for docs, source in corpora.items():
        shutil.rmtree(folder, ignore_errors=True)
        index, merge = map(watch, bench.lexmap.indexing(folder, source, PLAIN, 2, memory))
        peaks = {"index": index.private_bytes / 2**20, "merge": merge.private_bytes / 2**20}
        bench.report.add(f"private memory, {docs}", kind, "MiB", peaks)
        micros[str(docs)] = (index.seconds + merge.seconds) / docs * 1e6
    small, big = micros.values()
    bench.report.add("time per document", kind, "µs", micros, big / small)


def latency(bench: Bench, work: str, micros: dict[str, list[float]]) -> None:
    bench.report.costs(work, "mean", "µs", {name: mean(times) for name, times in micros.items()})
    bench.report.costs(work, "median", "µs", {name: median(times) for name, times in micros.items()})


def cold(bench: Bench, folders: dict[str, Path], searches: Searches, rows: list[Json]) -> None:
    """Each query gets a new process, and none of the index in memory."""
    micros: dict[str, list[float]] = {}
    opening, read = {}, {}
    for name, search in searches.items():
        usages = []
        # The first run loads the program itself, and the second only opens the index.
        for batch in [rows[:1], [], *([row] for row in rows)]:
            evict(folders[name])
            usages.append(watch(search(bench.saved(batch))))
        opening[name] = usages[1].read_bytes / 1e3
        read[name] = mean(usage.read_bytes for usage in usages[2:]) / 1e3
        micros[name] = [parse_lines(usage.output)[0]["took_us"] for usage in usages[2:]]
    bench.report.costs("read to open", "", "kB", opening)
    latency(bench, "cold top 10", micros)
    bench.report.costs("cold top 10", "open + read", "kB", read)


def warm_and_capped(bench: Bench, folders: dict[str, Path], searches: Searches, rows: list[Json]) -> None:
    """One process answers all the queries: with all the memory it wants, and then under a cap."""
    commands = {name: search(bench.saved(rows)) for name, search in searches.items()}
    warm = race(commands, bench.rounds + 1)
    latency(bench, "warm top 10", {name: list(best.values()) for name, best in warm.micros.items()})
    bench.report.agree("the numbers of hits", warm.totals.values())
    limit = max(LEAST_CAP, min(map(size, folders.values())) // 4)
    usages = {}
    for name, command in commands.items():
        evict(folders[name])
        with cap(limit, bench.cgroup) as (method, prepare):
            usages[name] = watch(command, prepare)
    bench.report.setup["cap"] = {"method": method, "bytes": limit}
    print(f"capped at {limit >> 20} MiB by a {method}")
    answers = {name: parse_lines(usage.output) for name, usage in usages.items()}
    latency(
        bench, "capped top 10", {name: [row["took_us"] for row in found] for name, found in answers.items()}
    )
    bench.report.costs(
        "capped top 10",
        "read",
        "kB",
        {name: use.read_bytes / len(rows) / 1e3 for name, use in usages.items()},
    )
    bench.report.costs(
        "capped top 10", "private", "MiB", {name: use.private_bytes / 2**20 for name, use in usages.items()}
    )
    capped = {row["query_id"]: row["hits"] for row in answers["lexmap"]}
    bench.report.agree("the ids and scores under the cap", [warm.answers["lexmap"], capped])
