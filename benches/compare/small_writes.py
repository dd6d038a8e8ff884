"""An application's small durable writes from Python, against SQLite FTS5."""

import json
import multiprocessing
import sqlite3
import time
from collections.abc import Callable
from importlib import import_module
from itertools import islice
from pathlib import Path
from statistics import median

import corpus
from bench import Bench
from common import Json

# The documents that both start with, and those of each round.
START, EACH = 50_000, 200
ROUNDS = 5
PROCESSES = 4
LARGE_DOCUMENTS, LARGE_CHARACTERS = 10, 200_000
BATCH = 1000


class Lexmap:
    def __init__(self, folder: Path) -> None:
        self.index = import_module("lexmap").Index(folder / "lexmap", keyword=["flag"])

    def put(self, rows: list[Json]) -> None:
        self.index.put(rows)

    def find(self, word: str) -> int:
        return len(self.index.search(word))

    def flag(self, id: str, value: str) -> None:
        self.index.update({"id": id, "flag": value})


class Sqlite:
    def __init__(self, folder: Path) -> None:
        self.db = sqlite3.connect(folder / "sqlite", timeout=60)
        self.db.executescript("""
            pragma journal_mode = wal;
            pragma synchronous = full;
            create table if not exists flags(id text unique, flag);
            create virtual table if not exists texts using fts5(text, tokenize = porter);
        """)

    def put(self, rows: list[Json]) -> None:
        with self.db:
            for row in rows:
                number = self.db.execute("insert into flags values(:id, :flag)", row).lastrowid
                self.db.execute("insert into texts(rowid, text) values(?, ?)", (number, row["text"]))

    def find(self, word: str) -> int:
        return len(self.db.execute("select rowid from texts(?) order by rank limit 10", [word]).fetchall())

    def flag(self, id: str, value: str) -> None:
        with self.db:
            self.db.execute("update flags set flag = ? where id = ?", (value, id))


Store = Lexmap | Sqlite


def put_one(store: Store, rows: list[Json]) -> None:
    for row in rows:
        store.put([row])


def open_and_put(kind: type[Store], folder: Path, rows: list[Json]) -> None:
    put_one(kind(folder), rows)


def flag_large(store: Store, rows: list[Json]) -> None:
    for n, row in enumerate(rows):
        store.flag(f"large{n % LARGE_DOCUMENTS}", row["id"])


def writes(bench: Bench) -> None:
    """Commits of one document or one flag from Python, against SQLite FTS5."""
    bench.report.setup |= {"corpus": "entries", "documents": START, "sqlite": sqlite3.sqlite_version}
    with (
        corpus.entries_file(bench.cache).open(encoding="utf-8") as lines,
        multiprocessing.get_context("spawn").Pool(PROCESSES) as pool,
    ):
        rows = (
            {"id": str(n), "text": json.loads(line)["text"], "flag": "new"} for n, line in enumerate(lines)
        )
        first = list(islice(rows, START))
        large = " ".join(row["text"] for row in first)[:LARGE_CHARACTERS]
        first += [{"id": f"large{n}", "text": large, "flag": "new"} for n in range(LARGE_DOCUMENTS)]
        stores: dict[str, Store] = {"sqlite": Sqlite(bench.scratch), "lexmap": Lexmap(bench.scratch)}
        for store in stores.values():
            store.put(first)

        def put_and_find(store: Store, rows: list[Json]) -> None:
            for row in rows:
                word = f"unique{row['id']}"
                store.put([row | {"text": f"{row['text']} {word}"}])
                if store.find(word) != 1:
                    bench.report.faults.append(f"{type(store).__name__} does not find {word} once")

        def put_together(store: Store, rows: list[Json]) -> None:
            shares = [(type(store), bench.scratch, rows[n::PROCESSES]) for n in range(PROCESSES)]
            pool.starmap(open_and_put, shares)

        works: dict[str, Callable[[Store, list[Json]], None]] = {
            "put one": put_one,
            "put one and find it": put_and_find,
            f"put from {PROCESSES} processes": put_together,
            "flag a large document": flag_large,
        }
        for work, job in works.items():
            millis: dict[str, list[float]] = {name: [] for name in stores}
            for _ in range(ROUNDS):
                batch = list(islice(rows, EACH))
                for name, store in stores.items():
                    start = time.perf_counter()
                    job(store, batch)
                    millis[name].append((time.perf_counter() - start) * 1000 / EACH)
            bench.report.costs(work, "", "ms", {name: median(each) for name, each in millis.items()})
        waits = []
        while len(batch := list(islice(rows, BATCH))) == BATCH:
            start = time.perf_counter()
            stores["lexmap"].put(batch)
            waits.append((time.perf_counter() - start) * 1000)
    values = {"median": median(waits), "worst": max(waits)}
    bench.report.add(f"put {BATCH}", "", "ms", values, values["worst"] / values["median"])
