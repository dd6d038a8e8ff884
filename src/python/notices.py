"""The licences of all that a build links. Run it at the top of a clone, with the file to write."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

OPENCC_LICENSE = Path("src/analysis/cjk/simplified.LICENSE")
LICENSE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def crates(packages: tuple[str, ...]) -> list[dict[str, Any]]:
    """Every other crate that the packages are built from, on this platform."""
    cargo = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]
    metadata = json.loads(subprocess.check_output(cargo))
    nodes = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    used = [crate["id"] for crate in metadata["packages"] if crate["name"] in packages]
    for crate in used:
        for edge in nodes[crate]:
            if edge["pkg"] not in used and any(use["kind"] is None for use in edge["dep_kinds"]):
                used.append(edge["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in used and crate["source"]]


def notices(*packages: str) -> str:
    """Each licence text once, under the names of all that carry it."""
    carriers = {OPENCC_LICENSE.read_text(encoding="utf-8"): ["OpenCC's table of Chinese characters"]}
    for crate in crates(packages):
        files = sorted(Path(crate["manifest_path"]).parent.iterdir())
        files = [file for file in files if file.name.upper().startswith(LICENSE_NAMES)]
        files = [each for file in files for each in (sorted(file.iterdir()) if file.is_dir() else [file])]
        texts = [file.read_text(encoding="utf-8", errors="replace") for file in files]
        for text in texts or [f"The licence's text is at {crate['repository']}"]:
            carriers.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    return "".join(
        "\n".join(["=" * 79, *names, "", text.strip(), "", ""]) for text, names in carriers.items()
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(notices("lexmap", "lexmap-c", "lexmap-node"), encoding="utf-8")
