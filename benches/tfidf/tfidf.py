#!/usr/bin/env python3
"""Compares lexmap's TF-IDF with scikit-learn's and SciPy's, in speed and in its answers.

The exit status is 1 if answers that must agree do not; no time decides it. README.md gives the method.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "compare"))

from common import Command, Json, Report, parse_lines, run, words, write_lines
from compare import machine
from corpus import entries_file
from engines import Lexmap

# It runs in a process of its own, so that its memory counts against nothing else.
REFERENCE: Command = [sys.executable, Path(__file__).with_name("reference.py")]
SAME_TOKENS: Command = ["--analyzer", "simple"]
TOLERANCE = 1e-6
QUERIES = 1000
# lexmap's flags, and the arguments of TfidfVectorizer that mean the same.
WEIGHTINGS: list[tuple[Command, Json]] = [
    ([], {}),
    (["--tf", "sublinear"], {"sublinear_tf": True}),
    (["--tf", "boolean", "--norm", "none"], {"binary": True, "norm": None}),
    (["--idf", "none"], {"use_idf": False}),
    (["--min-df", 3, "--max-df", 0.5], {"min_df": 3, "max_df": 0.5}),
]


def measure(*commands: Command) -> tuple[float, float]:
    """The seconds that the commands take in turn, and the greatest resident megabytes of any."""
    start, peak = time.perf_counter(), 0
    for command in commands:
        process = subprocess.Popen(words(command), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if code := os.waitstatus_to_exitcode(status):
            raise subprocess.CalledProcessError(code, process.args)
        peak = max(peak, usage.ru_maxrss)
    return time.perf_counter() - start, peak * 1024 / 1e6


@dataclass
class Trial:
    args: argparse.Namespace
    lexmap: Path
    scratch: Path
    report: Report

    def corpus(self) -> Path:
        return Path(self.args.corpus or entries_file(self.args.cache))

    def indexing(self, corpus: Path, flags: Command) -> tuple[Path, Command]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        return folder, [self.lexmap, "index", folder, corpus, *flags]

    def index(self, corpus: Path, flags: Command) -> Path:
        folder, command = self.indexing(corpus, flags)
        run(command)
        return folder

    def exporting(self, folder: Path, form: str = "svmlight") -> tuple[Path, Command]:
        path = folder.with_suffix(f".{form}")
        return path, [self.lexmap, "vectors", folder, "--format", form, "--out", path]

    def check(self, what: str, errors: Json) -> None:
        print(f"{what}: {errors}", flush=True)
        self.report.setup[what] = errors
        self.report.faults += [
            f"{what}: {name} {error}" for name, error in errors.items() if error > TOLERANCE
        ]

    def export(self) -> None:
        """From raw text to an SVMlight file: time and peak memory."""

        def lexmap(flags: Command) -> tuple[float, float]:
            folder, indexing = self.indexing(self.corpus(), flags)
            path, exporting = self.exporting(folder)
            cost = measure(indexing, exporting)
            path.unlink()
            return cost

        rounds, path = range(self.args.rounds), self.scratch / "reference.svmlight"
        theirs = min(measure([*REFERENCE, "export", self.corpus(), path]) for _ in rounds)
        for kind, flags in [("same tokens", [*SAME_TOKENS, "--no-store"]), ("defaults", [])]:
            ours = min(lexmap(flags) for _ in rounds)
            for unit, own, other in zip(("s", "MB"), ours, theirs, strict=True):
                self.report.costs("text to matrix", kind, unit, {"lexmap": own, "scikit-learn": other})

    def similar(self) -> None:
        """The ten nearest documents, on an open reader."""
        folder = self.index(self.corpus(), SAME_TOKENS)
        matrix, exporting = self.exporting(folder)
        run(exporting)
        ids = json.loads(Path(f"{matrix}.ids.json").read_text(encoding="utf-8"))
        asked, answers = self.scratch / "ids.txt", self.scratch / "answers.jsonl"
        sample = random.Random(1).sample(ids, min(QUERIES, len(ids)))
        asked.write_text("\n".join(sample[:1] + sample), encoding="utf-8")
        first, *rows = parse_lines(run([self.lexmap, "similar", folder, "--ids", asked, "--json"]))
        theirs = json.loads(run([*REFERENCE, "similar", matrix, write_lines(answers, rows)]))
        ours = [row["took_us"] / 1000 for row in rows]
        for kind, middle in [("mean", statistics.fmean(ours)), ("median", statistics.median(ours))]:
            self.report.costs("similar", kind, "ms", {"lexmap": middle, "scipy": theirs.pop(kind)})
        self.report.add("similar", "with norms", "ms", {"lexmap": first["took_us"] / 1000})
        self.check("similar", theirs)

    def duplicates(self) -> None:
        """Every pair at each threshold, in a random tenth of the corpus and in all of it."""
        tenth, draw = self.scratch / "tenth.jsonl", random.Random(1)
        with self.corpus().open("rb") as lines, tenth.open("wb") as out:
            out.writelines(line for line in lines if draw.random() < 0.1)
        for kind, corpus in [("a tenth", tenth), ("all", self.corpus())]:
            folder = self.index(corpus, [])
            for threshold in self.args.thresholds:
                command: Command = [self.lexmap, "duplicates", folder, "--threshold", threshold, "--json"]
                seconds, peak = min(measure(command) for _ in range(self.args.rounds))
                figures = {"s": seconds, "MB": peak, "pairs": run(command).count("\n")}
                self.report.add(f"duplicates at {threshold}", kind, "", figures)

    def weights(self) -> None:
        """Weights, neighbours and duplicates beside scikit-learn's, before and after deletes."""
        if not self.args.corpus:
            raise SystemExit("weights compares all pairs, so give it a --corpus of a few thousand documents")
        folder, asked = self.index(self.corpus(), SAME_TOKENS), self.scratch / "ids.txt"
        live = [row["id"] for row in parse_lines(run([self.lexmap, "export", folder]))]
        for state in ("whole", "after deletes"):
            asked.write_text("\n".join(live), encoding="utf-8")
            for flags, settings in WEIGHTINGS:
                for form in ("svmlight", "mtx"):
                    run([*self.exporting(folder, form)[1], *flags])
                jobs: list[Command] = [["similar", "--ids", asked], ["duplicates", "--threshold", 0.5]]
                for job in jobs:
                    output = run([self.lexmap, *job, folder, "--json", *flags])
                    folder.with_suffix(f".{job[0]}").write_text(output, encoding="utf-8")
                errors = run([*REFERENCE, "weights", self.corpus(), asked, folder, json.dumps(settings)])
                self.check(" ".join([state, *words(flags)]), json.loads(errors))
            run([self.lexmap, "delete", folder, "--", *live[::3]])
            del live[::3]

    def accuracy(self) -> None:
        """The four classifiers, with default settings, on --train and --test."""
        train, test = self.args.train, self.args.test
        if not (train and test):
            raise SystemExit("accuracy needs --train and --test: JSON Lines with id, text and label")
        theirs = json.loads(run([*REFERENCE, "accuracy", train, test]))
        labels = [row["label"] for row in parse_lines(test.read_text(encoding="utf-8"))]
        for kind, flags in [("defaults", []), ("same tokens", SAME_TOKENS)]:
            folder, model = self.index(train, ["--keyword", "label", *flags]), self.scratch / "model"
            for method, other in theirs.items():
                source: Command = [folder, "--label", "label"]
                if method != "neighbours":
                    run([self.lexmap, "train", *source, model, "--method", method])
                    source = [model]
                rows = parse_lines(run([self.lexmap, "classify", *source, test, "--json"]))
                own = statistics.fmean(row["label"] == label for row, label in zip(rows, labels, strict=True))
                self.report.add(method, kind, "%", {"lexmap": own * 100, "scikit-learn": other * 100})


JOBS = {
    job.__name__: job
    for job in (Trial.export, Trial.similar, Trial.duplicates, Trial.weights, Trial.accuracy)
}


def arguments() -> argparse.Namespace:
    listing = "jobs:\n" + "\n".join(f"  {name:10} {job.__doc__}" for name, job in JOBS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, cache = parser.add_argument, Path(tempfile.gettempdir(), "lexmap-peers")
    add("jobs", nargs="*", metavar="JOB", default=list(JOBS)[:3], help="default: the first three")
    add("--lexmap", type=Path, help="a binary to time (default: build this checkout)")
    add("--corpus", type=Path, help="JSON Lines with id or _id, title and text (default: entries)")
    add("--train", type=Path, help="for accuracy")
    add("--test", type=Path, help="for accuracy")
    add("--thresholds", nargs="+", type=float, default=[0.9, 0.7], help="default: %(default)s")
    add("--rounds", type=int, default=2, help="runs to take the quickest of (default: %(default)s)")
    add("--cache", type=Path, default=cache, help="default: %(default)s")
    add("--out", type=Path, help="a file for the figures, as JSON")
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job is called {min(unknown)}; choose from {', '.join(JOBS)}")
    return args


def main() -> int:
    args = arguments()
    args.cache.mkdir(parents=True, exist_ok=True)
    lexmap = args.lexmap.resolve() if args.lexmap else Lexmap.build().binary
    report = Report(setup={"machine": machine(), **json.loads(run([*REFERENCE, "versions"]))})
    print(report.setup)
    for name in args.jobs:
        with tempfile.TemporaryDirectory(dir=args.cache) as scratch:
            JOBS[name](Trial(args, lexmap, Path(scratch), report))
    if args.out:
        args.out.write_text(json.dumps(asdict(report), indent=1) + "\n")
    print(*report.faults, sep="\n", end="")
    return min(len(report.faults), 1)


if __name__ == "__main__":
    sys.exit(main())
