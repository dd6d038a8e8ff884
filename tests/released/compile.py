#!/usr/bin/env python3
"""Compiles the release's tests and examples, as programs written against it, against today's library.

They come from the git history. It reuses what `cargo test` built, and generates no code.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "b11092ec7bccf51ef842d962d62df02e9cf354e7"
ROOT = Path(__file__).resolve().parents[2]
CRATES = {"lexmap", "crc32fast", "fastrand", "serde_json", "tempfile"}
PROGRAMS = ["tests/*.rs", "tests/*/main.rs", "benches/*/*.rs"]


def libraries() -> dict[str, Path]:
    """Where each of CRATES is, as the tests link it."""
    command = ["cargo", "test", "--locked", "--workspace", "--no-run", "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return {
        message["target"]["name"]: Path(file)
        for message in messages
        if message["reason"] == "compiler-artifact" and message["target"]["name"] in CRATES
        for file in message["filenames"]
        if file.endswith(".rlib")
    }


def main() -> int:
    archive = subprocess.run(["git", "archive", RELEASE, "tests", "benches"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        print(
            f"SKIPPED: this copy lacks the released commit {RELEASE[:7]}. Use a full clone to check the API."
        )
        return 0
    found = libraries()
    rustc = ["rustc", "--edition=2024", "--test", "--emit=metadata", "--cap-lints=allow"]
    rustc += [f"--extern={name}={path}" for name, path in found.items()]
    rustc.append(f"-Ldependency={found['tempfile'].parent}")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
        env = os.environ | {"CARGO_MANIFEST_DIR": folder, "CARGO_BIN_EXE_lexmap": "lexmap"}
        programs = [path.relative_to(folder) for pattern in PROGRAMS for path in Path(folder).glob(pattern)]
        broken = [
            str(program)
            for program in programs
            if subprocess.run([*rustc, "--out-dir", folder, str(program)], cwd=folder, env=env).returncode
        ]
    print(f"{len(programs) - len(broken)} of the release's {len(programs)} programs compile.", *broken)
    return 1 if broken or not programs else 0


if __name__ == "__main__":
    sys.exit(main())
