"""The benchmark's corpora, made from text that Debian ships. Nothing is installed.

`entries` is real English: GCIDE, WordNet, FOLDOC and the Linux documentation. `articles` is
synthetic, and of any size.
"""

import gzip
import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

Record = tuple[str, str]  # title, text
BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
DICTIONARY_MARKUP = re.compile(r"\\[^\\\n]*\\|\[(1913 Webster|Webster 1913|WordNet|PJC|\+PJC)[^\]]*\]|[{}]")


def unpacked(package: str, cache: Path) -> Path:
    root = cache / package
    if not root.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            subprocess.run(
                ["apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", package],
                cwd=scratch,
                check=True,
            )
            subprocess.run(
                ["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), Path(scratch, "x")], check=True
            )
            Path(scratch, "x").rename(root)
    return root


def dictionary(name: str, cache: Path) -> Iterator[Record]:
    def number(digits: str) -> int:
        return sum(BASE64.index(d) << 6 * i for i, d in enumerate(reversed(digits)))

    folder = unpacked(f"dict-{name}", cache) / "usr/share/dictd"
    body = gzip.decompress((folder / f"{name}.dict.dz").read_bytes())
    spans: dict[tuple[int, int], str] = {}
    for line in (folder / f"{name}.index").read_text(errors="replace").splitlines():
        word, offset, size = line.split("\t")[:3]
        if not word.startswith("00"):
            spans.setdefault((number(offset), number(size)), word)
    for (start, length), word in sorted(spans.items()):
        text = body[start : start + length].decode(errors="replace")
        yield word, " ".join(DICTIONARY_MARKUP.sub("", text).split())


def kernel_sections(cache: Path) -> Iterator[Record]:
    sources = unpacked("linux-doc-6.1", cache) / "usr/share/doc/linux-doc-6.1/html/_sources"
    for path in sorted(sources.rglob("*.txt")):
        if "translations" not in path.parts:
            parts = re.split(r"^(\S.*)\n[=~^-]{3,}\n", path.read_text(errors="replace"), flags=re.M)
            for title, text in zip(parts[1::2], parts[2::2], strict=True):
                if text.strip():
                    yield title, text.strip()


def entries(cache: Path) -> Iterator[Record]:
    for name in ("gcide", "wn", "foldoc"):
        yield from dictionary(name, cache)
    yield from kernel_sections(cache)


def articles(cache: Path, docs: int) -> Iterator[Record]:
    """Runs of neighbouring entries, cut to log-normal lengths and reduced to [a-z0-9 ].

    Neighbours share words, so terms stay bursty and phrases stay real. One
    invented word per document keeps the vocabulary growing with the corpus.
    """
    words = [w for _, text in entries(cache) for w in re.findall(r"[a-z0-9]+", text.lower()) if len(w) < 40]
    rng = random.Random(1)
    for _ in range(docs):
        wanted = min(20_000, 5 + int(rng.lognormvariate(4.4, 1.1)))
        body: list[str] = []
        while len(body) < wanted:
            start = rng.randrange(len(words))
            body += words[start : start + min(wanted - len(body), rng.randint(20, 200))]
        body.append("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(5, 10))))
        yield " ".join(body[:4]), " ".join(body)


def cached(path: Path, records: Iterable[Record]) -> Path:
    """Writes the records as JSON Lines, unless an earlier run has."""
    if not path.exists():
        print(f"making {path.name}", flush=True)
        partial = path.with_suffix(".partial")
        with partial.open("w", encoding="utf-8") as out:
            for number, (title, text) in enumerate(records):
                row = {"id": f"d{number}", "title": title, "text": text}
                print(json.dumps(row, ensure_ascii=False), file=out)
        partial.rename(path)
    return path


def entries_file(cache: Path) -> Path:
    return cached(cache / "entries.jsonl", entries(cache / "packages"))


def articles_file(cache: Path, docs: int) -> Path:
    return cached(cache / f"articles-{docs}.jsonl", articles(cache / "packages", docs))
