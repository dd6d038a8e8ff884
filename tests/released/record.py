#!/usr/bin/env python3
"""Records what a released command stores and prints, for main.rs to compare later builds with.

FOLDER must be new: a release's record is made once, and never again.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

GOODS = [
    ("lamp", "Brass lamp", "A brass lamp with a green shade. The lamp needs one bulb.", "home", 40),
    ("torch", "Pocket torch", "A small torch with a bright bulb and a steel case.", "tools", 12.5),
    ("kettle", "Steel kettle", "The kettle boils water fast. It has a steel body.", "home", 25),
    ("kettle-2", "Steel kettle", "The kettle boils water fast. It has a steel lid.", "home", 27),
    ("saw", "Hand saw", "A sharp steel saw with a wooden handle.", "tools", 18),
    ("drill", "Hand drill", "A drill with a wooden handle and a brass chuck.", "tools", 55),
    ("gone", "Old lamp", "A broken lamp.", "home", 1),
]
WRITES = [
    "index INDEX goods.jsonl --keyword tag --number price",
    "delete INDEX gone",
    "train INDEX INDEX.model --label tag --held-out 0",
]
READS = [
    "check INDEX",
    "stats INDEX",
    "get INDEX lamp",
    "search INDEX 'brass lamps'",
    "search INDEX steel --filter tag=home --filter 'price<27'",
    "search INDEX steel --count",
    "search INDEX 'wooden handle' --all --weight title=2 -k 1 --offset 1",
    "search INDEX '+\"steel saw\" title:hand -kettle' --syntax --explain",
    "search INDEX ketle --fuzzy",
    "search INDEX 'brass bulb' --scorer tfidf",
    "search INDEX --queries topics.jsonl",
    "analyze 'Brass lamps' --index INDEX",
    "keywords INDEX lamp -k 3",
    "summarize INDEX lamp -k 1",
    "vectors INDEX saw",
    "vectors INDEX --text 'a brass saw'",
    "vectors INDEX --format mtx --out INDEX.mtx",
    "similar INDEX saw -k 2 --explain",
    "duplicates INDEX --threshold 0.8",
    "cluster INDEX -k 2",
    "classify INDEX.model goods.jsonl",
    "classify INDEX goods.jsonl --label tag -k 1",
    "backup INDEX INDEX.copy",
    "salvage INDEX INDEX.saved",
    "delete INDEX --filter tag=tools",
    "delete INDEX kettle kettle-2",
    "merge INDEX",
    "export INDEX",
]
# The lists of a segment of over 65,536 documents have a second entry in their rank directories, and
# one document of over 65,535 words gives its segment lengths of four bytes.
WIDE_READS = [
    "check wide",
    "stats wide",
    "search wide third --count",
    "search wide 'third late' --all --count",
    "search wide 'third late' --all -k 4 --explain",
    "search wide '\"third third late\"' --syntax -k 4",
    "search wide '\"third third third late\"' --syntax -k 4",
    "search wide 'long tail' --explain",
    "search wide '\"long tail\"' --syntax",
    "index wide topics.jsonl",
    "merge wide",
    "check wide",
    "search wide 'third late long' -k 4",
]


def write_lines(path: Path, records: list[dict[str, object]]) -> None:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def numbered(n: int) -> dict[str, object]:
    """Documents are numbered by length, so those that have words go last, across number 65,536."""
    words = [] if n < 59_000 else ["third"] * (n % 3 + 1) + ["late"] * (n % 50 == 0)
    return {"id": f"{n:05}", "text": " ".join(words)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexmap", type=Path, help="the released binary")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    folder: Path = args.folder
    folder.mkdir()

    def run(line: str, where: Path) -> dict[str, object]:
        command = [args.lexmap.resolve(), "--json", *shlex.split(line)]
        printed = subprocess.check_output(command, cwd=where)
        return {"command": line, "output": [json.loads(row) for row in printed.splitlines()]}

    keys = ("id", "title", "text", "tag", "price")
    extra = {"maker": {"name": "Acme", "founded": 1921}, "sizes": ["S", "L"], "sale": False}
    write_lines(folder / "goods.jsonl", [dict(zip(keys, row, strict=True)) | extra for row in GOODS])
    write_lines(folder / "topics.jsonl", [{"id": "q1", "text": "bulb"}, {"id": "q2", "text": "zebra"}])
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary, "scratch")
        for line in WRITES:
            run(line.replace("INDEX", "old"), folder)
        long: dict[str, object] = {"id": "long", "text": "long " * 65_600 + "tail"}
        for records in ([numbered(n) for n in range(65_700)], [long]):
            source = Path(temporary, "wide.jsonl")
            write_lines(source, records)
            run(f"index wide {source} --no-store --threads 1", folder)
        for lock in folder.glob("*/lexmap.lock"):
            lock.unlink()
        shutil.copytree(folder, scratch)
        for name, lines in [("old", READS), ("new", WRITES + READS), ("wide", WIDE_READS)]:
            write_lines(
                folder / f"{name}.jsonl", [run(line.replace("INDEX", name), scratch) for line in lines]
            )


if __name__ == "__main__":
    main()
