#!/usr/bin/env python3
"""Times a build on a local Ray cluster beside one process. README.md gives the method."""

import argparse
import os
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

# Ray reads these as it is imported.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_TOKEN=secrets.token_hex())
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_raylet_start_wait_time_s="120")

import lexmap
import pyarrow.json
import ray
from lexmap.ray import build_shards

BLOCKS = 8


def cpu_seconds(pid: int | str = "self") -> float:
    """Of a process and all below it, with those that have ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [
            child
            for each in Path(f"/proc/{pid}").glob("task/*/children")
            for child in each.read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0.0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def report(name: str, build: Callable[[str], object], runs: int) -> None:
    for run in range(1, runs + 1):
        with tempfile.TemporaryDirectory() as folder:
            start, used = time.perf_counter(), cpu_seconds()
            build(folder)
            print(
                f"{name}, run {run}: {time.perf_counter() - start:.1f} s, {cpu_seconds() - used:.1f} s of CPU"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSON Lines with ids, such as entries.jsonl")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    table = pyarrow.json.read_json(args.corpus)
    cores = len(os.sched_getaffinity(0))
    print(f"{len(table):,} documents, {table.nbytes / 1e6:.0f} MB, {cores} cores")
    report("one process", lambda folder: lexmap.Index(folder).put(table), args.runs)

    # With the dashboard off, Ray still starts its process, which asks cloud metadata servers where it is.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init("local", num_cpus=cores, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        size = -(-len(table) // BLOCKS)
        dataset = ray.data.from_arrow([table.slice(start, size) for start in range(0, len(table), size)])
        report("Ray", lambda folder: build_shards(dataset, folder, cores), args.runs)
    finally:
        ray.shutdown()


if __name__ == "__main__":
    main()
