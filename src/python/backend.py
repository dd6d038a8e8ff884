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

from notices import notices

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


@contextlib.contextmanager
def data_staged(settings: Settings) -> Iterator[None]:
    scripts, package = DATA / "scripts", DATA / "platlib/lexmap"
    try:
        for folder in (scripts, package):
            folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(build_command(settings), scripts)
        (package / "THIRD-PARTY-NOTICES.txt").write_text(notices("lexmap-python"), encoding="utf-8")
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
