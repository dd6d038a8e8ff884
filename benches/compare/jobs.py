"""The comparisons on indexes that fit in memory."""

import json
import random
import shutil
import subprocess
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import corpus
import queries
from bench import Bench, page, race
from common import HERE, Command, Json, pinned, run, size, words
from engines import PEERS, PLAIN, Peer, seekstorm, tantivy

UPDATE_COMMITS = 10


def against_peers(bench: Bench, articles: Path, rows: list[Json], peers: list[Peer] | None = None) -> None:
    peers = peers or [PEERS[name](bench.cache) for name in bench.peers]
    theirs = {
        peer.name: peer.cached_index(bench.cache, articles, bench.docs, bench.scratch) for peer in peers
    }
    ours, file = bench.scratch / "lexmap", bench.saved(rows)
    bench.lexmap.index(ours, articles, PLAIN, 2)
    for k in bench.ks:
        commands = {peer.name: peer.search(theirs[peer.name], file, k) for peer in peers}
        timings = race(commands | {"lexmap": bench.lexmap.search(ours, file, k)}, bench.rounds)
        for kind, micros in timings.by_class(rows).items():
            bench.report.costs(page(k), kind, "µs", micros)
        bench.report.agree(f"{page(k)}: the numbers of matches", timings.totals.values())
    bench.report.costs(
        "size", "", "MB", {name: size(path) / 1e6 for name, path in (theirs | {"lexmap": ours}).items()}
    )


def search(bench: Bench) -> None:
    """Each class of query on one segment and one thread, against both peers."""
    articles = bench.articles()
    against_peers(bench, articles, bench.queries(articles))


def phrases(bench: Bench) -> None:
    """The top 10 of phrases against SeekStorm, which also indexes runs of common words."""
    articles = bench.articles()
    rows = [row for row in bench.queries(articles) if row["class"] == "phrase"]
    against_peers(replace(bench, ks=[10], rounds=4 * bench.rounds), articles, rows, [seekstorm(bench.cache)])


def long(bench: Bench) -> None:
    """Queries of 100 words, against both peers."""
    articles = bench.articles()
    against_peers(bench, articles, queries.draw(articles, "100 words", 100, 100, " ".join, 30))


def index_both(bench: Bench, source: Path, flags: Command, mode: str) -> dict[str, Path]:
    """Both engines get the same cores, and finish the merges they began."""
    peer = tantivy(bench.cache)
    folders = {name: bench.scratch / name for name in ("tantivy", "lexmap")}
    for threads in (1, 2):
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        with pinned(threads):
            theirs = peer.index(folders["tantivy"], source, threads, mode)
            ours = bench.lexmap.index(folders["lexmap"], source, flags, threads)
        for stage, work in (("commit_s", "index to the commit"), ("merged_s", "index to one segment")):
            kind = "1 thread" if threads == 1 else f"{threads} threads"
            bench.report.costs(work, kind, "s", {"tantivy": theirs[stage], "lexmap": ours[stage]})
    bench.report.costs("size", "", "MB", {name: size(folder) / 1e6 for name, folder in folders.items()})
    return folders


def index(bench: Bench) -> None:
    """Indexing on one and two threads, against Tantivy, the faster peer at it."""
    index_both(bench, bench.articles(), PLAIN, "plain")


def head(source: Path, lines: int, target: Path) -> int:
    """Copies up to that many lines, and says how many there were."""
    with source.open("rb") as rows, target.open("wb") as out:
        return sum(out.write(row) > 0 for row in islice(rows, lines))


def entries(bench: Bench) -> None:
    """Real English with default settings, against Tantivy with its English stemmer."""
    source = bench.scratch / "entries.jsonl"
    documents = head(corpus.entries_file(bench.cache), bench.docs, source)
    bench.report.setup |= {"corpus": "entries", "documents": documents}
    folders = index_both(bench, source, [], "english")
    rows = queries.plain(bench.queries(source))
    file, peer = bench.saved(rows), tantivy(bench.cache)
    for k in bench.ks:
        commands = {
            "tantivy": peer.search(folders["tantivy"], file, k),
            "lexmap": bench.lexmap.search(folders["lexmap"], file, k, syntax=False),
        }
        for kind, micros in race(commands, bench.rounds).by_class(rows).items():
            bench.report.costs(page(k), kind, "µs", micros)


def updated(bench: Bench) -> None:
    """An index as the merge policy leaves it, with a tenth replaced, against its merged copy."""
    articles, binary = bench.articles(), bench.lexmap.binary
    folders = {name: bench.scratch / name for name in ("merged", "updated")}
    changes, chosen = (
        bench.scratch / "changes.jsonl",
        set(random.Random(1).sample(range(bench.docs), bench.docs // 10)),
    )
    with articles.open("rb") as lines, changes.open("wb") as out:
        out.writelines(line for number, line in enumerate(lines) if number in chosen)
    run([binary, "index", folders["updated"], articles, *PLAIN, "--threads", 2])
    every = max(1, len(chosen) // UPDATE_COMMITS)
    run([binary, "index", folders["updated"], changes, "--threads", 2, "--commit-every", every])
    bench.report.setup["updated"] = json.loads(run([binary, "stats", folders["updated"], "--json"]))
    print("updated index:", bench.report.setup["updated"])
    shutil.copytree(folders["updated"], folders["merged"])
    run([binary, "merge", folders["merged"]])
    rows = bench.queries(articles)
    file = bench.saved(rows)
    for k in bench.ks:
        timings = race(
            {name: bench.lexmap.search(folder, file, k) for name, folder in folders.items()}, bench.rounds
        )
        for kind, micros in timings.by_class(rows).items():
            bench.report.add(page(k), kind, "µs", micros, micros["updated"] / micros["merged"])
        bench.report.agree(f"{page(k)}: the ids and scores", timings.answers.values())


def threads(bench: Bench) -> None:
    """Top 10 on two threads that share one reader, against one thread."""
    articles, folder = bench.articles(), bench.scratch / "lexmap"
    bench.lexmap.index(folder, articles, PLAIN, 2)
    example: Command = ["--manifest-path", HERE.parent.parent / "Cargo.toml", "--example", "threads"]
    file = bench.saved(bench.queries(articles))
    rates = json.loads(run(["cargo", "run", "-q", "--release", *example, folder, file]))
    for kind in ("shared", "apart"):
        values = {"one thread": rates["one"], "two threads": rates[kind]}
        bench.report.add("top 10", kind, "per s", values, rates[kind] / rates["one"])


def acknowledgements(command: Command) -> list[float]:
    """The moment at which each line of output arrived."""
    with subprocess.Popen(words(command), stdout=subprocess.PIPE) as process:
        moments = [time.perf_counter() for _ in process.stdout or ()]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return moments


def commits(bench: Bench) -> None:
    """Durable commits of one document a second, at the start and after many, against Tantivy."""
    source, window = bench.scratch / "commits.jsonl", max(1, bench.commits // 10)
    wanted = bench.commits + window + 1
    if head(bench.articles(), wanted, source) < wanted:
        raise SystemExit(f"--commits {bench.commits} needs --docs {wanted} or more")
    bench.report.setup |= {"documents": wanted, "window": window}
    ours: Command = [bench.lexmap.binary, "index", bench.scratch / "lexmap", source, "--threads", 1]
    moments = {
        "tantivy": acknowledgements(
            [*tantivy(bench.cache).program, "commits", bench.scratch / "tantivy", source]
        ),
        "lexmap": acknowledgements([*ours, "--commit-every", 1, "--json"]),
    }
    for kind, first in (("at the start", 0), (f"after {bench.commits}", bench.commits)):
        rates = {name: window / (times[first + window] - times[first]) for name, times in moments.items()}
        bench.report.add("commits", kind, "per s", rates, rates["lexmap"] / rates["tantivy"])
