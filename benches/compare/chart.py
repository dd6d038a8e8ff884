#!/usr/bin/env python3
"""Draws the search job of compare.py's results as an SVG chart: chart.py RESULTS.json OUT.svg"""

import argparse
import json
from html import escape
from pathlib import Path

from common import Json

COLOURS = {"lexmap": "#d9480f", "lucene": "#5c7080", "tantivy": "#a9b6c0"}
WIDTH, LEFT, LONGEST, TOP, BAR, GAP = 720, 160, 400, 72, 17, 14


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def group(row: Json, top: int) -> list[str]:
    """One class of query. Each has its own scale, as their times are far apart."""
    values = {name: row["values"][name] for name in COLOURS if name in row["values"]}
    parts = [text(16, top + 12, row["kind"], 'font-weight="bold"')]
    for n, (name, micros) in enumerate(values.items()):
        y, length = top + n * BAR, LONGEST * micros / max(values.values())
        label = f"{micros:,.0f} µs" + (
            f" ({row['ratio']:.1f}× the faster peer's speed)" if name == "lexmap" else ""
        )
        # A label that would run off the chart goes without the ratio.
        label = label if LEFT + length + 7 * len(label) < WIDTH else f"{micros:,.0f} µs"
        parts += [
            text(LEFT - 8, y + 12, name if name == "lexmap" else name.title(), 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR - 3}" fill="{COLOURS[name]}"/>',
            text(LEFT + length + 6, y + 12, label),
        ]
    return parts


def chart(job: Json, work: str) -> str:
    rows, setup = [row for row in job["rows"] if row["work"] == work], job["setup"]
    if not rows:
        raise SystemExit(f"the results have no rows for {work!r}")
    title = f"Mean time per query, {work}, one thread (shorter is better)"
    note = (
        f"{setup['documents']:,} synthetic articles; {setup['machine']['cpu']}; each class has its own scale"
    )
    parts = [
        text(16, 28, title, 'font-size="16" font-weight="bold"'),
        text(16, 48, note, 'fill="#57606a" font-size="12"'),
    ]
    top = TOP
    for row in rows:
        parts += group(row, top)
        top += BAR * len(row["values"]) + GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" width="{WIDTH}" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([head, f"<title>{escape(title)}</title>", background, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--work", default="top 10", help='such as "top 100" or "count" (default: %(default)s)'
    )
    args = parser.parse_args()
    results = json.loads(args.results.read_text())
    if "search" not in results:
        raise SystemExit(f"{args.results} has no search job: run compare.py search")
    args.out.write_text(chart(results["search"], args.work), encoding="utf-8")


if __name__ == "__main__":
    main()
