#!/usr/bin/env python3
"""Times lexmap beside its peers, and writes the figures as JSON.

The first run builds the corpus and the peers under --cache. The exit status is 1 if answers that
must agree do not; no time decides it. README.md gives the method.
"""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import jobs
import writing
from applications import applications
from bench import Bench
from common import Json, Report
from engines import PEERS, Lexmap
from large import large
from page import page
from pisa import pisa
from small_writes import writes

JOBS = {
    job.__name__: job
    for job in (
        page,
        jobs.search,
        jobs.phrases,
        applications,
        pisa,
        jobs.index,
        jobs.entries,
        jobs.updated,
        jobs.long,
        jobs.threads,
        writes,
        jobs.commits,
        writing.latency,
        writing.scaling,
        large,
    )
}


def machine() -> Json:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gib": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30),
    }


def arguments() -> argparse.Namespace:
    listing = "jobs:\n" + "\n".join(f"  {name:12} {job.__doc__}" for name, job in JOBS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", default=["search", "index"], help="default: search index")
    add("--lexmap", type=Path, help="a binary to time (default: build this checkout)")
    add("--docs", type=int, default=1_000_000, help="documents in the corpus (default: %(default)s)")
    add("--queries", type=Path, help="JSON Lines with text, id and class (default: drawn from the corpus)")
    add("--peers", nargs="+", choices=list(PEERS), default=list(PEERS), help="for search and long")
    add("--k", nargs="+", type=int, default=[10, 100, 1000, 0], help="hits per query; 0 counts the matches")
    add("--rounds", type=int, default=2, help="processes per engine and k (default: %(default)s)")
    add(
        "--commits",
        type=int,
        default=10_000,
        help="before the second reading of commits (default: %(default)s)",
    )
    add("--large-corpus", type=Path, help="an existing articles file for large")
    add(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "lexmap-peers"), help="default: %(default)s"
    )
    add("--cgroup", type=Path, help="for large: a cgroup of yours, to make the capped one under")
    add("--out", type=Path, help="other jobs' figures in it are kept (default: results.json in the cache)")
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job is called {min(unknown)}; choose from {', '.join(JOBS)}")
    return args


def main() -> int:
    args = arguments()
    cache = args.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    lexmap = Lexmap(args.lexmap.resolve()) if args.lexmap else Lexmap.build()
    out, faults = args.out or cache / "results.json", 0
    for name in args.jobs:
        print(f"== {name}", flush=True)
        report = Report(setup={"machine": machine()})
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            bench = Bench(
                lexmap=lexmap,
                peers=args.peers,
                docs=args.docs,
                ks=args.k,
                rounds=args.rounds,
                commits=args.commits,
                query_file=args.queries,
                large_corpus=args.large_corpus,
                cgroup=args.cgroup,
                cache=cache,
                scratch=Path(scratch),
                report=report,
            )
            JOBS[name](bench)
        results = json.loads(out.read_text()) if out.exists() else {}
        out.write_text(json.dumps(results | {name: asdict(report)}, indent=1) + "\n")
        faults += len(report.faults)
    print(f"wrote {out}")
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
