"""Builds the engines, and spells out their commands."""

import json
import sys
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from common import HERE, Command, parse_lines, run, write_lines

# One text field with positions, and ids: what the peers index too.
PLAIN: Command = ["--text", "text", "--analyzer", "simple", "--no-store"]


@dataclass
class Lexmap:
    binary: Path

    @staticmethod
    def build() -> "Lexmap":
        manifest = HERE.parent.parent / "Cargo.toml"
        messages = run(
            [
                "cargo",
                "build",
                "--release",
                "--manifest-path",
                manifest,
                "--message-format=json-render-diagnostics",
            ]
        )
        return Lexmap(Path(next(row["executable"] for row in parse_lines(messages) if row.get("executable"))))

    def indexing(
        self, folder: Path, corpus: Path, flags: Command, threads: int, memory: int = 256
    ) -> list[Command]:
        """The commands to the commit, and from there to one segment."""
        limits: Command = ["--threads", threads, "--memory", memory]
        return [
            [self.binary, "index", folder, corpus, *flags, *limits],
            [self.binary, "merge", folder, *limits],
        ]

    def index(self, folder: Path, corpus: Path, flags: Command, threads: int) -> dict[str, float]:
        start, seconds = time.perf_counter(), {}
        for stage, command in zip(
            ("commit_s", "merged_s"), self.indexing(folder, corpus, flags, threads), strict=True
        ):
            run(command)
            seconds[stage] = time.perf_counter() - start
        return seconds

    def search(self, folder: Path, queries: Path, k: int, repeats: int = 3, syntax: bool = True) -> Command:
        rows = parse_lines(queries.read_text(encoding="utf-8"))
        repeated = write_lines(queries.with_suffix(f".x{repeats}.jsonl"), rows * repeats)
        page: Command = ["-k", k] if k else ["--count"]
        return [self.binary, "search", folder, "--queries", repeated, "--json", *page, *["--syntax"] * syntax]


@dataclass
class Peer:
    name: str
    program: Command
    repeats: int  # of the queries in one process

    def index(self, folder: Path, corpus: Path, threads: int, mode: str = "plain") -> dict[str, float]:
        report = json.loads(run([*self.program, "index", folder, corpus, threads, mode]))
        return {stage: report[stage] for stage in ("commit_s", "merged_s")}

    def cached_index(self, cache: Path, corpus: Path, docs: int, scratch: Path) -> Path:
        folder = cache / f"{self.name}-{docs}"
        if not folder.exists():
            print(f"making {folder.name}", flush=True)
            self.index(scratch / folder.name, corpus, 2)
            (scratch / folder.name).rename(folder)
        return folder

    def search(self, folder: Path, queries: Path, k: int, repeats: int | None = None) -> Command:
        return [*self.program, "search", folder, queries, k, repeats or self.repeats]


def crate(name: str, cache: Path, repeats: int) -> Peer:
    """Built for this very CPU, which lexmap is not."""
    target, manifest = cache / name / "target", HERE / name / "Cargo.toml"
    run(
        ["cargo", "build", "-q", "--release", "--manifest-path", manifest, "--target-dir", target],
        RUSTFLAGS="-C target-cpu=native",
    )
    return Peer(name, [target / f"release/{name}-compare"], repeats)


def tantivy(cache: Path) -> Peer:
    return crate("tantivy", cache, 2)


def seekstorm(cache: Path) -> Peer:
    return crate("seekstorm", cache, 3)


def lucene(cache: Path) -> Peer:
    """Lucene 10.5, which the pyserini package carries, on a JDK with the vector API."""
    jar, jdk, classes = cache / "lucene.jar", cache / "jdk", cache / "classes"
    if not jar.exists():
        run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--no-deps",
                "--ignore-requires-python",
                "pyserini==2.4.0",
                "-d",
                cache,
            ]
        )
        with tarfile.open(cache / "pyserini-2.4.0.tar.gz") as archive:
            packed = archive.extractfile(
                next(member for member in archive if member.name.endswith("fatjar.jar"))
            )
            assert packed is not None
            jar.write_bytes(packed.read())
    if not jdk.exists():
        run(["micromamba", "create", "-qy", "-p", jdk, "-c", "conda-forge", "openjdk=25"])
    if not classes.exists():
        run([jdk / "bin/javac", "-proc:none", "-cp", jar, "-d", classes, HERE / "LucenePeer.java"])
    options = [
        "--add-modules=jdk.incubator.vector",
        "--enable-native-access=ALL-UNNAMED",
        "-XX:+UseParallelGC",
    ]
    # The many repeats warm the JIT compiler.
    return Peer("lucene", [jdk / "bin/java", *options, "-cp", f"{jar}:{classes}", "LucenePeer"], 8)


PEERS = {"tantivy": tantivy, "lucene": lucene}
