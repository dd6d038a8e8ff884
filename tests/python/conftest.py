import re
from pathlib import Path

import pytest

import lexmap

GOODS = [
    {
        "id": "a",
        "title": "Brass lamps",
        "text": "A lamp of brass",
        "tag": "home",
        "price": 40,
        "day": "2026-01-31",
    },
    {"id": "b", "title": "Torch", "text": "Ёжик's small <lamp>", "tag": ["tools", "home"], "price": 12.5},
    {
        "id": "c",
        "title": "Floor lamp",
        "text": "Tall and heavy",
        "tag": "office",
        "price": 150,
        "day": "2026-02-01",
    },
    {"id": "d", "title": "Kettle", "text": "It boils water in brass", "tag": "home", "price": 25},
]


@pytest.fixture
def goods():
    return GOODS


@pytest.fixture
def shop(tmp_path):
    index = lexmap.Index(tmp_path / "shop.lexmap", keyword=["tag"], number=["price"], date=["day"])
    index.put(GOODS)
    return index


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Runs the Python of a page of the manual, in order, in an empty folder."""

    def run(page):
        monkeypatch.chdir(tmp_path)
        text = (Path(__file__).resolve().parents[2] / page).read_text(encoding="utf-8")
        examples = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
        assert examples
        names = {}
        for example in examples:
            exec(compile(example, page, "exec"), names)

    return run
