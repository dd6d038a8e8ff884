"""The build backend: maturin's, with the `lexmap` command and third-party notices added to each wheel.

Maturin packs either a module or a program, but it also packs a `.data` folder, whose scripts pip
puts on the path. `MATURIN_PEP517_ARGS="--profile dev"` makes a quick, unoptimised wheel.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

DATA = Path("lexmap._native.data")
OPENCC_LICENSE = Path("src/analysis/cjk/simplified.LICENSE")
LICENSE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")
Settings = Mapping[str, Any] | None


def build_command(settings: Settings) -> Path:
    """Builds the command with the profile and for the target that maturin is to use."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    # With the whole workspace's features, the library is built once for the command and the module.
    cargo = [
        "cargo",
        "build",
        "--locked",
        "--workspace",
        "--bin=lexmap",
        "--message-format=json-render-diagnostics",
    ]
    cargo += [f"--{flag}={value}" for flag, value in vars(chosen).items() if value]
    messages = map(json.loads, subprocess.check_output(cargo).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def crates() -> list[dict[str, Any]]:
    """Every other crate that the module or the command is built from, on this platform."""
    cargo = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"]
    metadata = json.loads(subprocess.check_output(cargo))
    nodes = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    used = [crate["id"] for crate in metadata["packages"] if crate["name"] == "lexmap-python"]
    for crate in used:
        for edge in nodes[crate]:
            if edge["pkg"] not in used and any(use["kind"] is None for use in edge["dep_kinds"]):
                used.append(edge["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in used and crate["source"]]


def notices() -> str:
    """Each licence text once, under the names of all that carry it."""
    carriers = {OPENCC_LICENSE.read_text(encoding="utf-8"): ["OpenCC's table of Chinese characters"]}
    for crate in crates():
        files = sorted(Path(crate["manifest_path"]).parent.iterdir())
        files = [file for file in files if file.name.upper().startswith(LICENSE_NAMES)]
        files = [each for file in files for each in (sorted(file.iterdir()) if file.is_dir() else [file])]
        texts = [file.read_text(encoding="utf-8", errors="replace") for file in files]
        for text in texts or [f"The licence's text is at {crate['repository']}"]:
            carriers.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    return "".join(
        "\n".join(["=" * 79, *names, "", text.strip(), "", ""]) for text, names in carriers.items()
    )


@contextlib.contextmanager
def data_staged(settings: Settings) -> Iterator[None]:
    scripts, package = DATA / "scripts", DATA / "platlib/lexmap"
    try:
        for folder in (scripts, package):
            folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(build_command(settings), scripts)
        (package / "THIRD-PARTY-NOTICES.txt").write_text(notices(), encoding="utf-8")
        yield
    finally:
        shutil.rmtree(DATA)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with data_staged(config_settings):
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with data_staged(config_settings):
        return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))
