"""Records, transactions and an index's files."""

import dataclasses
import datetime
import decimal
import pickle
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lexmap


def test_a_record_comes_back_as_it_was_given():
    record = {
        "id": 7,
        "text": "x",
        "one": ["x"],
        "none": [],
        "no": False,
        "big": 2**70,
        "to": [{"s": 1}, {"e": None}],
    }
    index = lexmap.Index()
    assert index.put(record) == 1
    assert index.get(7) == record
    assert list(index.items()) == [("7", record)]
    assert (7 in index, "8" in index, index.get("8"), len(index)) == (True, False, None, 1)


def test_records_with_no_id_get_numbers_that_replace_nothing():
    index = lexmap.Index()
    index.put(["zero", {"id": "1", "text": "given"}, {"text": "two"}])
    index.delete("2")
    index.put("three")
    assert {id: record["text"] for id, record in index.items()} == {"0": "zero", "1": "given", "3": "three"}


def test_no_record_is_lost_to_an_automatic_id(tmp_path):
    index, other = lexmap.Index(), lexmap.Index()
    with pytest.raises(lexmap.InputError, match="row 1.*earlier record"):
        index.put([{"text": "pear"}, {"id": 0, "text": "fig"}])
    assert index.put([{"id": 0, "text": "fig"}, "pear"], return_ids=True) == ["0", "1"]
    other.put(["plum"])
    with pytest.raises(lexmap.InputError, match='the id "0"'):
        index.merge(other)
    index.merge(index.backup(tmp_path / "copy"))
    assert len(index) == 2
    with pytest.warns(UserWarning, match="earlier one"):
        index.put([{"id": "x", "text": "once"}, {"id": "x", "text": "twice"}])


def test_a_put_replaces_a_filters_matches_and_stores_metadata(shop):
    shop.put({"id": "e", "text": "rug", "tag": "home"}, replace={"tag": "home"}, metadata={"position": "7"})
    assert (shop.search().ids, shop.stats()["metadata"]) == (["c", "e"], {"position": "7"})
    with pytest.raises(lexmap.InputError, match="tests nothing"):
        shop.put([], replace={})


@pytest.mark.parametrize("ids", [b"abc", True, {"a": 1}, pd.DataFrame({"a": [1]}), 1.5, [None]])
def test_only_ids_are_taken_for_ids(shop, ids):
    with pytest.raises(lexmap.InputError):
        shop.delete(ids)


def test_values_of_other_libraries_become_plain_ones():
    @dataclasses.dataclass
    class Point:
        x: int

    index = lexmap.Index(number=["n"], keyword=["flag"])
    given = {
        "id": np.int64(1),
        "text": np.str_("x"),
        "n": np.float32(0.5),
        "flag": np.True_,
        "list": np.arange(2),
    }
    given |= {
        "nan": float("nan"),
        "na": pd.NA,
        "nat": np.datetime64("NaT", "ns"),
        "cost": decimal.Decimal("1.5"),
    }
    given |= {"uuid": uuid.UUID(int=0), "point": Point(3), "set": {"b", "a"}}
    index.put(given)
    wanted = {
        "id": 1,
        "text": "x",
        "n": 0.5,
        "flag": True,
        "list": [0, 1],
        "nan": None,
        "na": None,
        "nat": None,
    }
    wanted |= {"cost": 1.5, "uuid": str(uuid.UUID(int=0)), "point": {"x": 3}, "set": ["a", "b"]}
    assert index.get(1) == wanted
    assert index.count(filter={"flag": True, "n": {">": np.int8(0)}}) == 1


def test_a_field_of_datetimes_is_a_date_field():
    east = datetime.timezone(datetime.timedelta(hours=3))
    times = [None, datetime.date(2026, 1, 30), np.datetime64("2026-01-31T12:00", "ns")]
    times += [datetime.datetime(2026, 2, 1, 1, tzinfo=east), pd.Timestamp("2026-02-01 01:00")]
    index = lexmap.Index()
    index.put({"text": "x", "sent": {"at": time}} for time in times)
    assert index.fields["sent.at"] == "date"
    assert index.search(filter={"sent.at": datetime.date(2026, 1, 31)}).ids == ["2", "3"]


class OnlyAStream:
    def __init__(self, columns):
        self.__arrow_c_stream__ = pa.table(columns).__arrow_c_stream__


def indexed_frame(columns):
    return pd.DataFrame(columns).set_index("id")


@pytest.mark.parametrize("table", [pd.DataFrame, indexed_frame, pl.DataFrame, pa.table, OnlyAStream])
def test_every_kind_of_table_gives_the_same_documents(table):
    rows = range(2500)
    day = datetime.datetime(2026, 1, 1)
    columns = {
        "id": [f"d{n}" for n in rows],
        "text": [f"word{n}" for n in rows],
        "price": [n / 2 if n % 2 else None for n in rows],
        "day": [day if n % 3 else None for n in rows],
    }
    index = lexmap.Index(number="price")
    assert index.put(table(columns)) == len(rows)
    assert index.get("d2497") == {
        "id": "d2497",
        "text": "word2497",
        "price": 1248.5,
        "day": "2026-01-01T00:00:00",
    }
    assert index.get("d0") == {"id": "d0", "text": "word0", "price": None, "day": None}


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, np.array])
def test_a_column_of_strings_is_a_list_of_texts(column):
    index = lexmap.Index()
    index.put(column(["red fox", "brown hen"]))
    assert index.search("hen").ids == ["1"]


def endless():
    record = {"text": "x"}
    record["self"] = record
    return record


@pytest.mark.parametrize(
    ("record", "phrase"),
    [
        ({"id": "x", "price": "cheap"}, "price"),
        ({"id": "x", "price": float("inf")}, "price"),
        ({"id": "x", "day": "03/04/2026"}, "date_format"),
        ({"id": "x", "when": {"what": object()}}, "when.what"),
        ({"id": "x", "text": "\ud800"}, "surrogate"),
        ({"id": None, "text": "x"}, "id"),
        (3, "not int"),
        (endless(), "nested"),
    ],
)
def test_a_bad_record_names_its_row_and_nothing_is_committed(shop, record, phrase):
    good = [{"text": "filler " * 100}] * 1000
    with pytest.raises(lexmap.InputError, match=f"^row 1000: .*{phrase}"):
        shop.put([*good, record])
    assert len(shop) == 4


def test_a_writer_commits_at_the_end_of_its_block_or_rolls_back(shop):
    with shop.writer() as writer:
        writer.update({"id": "a", "price": 41})
        writer.update({"id": "a", "day": None})
        assert (writer.get("a")["price"], shop.get("a")["price"]) == (41, 40)
        with pytest.raises(lexmap.LockedError):
            shop.put("another writer")
    assert shop.get("a")["price"] == 41 and shop.get("a").get("day") is None
    with pytest.raises(ZeroDivisionError), shop.writer() as writer:
        writer.delete("a")
        writer.put({"text": str(1 / n)} for n in (1, 0))
    assert len(shop) == 4 and "a" in shop
    with pytest.raises(lexmap.InputError, match="closed"):
        writer.commit()
    with pytest.raises(lexmap.UnknownIdError, match="row 0"):
        shop.update({"id": "none", "price": 1})


def test_deletes_count_the_documents_that_they_remove(shop):
    assert shop.delete(["a", "a", "none"]) == 1
    assert shop.delete(query="tall zebra") == 0
    assert shop.delete(query="lamp", filter={"price": {">": 100}}) == 1
    for nothing in [{}, {"filter": {}}, {"query": " "}, {"ids": ["b"], "query": "x"}]:
        with pytest.raises(lexmap.InputError):
            shop.delete(**nothing)
    assert sorted(dict(shop.items())) == ["b", "d"]


def test_an_empty_query_is_no_reason_to_delete_a_filters_matches(shop):
    with pytest.raises(lexmap.InputError, match="empty"):
        shop.delete(query=" ", filter={"tag": "home"})


@pytest.mark.parametrize("field", ["id", "sku"])
def test_a_float_is_no_id(field):
    index = lexmap.Index(id=field)
    index.put({field: "2.0", "text": "x", "price": 2.5})
    with pytest.raises(lexmap.InputError, match="row 1.*float"):
        index.put([{field: 1, "text": "x"}, {field: 2.0, "text": "x"}])


def test_an_index_remembers_its_options_and_refuses_others(shop):
    with shop.writer():
        assert lexmap.Index(shop.path, keyword=["tag"]).count(filter={"tag": "home"}) == 3
    for contradiction in [{"number": "tag"}, {"language": "de"}, {"store": False}]:
        with pytest.raises(lexmap.InputError):
            lexmap.Index(shop.path, **contradiction)
    with pytest.raises(FileNotFoundError):
        lexmap.Index.open(shop.path / "none")
    assert lexmap.Index(language="de").analyze("Häuser") == ["haus"]


def test_records_with_nothing_to_search_get_a_warning():
    with pytest.warns(UserWarning, match="no searchable field"):
        lexmap.Index(text="bodies").put({"body": "misspelt"})


def test_progress_counts_the_records():
    reports = []
    lexmap.Index().put(["filler " * 100] * 1000, progress=lambda *report: reports.append(report))
    assert len(reports) > 1 and reports == sorted(reports) and reports[-1] == (1000, 1000)


def test_damage_is_found_and_a_backup_is_whole(shop, tmp_path):
    copy = shop.backup(tmp_path / "copy")
    assert lexmap.salvage(shop.path, tmp_path / "saved")[:2] == (4, 0)
    segment = next((tmp_path / "saved").glob("*.lxs"))
    damaged = bytearray(segment.read_bytes())
    damaged[20] ^= 1
    segment.write_bytes(damaged)
    with pytest.raises(lexmap.DamagedError, match=segment.name):
        lexmap.Index.open(tmp_path / "saved").check()
    copy.check()
    assert copy.search("lamp") == shop.search("lamp")


def test_the_core_imports_no_optional_library():
    program = "import sys, lexmap; i = lexmap.Index(); i.put('a'); i.search('a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "lexmap" in loaded and not {"numpy", "scipy", "pandas", "pyarrow", "tqdm", "ray"} & set(loaded)


def test_a_writer_waits_for_its_timeout_and_a_closed_index_holds_no_file(tmp_path):
    with lexmap.Index(tmp_path) as index, ThreadPoolExecutor() as pool:
        impatient = pickle.loads(pickle.dumps(lexmap.Index(tmp_path, lock_timeout=5)))
        with index.writer() as writer:
            with pytest.raises(lexmap.LockedError, match="5 ms"):
                pool.submit(impatient.put, "late").result()
            waiting = pool.submit(lexmap.Index.open(tmp_path).put, {"id": "a", "text": "second"})
            writer.put({"id": "a", "text": "first"})
        assert waiting.result() == 1
        assert index.get("a")["text"] == "second"
        impatient.close()
    if (maps := Path("/proc/self/maps")).exists():
        assert str(tmp_path) not in maps.read_text()
    for timeout in (-1, "5", float("nan")):
        with pytest.raises(lexmap.InputError, match="lock_timeout"):
            lexmap.Index(tmp_path, lock_timeout=timeout)


def test_a_replacement_that_fails_halfway_commits_nothing():
    index = lexmap.Index(keyword="file", number="page")
    index.put({"id": "a", "text": "lamp", "file": "a.md"})
    writer = index.writer()
    with pytest.raises(lexmap.InputError, match="row 0"):
        writer.put({"text": "lamp", "file": "a.md", "page": "bad"}, replace={"file": "a.md"})
    with pytest.raises(lexmap.InputError, match="closed"):
        writer.commit()
    assert index.search("lamp").ids == ["a"]
