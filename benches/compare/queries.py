"""Query sets: read from a file, or drawn from a corpus."""

import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from common import Json, parse_lines

PER_CLASS = 200

# Each class has its least and greatest number of words, and its spelling.
CLASSES: dict[str, tuple[int, int, Callable[[list[str]], str]]] = {
    "or": (2, 4, " ".join),
    "and": (2, 4, lambda words: " ".join(f"+{word}" for word in words)),
    "phrase": (2, 3, lambda words: '"' + " ".join(words) + '"'),
    "mixed": (3, 4, lambda words: "+" + " ".join(words)),
    "question": (8, 14, " ".join),
}


def tokens(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def passages(corpus: Path, least: int, most: int, seed: str) -> Iterator[list[str]]:
    """Runs of words, each from the document that follows a random byte of the corpus."""
    rng, length = random.Random(seed), corpus.stat().st_size
    with corpus.open("rb") as lines:
        for _ in range(1_000_000):
            lines.seek(rng.randrange(length))
            lines.readline()
            line, wanted = lines.readline(), rng.randint(least, most)
            words = tokens(json.loads(line)["text"]) if line else []
            if len(words) >= wanted:
                start = rng.randint(0, len(words) - wanted)
                yield words[start : start + wanted]
    raise SystemExit(f"{corpus} has too few documents of {least} words")


def draw(
    corpus: Path, name: str, least: int, most: int, spell: Callable[[list[str]], str], count: int
) -> list[Json]:
    runs = passages(corpus, least, most, name)
    return [{"id": f"{name}-{n}", "class": name, "text": spell(next(runs))} for n in range(count)]


def load(path: Path | None, corpus: Path) -> list[Json]:
    if path is None:
        return [query for name, shape in CLASSES.items() for query in draw(corpus, name, *shape, PER_CLASS)]
    rows = enumerate(parse_lines(path.read_text(encoding="utf-8-sig")))
    return [
        {"id": str(row.get("id", n)), "class": row.get("class", "all"), "text": row["text"]}
        for n, row in rows
    ]


def plain(queries: list[Json]) -> list[Json]:
    """The queries that have no operators, as bare words."""
    bare = [query for query in queries if not re.search(r'(^|\s)[+-]|"', query["text"])]
    return [query | {"text": " ".join(tokens(query["text"]))} for query in bare if tokens(query["text"])]
