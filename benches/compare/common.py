"""Running programs, JSON Lines, and the rows that every job reports."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Command = list[object]
Json = dict[str, Any]


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def run(command: Command, **env: str) -> str:
    done = subprocess.run(
        words(command), check=True, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | env
    )
    return done.stdout


def parse_lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def write_lines(path: Path, rows: Iterable[Json]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Programs started inside share this many cores, whatever threads they start."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@dataclass
class Report:
    """One job's figures. A fault is a disagreement between answers that must be equal."""

    setup: Json = field(default_factory=dict)
    rows: list[Json] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(
        self, work: str, kind: str, unit: str, values: dict[str, float], ratio: float | None = None
    ) -> None:
        self.rows.append({"work": work, "kind": kind, "unit": unit, "values": values, "ratio": ratio})
        figures = "  ".join(f"{name} {value:9.2f}" for name, value in values.items())
        print(f"{work:24} {kind:12} {unit:>6}: {figures}{f'  {ratio:5.2f}x' if ratio else ''}", flush=True)

    def costs(self, work: str, kind: str, unit: str, values: dict[str, float]) -> None:
        """Adds times or sizes. The ratio is the best peer's over lexmap's, so above 1 lexmap wins."""
        best = min(value for name, value in values.items() if name != "lexmap")
        self.add(work, kind, unit, values, best / values["lexmap"] if values["lexmap"] else None)

    def agree(self, what: str, answers: Iterable[dict[str, object]]) -> None:
        first, *others = answers
        differing = sorted(
            {query for other in others for query in first | other if first.get(query) != other.get(query)}
        )
        if differing:
            self.faults.append(f"{what} differ on {len(differing)} queries: {' '.join(differing[:20])}")
            print(self.faults[-1], flush=True)
