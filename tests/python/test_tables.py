"""Tables and rankings as other libraries hand them over."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lexmap


def documents(records, **kinds):
    index = lexmap.Index(**kinds)
    index.put(records)
    return dict(index.items())


def test_a_gap_in_a_column_of_integers_changes_no_keyword():
    index = lexmap.Index(keyword=["aisle", "stars"])
    index.put(pd.DataFrame({"text": "x", "aisle": [4] * 2000 + [None], "stars": [4.0] * 2000 + [4.5]}))
    assert index.search(facet=["aisle", "stars"]).facets == {
        "aisle": {"4": 2000},
        "stars": {"4.0": 2000, "4.5": 1},
    }


def test_a_decimal_keeps_its_digits():
    large = [2**53 + 1, 2**53]
    index = lexmap.Index(number="n")
    index.put(pa.table({"text": ["x", "y"], "n": pa.array(map(Decimal, large), pa.decimal128(30, 2))}))
    assert index.search(filter={"n": Decimal(large[0])}).ids == ["0"]
    long = [Decimal("0.12345678901234567890123"), Decimal("0.12345678901234567890124")]
    index = lexmap.Index(keyword="code")
    index.put({"text": "x", "code": code} for code in long)
    assert index.search(facet="code").facets["code"] == {str(code): 1 for code in long}
    record = {"id": Decimal(7), "text": "x", "b": Decimal("0.10"), "c": Decimal("NaN")}
    assert documents(record) == {"7": {"id": 7, "text": "x", "b": 0.1, "c": None}}


def test_a_dict_of_columns_is_refused_unless_it_is_in_a_list():
    frame = pd.DataFrame({"text": ["fox", "hen"], "kind": ["wild", "tame"]})
    for columns in [*map(frame.to_dict, ["list", "dict", "series"]), {"text": np.array(["a", "b"])}]:
        with pytest.raises(lexmap.InputError, match="columns"):
            documents(columns)
    assert len(documents([frame.to_dict("list")])) == len(documents({"text": "x", "tags": ["a", "b"]})) == 1


def test_a_named_index_is_a_column_of_a_series_or_a_frame():
    ids = pd.Index(["x"], name="id")
    for table in pd.Series(["plum"], ids), pd.Series([{"text": "plum"}], ids):
        assert documents(table) == {"x": {"id": "x", "text": "plum"}}
    frame = pd.DataFrame({"id": ["x"], "text": ["plum"], "page": [2]})
    assert documents(frame.set_index(["id", "page"]).assign(page=2)) == documents(frame)
    with pytest.raises(lexmap.InputError, match="several columns"):
        documents(frame.set_index(["id", "page"]).rename_axis(["key", "key"]))


def test_durations_are_seconds_and_nanoseconds_are_dropped():
    lengths = [datetime.timedelta(minutes=1.5), None]
    for table in pd.DataFrame, pl.DataFrame, pa.table:
        found = documents(table({"text": ["x", "y"], "took": lengths}), number="took")
        assert [found[id]["took"] for id in "01"] == [90, None]
    assert documents({"text": "x", "took": np.timedelta64(1500, "ms")})["0"]["took"] == 1.5
    columns = {
        "text": ["x"],
        "at": pa.array([1001], pa.time64("ns")),
        "days": pa.array([[{"on": 1001}]], pa.list_(pa.struct({"on": pa.timestamp("ns")}))),
    }
    wanted = {"text": "x", "at": "00:00:00.000001", "days": [{"on": "1970-01-01T00:00:00.000001"}]}
    assert documents(pa.table(columns)) == {"0": wanted}


def test_a_query_is_not_run_for_its_length():
    class Query:
        __arrow_c_stream__ = pa.table({"text": ["x"]}).__arrow_c_stream__

        def __len__(self):
            raise AssertionError("the query ran again")

    assert documents(Query()) == {"0": {"text": "x"}}


def test_distances_are_fused_the_right_way_up_and_a_table_is_no_ranking():
    distances = [("near", np.float32(1)), ("mid", 2), ("far", 5.0)]
    assert lexmap.fuse([distances], method="normalized_score") == [("near", 1), ("mid", 0.75), ("far", 0)]
    columns = {"id": ["a"], "score": [1.0]}
    for ranking in pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns), {"a", "b"}, [["a", "b"]]:
        with pytest.raises(lexmap.InputError):
            lexmap.fuse([ranking])


def test_a_split_column_is_a_list():
    table = pd.DataFrame({"text": ["ring"], "tags": ["Gold; Opal"]})
    assert documents(table, keyword="tags", split={"tags": ";"})["0"]["tags"] == ["Gold", "Opal"]


def test_a_folder_is_mirrored_with_a_warning_for_a_damaged_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.txt").write_bytes(b"plum caf\xe9")
    index = lexmap.Index()
    with pytest.warns(UserWarning, match=r"a\.txt.*`encoding`"):
        assert index.sync("~", set={"acl": "eng"}) == {"added": 1, "updated": 0, "removed": 0, "unchanged": 0}
    assert index.sync(tmp_path, encoding="latin1")["updated"] == 1
    assert index.search("café", filter={"acl": "eng"}).ids == ["a.txt"]
    with pytest.raises(lexmap.InputError, match="forse"):
        index.sync(tmp_path, forse=True)


def test_an_interval_is_its_seconds_unless_it_has_months():
    index = lexmap.Index()
    index.put(pa.table({"text": ["a"], "took": [pa.MonthDayNano([0, 3, 500_000_000])]}))
    assert index.get(0)["took"] == 259_200.5
    with pytest.raises(lexmap.InputError, match="months"):
        index.put(pa.table({"text": ["a"], "took": [pa.MonthDayNano([1, 0, 0])]}))
