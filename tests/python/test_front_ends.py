"""Every front end answers the table in `tests/data/requests.json` alike.

A case has a request, and then the ids of its `hits`, the ids that are `gone` after it, or a phrase of
the message with which it is `refused`. `tests/node` runs the same table.
"""

import json
import subprocess
import sys
from pathlib import Path

import c_library
import pytest

import lexmap

TABLE = json.loads((Path(__file__).parents[1] / "data/requests.json").read_text(encoding="utf-8"))
COMMAND = Path(sys.executable).with_name("lexmap")


class Refused(Exception):
    pass


def through_python(index, op, **keys):
    try:
        return index.search(**keys).ids if op == "search" else getattr(index, op)(**keys)
    except lexmap.InputError as error:
        raise Refused(error) from None


def outcome(answer):
    if "error" in answer:
        raise Refused(answer["error"]["message"])
    return (
        [hit["id"] for hit in answer["hits"]]
        if "hits" in answer
        else answer.get("deleted", answer.get("updated"))
    )


def through_serve(index, **request):
    return outcome(
        json.loads(
            subprocess.check_output([COMMAND, "serve", index.path], input=json.dumps(request).encode())
        )
    )


def through_c(index, **request):
    return outcome(c_library.answer(index.path, request))


def through_the_command(index, op, text=None, ids=(), k=None, **keys):
    words = [COMMAND, "--json", op, index.path, *ids]
    # No flag can be given no times, so the empty list is spelt as a filter.
    if keys.get("filter_any") == []:
        keys["filter_any"] = {"$or": []}
    for key, value in (keys | ({"limit": k} if k else {})).items():
        flag = "--" + key.replace("_", "-")
        for item in value if isinstance(value, list) else [value]:
            words += [flag] if item is True else [flag, item if isinstance(item, str) else json.dumps(item)]
    done = subprocess.run(words + ([] if text is None else ["--", text]), capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stderr)
    return outcome(json.loads(done.stdout))


@pytest.mark.parametrize("ask", [through_python, through_serve, through_c, through_the_command])
@pytest.mark.parametrize("case", TABLE["cases"], ids=lambda case: json.dumps(case["request"]))
def test_a_request_has_one_answer(case, ask):
    index = lexmap.Index(**TABLE["mapping"])
    index.put(TABLE["documents"])
    before = dict(index.items())
    if "refused" in case:
        with pytest.raises(Refused, match=case["refused"]):
            ask(index, **case["request"])
    elif "hits" in case:
        assert ask(index, **case["request"]) == case["hits"]
    else:
        assert ask(index, **case["request"], dry_run=True) == len(case["gone"])
        assert ask(index, **case["request"]) == len(case["gone"])
    assert dict(index.items()) == {
        id: record for id, record in before.items() if id not in case.get("gone", ())
    }
