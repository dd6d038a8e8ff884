"""The C library, installed outside the checkout and used as docs/c.md says."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import lexmap

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run([ROOT / "src/c/install", folder, ROOT / "target/debug"], check=True)
    return folder


def pkg_config(prefix, *flags):
    env = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return subprocess.check_output(["pkg-config", *flags, "lexmap"], env=env, text=True).split()


def build(source, prefix, is_static, *flags):
    program = prefix / "program"
    if is_static:
        libraries = pkg_config(prefix, "--cflags", "--libs", "--static")
        libraries[libraries.index("-llexmap")] = prefix / "lib/liblexmap.a"
    else:
        libraries = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix}/lib"]
    subprocess.run(["cc", *STRICT, *flags, source, "-o", program, *libraries], check=True)
    return program


@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_threads_share_a_handle_and_nothing_leaks(prefix, is_static, shop, tmp_path):
    program = build(ROOT / "tests/c/threads.c", prefix, is_static, "-pthread", "-fsanitize=address")
    with shop.writer():
        version = subprocess.check_output([program, tmp_path / "new", shop.path], text=True)
    assert version.split() == [lexmap.__version__] == pkg_config(prefix, "--modversion")
    assert len(shop) == 4


def test_the_header_declares_exactly_what_is_exported(prefix):
    header = re.sub(r"/\*.*?\*/", "", (prefix / "include/lexmap.h").read_text(), flags=re.S)
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", prefix / "lib/liblexmap.so"], text=True)
    assert sorted(re.findall(r"(\w+)\(", header)) == sorted(symbols.split()[2::3])


def test_the_manuals_program_runs(prefix, tmp_path):
    [program] = re.findall(r"^```c\n(.*?)^```", (ROOT / "docs/c.md").read_text(), re.M | re.S)
    (tmp_path / "shop.c").write_text(program)
    lines = subprocess.check_output([build(tmp_path / "shop.c", prefix, False)], cwd=tmp_path).splitlines()
    assert json.loads(lines[-1])["hits"][0]["snippet"]["ranges"] == [[6, 11]]
