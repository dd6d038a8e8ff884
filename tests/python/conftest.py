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
