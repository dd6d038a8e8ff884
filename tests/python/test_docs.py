"""The Python in the README and the manual runs as it is printed, and the stubs match the module."""

import subprocess
import sys
from importlib import resources

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/python.md", "docs/hybrid.md"])
def test_a_pages_examples_run_in_order(page, run_examples):
    run_examples(page)


@pytest.mark.parametrize("page", ["readme.md", "python.md", "hybrid.md"])
def test_the_examples_of_the_last_release_still_run(page, run_examples):
    run_examples(f"tests/data/released/0.2/python/{page}")


def test_the_wheel_has_the_notices_of_what_it_links():
    notices = (resources.files("lexmap") / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    for wanted in ["OpenCC", "\nfst 0.4", "\npyo3 ", "\nclap ", "Permission is hereby granted"]:
        assert wanted in notices
    assert "\ncriterion " not in notices


def test_the_stubs_match_the_native_module(tmp_path):
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "lexmap._native"], cwd=tmp_path, check=True)
