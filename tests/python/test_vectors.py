"""Arrays as vectors, and searches by them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lexmap

VECTORS = np.random.default_rng(0).normal(size=(1500, 40)).astype(np.float32)
IDS = [f"d{n}" for n in range(len(VECTORS))]


def arrow(kind):
    return pa.table({"id": ["skipped", *IDS], "emb": pa.array([None, *VECTORS], kind)}).slice(1)


@pytest.mark.parametrize(
    "records",
    [
        lambda: ({"id": id, "emb": row} for id, row in zip(IDS, VECTORS, strict=True)),
        lambda: ({"id": id, "emb": row.tolist()} for id, row in zip(IDS, VECTORS, strict=True)),
        lambda: ({"id": id, "EMB": row} for id, row in zip(IDS, VECTORS, strict=True)),
        lambda: (
            {"id": id, "emb": row} for id, row in zip(IDS, np.asfortranarray(VECTORS, ">f8"), strict=True)
        ),
        lambda: pd.DataFrame({"id": IDS, "emb": list(VECTORS.astype(np.float64))}),
        lambda: pl.DataFrame({"id": IDS, "emb": VECTORS}),
        lambda: arrow(pa.list_(pa.float32(), 40)),
        lambda: arrow(pa.large_list(pa.float32())),
    ],
)
def test_every_kind_of_array_gives_the_same_vectors(records):
    index = lexmap.Index(vector="emb:dot")
    index.put(records())
    assert np.array_equal(np.float32([*index.get("d1499").values()][1]), VECTORS[1499])
    best = np.argsort(-(VECTORS.astype(np.float64) @ VECTORS[3]))[:10]
    assert index.search(vector=VECTORS[3]).ids == [IDS[row] for row in best]


def test_a_list_of_floats_in_another_field_is_still_a_list():
    index = lexmap.Index()
    index.put(pa.table({"id": ["a", "b"], "text": ["x", "y"], "sizes": [[1.5, 2.0], None]}))
    assert [index.get(id)["sizes"] for id in "ab"] == [[1.5, 2.0], None]


@pytest.mark.parametrize("bad", [np.ones(3), np.zeros(40), np.full(40, np.nan), ["a"] * 40, b"x" * 40])
def test_a_bad_vector_names_its_row_and_nothing_is_committed(bad):
    index = lexmap.Index(vector="emb")
    with pytest.raises(lexmap.InputError, match="row 1: .*emb"):
        index.put([{"emb": VECTORS[0]}, {"emb": bad}])
    assert len(index) == 0


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_is_a_search_for_each_row(threads):
    index = lexmap.Index(vector="emb", number="n")
    index.put({"text": f"word{n % 7}", "n": n, "emb": row} for n, row in enumerate(VECTORS))
    queries, texts, options = VECTORS[:135] + 1, ["word1", "", None] * 45, {"filter": {"n": {">": 20}}}
    one_by_one = [index.search(text, vector=row, **options) for text, row in zip(texts, queries, strict=True)]
    assert index.search_many(texts, vector=queries, threads=threads, **options) == one_by_one
    assert index.search_many(vector={"emb": queries}, threads=threads, **options)[1::3] == one_by_one[1::3]
    with pytest.raises(lexmap.InputError, match="query 1: .*zeros"):
        index.search_many(vector=[queries[0], queries[0] * 0], threads=threads)
    with pytest.raises(lexmap.InputError, match="2 texts and 1 vectors"):
        index.search_many(["a", "b"], vector=queries[:1])


def test_a_hybrid_hit_has_both_scores_and_results_become_a_table(tmp_path):
    index = lexmap.Index(tmp_path, vector="emb")
    index.put([{"id": "a", "text": "lamp", "score": 5, "emb": [1, 0]}, {"id": "b", "text": "lamp oil"}])
    with index.writer():
        results = lexmap.Index(tmp_path, vector="emb:cosine").search("lamp", vector=[2, 0])
    words = index.search("lamp").scores
    wanted = [{"text": words[0], "vector": 1.0}, {"text": words[1], "vector": None}]
    assert [hit.scores for hit in pickle.loads(pickle.dumps(results))] == wanted
    assert results.to_pandas().iloc[0].to_dict() == {"id": "a", "score": 1.0, "text": "lamp", "score_": 5}
    assert index.search(vector=[2, 0], vectors=True)[0].document["emb"] == [1.0, 0.0]
    assert list(index.search("none").to_pandas()) == ["id", "score"]
