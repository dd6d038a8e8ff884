#!/usr/bin/env python3
"""Times exact nearest neighbours beside Faiss's flat and HNSW indexes, and in a large index from the disk.

It needs Linux. Both files hold unit vectors as 32-bit floats, a row each. See docs/performance.md.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import fmean, median
from typing import Any

import lexmap
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Search = Callable[[Vectors], list[int]]

K = 10
# Each vector is in one of these, at random, and a filter keeps the first few.
GROUPS = 1000
KEPT = (1000, 100, 1)
HNSW_LINKS, HNSW_BUILD_WIDTH, HNSW_WIDTHS = 16, 100, (32, 128, 512)
LARGE = 1_000_000


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def milliseconds(search: Callable[[Vectors], object], queries: Vectors) -> float:
    return 1e3 * fmean(min(seconds(partial(search, query)) for _ in range(2)) for query in queries)


def recall(search: Search, queries: Vectors, scores: NDArray[np.float64]) -> float:
    """The share of the hits that are among the true top k. Of equal scores, any will do."""
    floors = np.partition(scores, -K)[:, -K] - 1e-6
    each = zip(queries, scores, floors, strict=True)
    return fmean(np.sum(row[search(query)] >= floor) / K for query, row, floor in each)


def put(index: lexmap.Index, vectors: Vectors, groups: NDArray[np.int64]) -> None:
    index.put({"id": n, "group": groups[n], "emb": vector} for n, vector in enumerate(vectors))


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def beside_faiss(folder: Path, vectors: Vectors, queries: Vectors) -> None:
    faiss = import_module("faiss")
    groups = np.random.default_rng(1).integers(0, GROUPS, len(vectors))
    index, flat = lexmap.Index(folder, number=["group"], vector=["emb"]), faiss.IndexFlatIP(vectors.shape[1])
    graph = faiss.IndexHNSWFlat(vectors.shape[1], HNSW_LINKS, faiss.METRIC_INNER_PRODUCT)
    graph.hnsw.efConstruction = HNSW_BUILD_WIDTH
    flat.add(vectors)
    print(f"lexmap is built in {seconds(partial(put, index, vectors, groups)):.1f} s, on all cores")
    print(f"HNSW is built in {seconds(partial(graph.add, vectors)):.1f} s, on all cores")
    print(f"the index takes {size(folder) / vectors.nbytes:.2f} times the floats' bytes")
    faiss.omp_set_num_threads(1)
    scores = queries.astype(np.float64) @ vectors.astype(np.float64).T

    def ours(options: dict[str, Any], query: Vectors) -> list[int]:
        return list(map(int, index.search(vector=query, k=K, **options).ids))

    def theirs(search: Callable[..., Any], options: object, query: Vectors) -> list[int]:
        return [row for row in search(query[None], K, params=options)[1][0] if row >= 0]

    for kept in KEPT:
        bits = np.packbits(groups < kept, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(vectors), faiss.swig_ptr(bits))
        narrow = {"sel": selector} if kept < GROUPS else {}
        searches: dict[str, Search] = {
            "lexmap": partial(ours, {"filter": {"group": {"<": kept}}} if narrow else {}),
            "flat": partial(theirs, flat.search, faiss.SearchParameters(**narrow)),
        }
        for width in HNSW_WIDTHS:
            options = faiss.SearchParametersHNSW(efSearch=width, **narrow)
            searches[f"HNSW {width}"] = partial(theirs, graph.search, options)
        for name, search in searches.items():
            found = recall(search, queries, np.where(groups < kept, scores, -2))
            print(
                f"{kept:4} of {GROUPS}  {name:9}{milliseconds(search, queries):7.2f} ms  recall {found:.3f}"
            )
    for name, batch in (
        ("lexmap", lambda rows: index.search_many(vector=rows, k=K, threads=1)),
        ("flat", lambda rows: flat.search(rows, K)),
    ):
        print(f"in a batch    {name:9}{milliseconds(batch, queries[None]) / len(queries):7.2f} ms")


def read_megabytes() -> float:
    counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters["read_bytes"]) / 1e6


def from_the_disk(folder: Path, queries: Vectors) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start, index = read_megabytes(), lexmap.Index.open(folder)

    def search(query: Vectors, threads: int = 1) -> object:
        return index.search(vector=query, k=K, threads=threads)

    first = seconds(partial(search, queries[0]))
    print(f"the first search: {first:.2f} s, {read_megabytes() - start:.0f} MB read")
    later = median(seconds(partial(search, query)) for query in queries[1:])
    print(f"the others: {later * 1e3:.1f} ms at the median, {read_megabytes() - start:.0f} MB read in all")
    warm, shared = (milliseconds(partial(search, threads=threads), queries) for threads in (1, 0))
    print(f"warm: {warm:.1f} ms, and {shared:.1f} ms on all cores")


def large(folder: Path, vectors: Vectors, queries: Vectors) -> None:
    """Each of its vectors is a real one plus half of another."""
    random = np.random.default_rng(2)
    mixed = vectors[random.integers(0, len(vectors), LARGE)]
    mixed += vectors[random.integers(0, len(vectors), LARGE)] / np.float32(2)
    with lexmap.Index(folder, number=["group"], vector=["emb"]) as index:
        built = seconds(partial(put, index, mixed, random.integers(0, GROUPS, LARGE)))
    print(f"{LARGE:,} vectors are built in {built:.0f} s, and take {size(folder) / 1e6:.0f} MB")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(from_the_disk, (folder, queries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["faiss", "large"])
    parser.add_argument("vectors", type=Path, help="a .npy file")
    parser.add_argument("queries", type=Path, help="a .npy file")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        job = beside_faiss if args.job == "faiss" else large
        job(Path(folder), np.load(args.vectors), np.load(args.queries))


if __name__ == "__main__":
    main()
