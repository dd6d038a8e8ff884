"""The protocol's JSON Schema has the keys and the types that the library reads and writes."""

import json
import re
from pathlib import Path

import pytest
from c_library import answer
from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs/protocol.schema.json").read_text(encoding="utf-8"))
TYPES = SCHEMA["$defs"]
SOURCE = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src/service").glob("*.rs"))
OPERATIONS = {
    op: TYPES[name]
    for name in TYPES
    if name.endswith("Request")
    for op in TYPES[name]["properties"]["op"].get("enum") or [TYPES[name]["properties"]["op"]["const"]]
}
# A valid request of each kind, with the keys that add to its answer.
EXAMPLES = {
    "search": {
        "text": "lamp",
        "facet": "tag",
        "histogram": {"price": 50, "day": "month"},
        "stats": ["price", "day"],
        **dict.fromkeys(["total", "suggest", "complete", "source", "explain"], True),
        "snippets": 2,
    },
    "get": {"ids": ["a", 7]},
    "put": {"documents": [{"text": "Rug"}], "replace": {"tag": {"in": ["tools"]}}},
    "update": {"ids": ["a"], "set": {"price": 1}},
    "delete": {"filter": {"$not": {"price": {"<": 100}}}},
    "batch": {"requests": [{"op": "delete", "ids": []}]},
    "sync": {"folder": "notes", "force": True},
    "alter": {"drop": "price"},
    "backup": {"dest": "copy"},
    **{op: {"text": "A brass lamp."} for op in ["keywords", "summarize", "vectors", "similar"]},
    "classify": {"text": "kettle", "label": "tag"},
    **{op: {} for op in ["merge", "purge", "stats", "check", "version"]},
}


@pytest.fixture
def ask(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    # A classifier needs one label for each document.
    shop.update([{"id": "b", "tag": "tools"}])

    def ask(op, keys):
        if op == "open":
            return answer(shop.path, {"op": "version"}, keys)
        return answer(shop.path, {"op": op} | EXAMPLES.get(op, {}) | keys)

    return ask


def complaint(found):
    return found.get("error", {}).get("message", "")


def samples(kind):
    """A value of each shape that a schema allows."""
    if "$ref" in kind:
        name = kind["$ref"].rsplit("/")[-1]
        return ["tag=home", ["tag=home"], {"tag": "home"}] if name == "Filter" else samples(TYPES[name])
    if "anyOf" in kind:
        return [value for each in kind["anyOf"] for value in samples(each)]
    if kind.get("type") == "array":
        return [[value] for value in samples(kind["items"])]
    if kind.get("type") == "object":
        return [{"price": value} for value in samples(kind.get("additionalProperties") or {})] or [{}]
    plain = {"string": "1", "number": 0.5, "integer": 1, "boolean": False}
    return kind.get("enum") or [value for name, value in plain.items() if name in kind.get("type", ())]


def test_it_has_every_operation(ask):
    Draft202012Validator.check_schema(SCHEMA)
    known = re.split(", | or ", complaint(ask("?", {})).removeprefix("`op` must be "))
    assert sorted(known) == sorted(OPERATIONS) == sorted(EXAMPLES)


@pytest.mark.parametrize("op", [*OPERATIONS, "open"])
def test_it_has_exactly_the_keys_that_are_read_with_their_types(ask, op):
    keys = OPERATIONS.get(op, TYPES["OpenOptions"])["properties"]
    # A key is either a field of a type that lists its fields, or a text in the service's source.
    listed = re.findall(r"`(\w+)`", complaint(ask(op, {"?": 1})))
    candidates = {*keys, *listed, *re.findall(r'"(\w+)"', SOURCE)}
    read = {key for key in candidates if f"unknown key `{key}`" not in complaint(ask(op, {key: [[]]}))}
    # A request may not run a program.
    assert read - {"pre", "pre_glob", "pre_timeout"} == set(keys)
    for key in keys.keys() - {"op", "requests"}:
        for value in samples(keys[key]):
            assert "invalid type" not in complaint(ask(op, {key: value})), (key, value)


@pytest.mark.parametrize("op", OPERATIONS)
def test_a_request_and_its_answer_are_valid(ask, op):
    Draft202012Validator(SCHEMA).validate({"op": op} | EXAMPLES[op])
    assert not Draft202012Validator(SCHEMA).is_valid({"op": op, "?": 1} | EXAMPLES[op])
    names = {"merge": "Stats", "purge": "Stats", "backup": "Stats", "similar": "Search"}
    for name, keys in [(names.get(op, op.title()), {}), ("Failure", {"?": 1})]:
        Draft202012Validator({"$defs": TYPES, "$ref": f"#/$defs/{name}Answer"}).validate(ask(op, keys))
