"""Searches, and what they return."""

import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import lexmap


def test_a_score_is_the_one_worked_out_on_paper():
    index = lexmap.Index()
    index.put(["oak elm", "ash elm"])
    assert index.search("oaks").ids == ["0"]
    assert index.search("oaks").scores == pytest.approx([math.log(2)])


def test_one_search_gives_hits_records_a_total_and_counts(shop, goods):
    results = shop.search(
        "lamp",
        filter={"tag": "home", "price": {"<": 100}},
        facet=["tag"],
        histogram={"price": 25},
        stats="price",
        total=True,
    )
    assert [hit.document for hit in results] == goods[:2]
    assert (results.total, results.facets) == (2, {"tag": {"home": 2, "tools": 1}})
    assert results.histograms == {"price": {0: 1, 25: 1}}
    assert results.stats == {"price": {"count": 2, "min": 12.5, "max": 40, "sum": 52.5}}


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["lamp brass", "--all"], {"text": "lamp brass", "all": True}),
        (["lamp", "--weight", "title=3", "--k1", "2"], {"text": "lamp", "weight": {"title": 3}, "k1": 2}),
        (["ketle", "--fuzzy"], {"text": "ketle", "fuzzy": True}),
        (["title:lamp -tall", "--syntax"], {"text": "title:lamp -tall", "syntax": True}),
        (["lamp", "--scorer", "tfidf", "-k", "2"], {"text": "lamp", "scorer": "tfidf", "k": 2}),
        (["--filter", "day<=2026-01-31"], {"filter": {"day": {"<=": "2026-01-31"}}}),
    ],
)
def test_the_options_mean_what_the_installed_commands_flags_do(shop, flags, options):
    command = [Path(sys.executable).with_name("lexmap"), "--json", "search", shop.path, *flags]
    hits = json.loads(subprocess.check_output(command))["hits"]
    results = shop.search(**options)
    assert hits and results.ids == [hit["id"] for hit in hits]
    assert results.scores == pytest.approx([hit["score"] for hit in hits])


def test_a_blank_text_matches_nothing_and_no_text_matches_everything(shop):
    assert (shop.search(" "), shop.count(" "), len(shop.search()), shop.count()) == ([], 0, 4, 4)
    assert shop.search("kettle \ud800").ids == ["d"]


def test_a_cursor_pages_through_a_sort(shop):
    first = shop.search(k=3, sort="price:desc")
    second = shop.search(k=3, sort="price:desc", after=first.next)
    assert (first.ids, second.ids, second.next) == (["c", "a", "d"], ["b"], None)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"facets": ["tag"]}, "facets"),
        ({"filter": {"price": {"$lt": 3}}}, "$lt"),
        ({"filter": {"colour": "red"}}, "colour"),
        ({"filter": {"price": "cheap"}}, "cheap"),
        ({"filter": {"tag": None}}, "tag"),
        ({"weight": {"title": -1}}, "weight"),
        ({"fuzzy": "yes"}, "fuzzy"),
        ({"k": -1}, "k"),
        ({"syntax": True}, "AND"),
    ],
)
def test_a_bad_option_is_an_input_error_that_names_it(shop, options, phrase):
    with pytest.raises(lexmap.InputError) as caught:
        shop.search("lamp AND", **options)
    assert phrase in str(caught.value)
    assert isinstance(caught.value, ValueError)


def test_a_filters_value_is_never_read_as_syntax():
    index = lexmap.Index(keyword="tenant")
    index.put([{"id": n, "text": "refund", "tenant": tenant} for n, tenant in enumerate(["a", " a", "=a"])])
    assert [index.search("refund", filter={"tenant": tenant}).ids for tenant in (" a", "=a")] == [
        ["1"],
        ["2"],
    ]
    assert index.search("refund", filter={"tenant": []}).ids == []


def test_a_timeout_is_a_deadline_error(shop):
    with pytest.raises(lexmap.DeadlineError):
        shop.search("lamp", timeout=0)


def test_a_snippets_ranges_count_characters_and_its_html_is_escaped(shop):
    results = shop.search("lamp", filter={"id": "b"})
    snippet = results[0].snippet
    assert [snippet.text[start:end] for start, end in snippet.ranges] == ["lamp"]
    assert "&lt;<mark>lamp</mark>&gt;" in results._repr_html_()
    assert repr(results).startswith("Results([Hit(id='b', score=")


def test_results_stay_on_their_commit_and_can_be_pickled(shop, goods):
    results = shop.search("kettle", total=True)
    reader = shop.reader()
    shop.delete("d")
    copy = pickle.loads(pickle.dumps(results))
    assert (copy, copy.total, copy[0].document, copy[0].snippet) == (results, 1, goods[3], results[0].snippet)
    assert (shop.count("kettle"), reader.count("kettle")) == (0, 1)
    reader.refresh()
    assert reader.count("kettle") == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_search_many_is_search_for_each(shop, threads):
    texts = ["lamp", None, "brass kettle", "zebra"] * 40
    batch = shop.search_many(iter(texts), 2, threads=threads, total=True)
    assert batch == [shop.search(text, 2) for text in texts]
    assert [results.total for results in batch[:4]] == [3, 4, 2, 0]


def test_explain_and_score_ids_give_the_scores_of_a_search(shop):
    options = {"weight": {"title": 2}}
    best = shop.search("brass lamp", **options)[0]
    explanation = shop.explain("brass lamp", best.id, **options)
    assert explanation.score == best.score
    assert {part.label: part.df for part in explanation.parts} == {"brass": 2, "lamp": 3}
    assert shop.score_ids("brass lamp", [best.id, "none"], **options) == [best.score, None]
    assert shop.explain("kettle", "a") is None


def test_fusion_takes_hits_and_pairs(shop):
    fused = lexmap.fuse([shop.search("kettle"), [("c", 0.9), ("d", 0.1)]], weights=[1, 2])
    assert fused == [("d", pytest.approx(1 / 61 + 2 / 62)), ("c", pytest.approx(2 / 61))]
    assert lexmap.fuse([[(1, 5.0), (2, 3.0)]], method="normalized_score") == [("1", 1.0), ("2", 0.0)]


def test_pooled_and_merged_shards_score_as_one_index(shop, goods):
    shards = [lexmap.Index(keyword="tag", number="price", date="day") for _ in range(3)]
    shards[0].put(goods[:1])
    shards[1].put(goods[1:])
    shards[2].merge(*shards[:2])
    wanted = shop.search("brass lamp")
    assert lexmap.pool([shards[0], shards[1].path]).search("brass lamp") == wanted
    assert shards[2].search("brass lamp") == wanted


def test_a_pooled_hit_shows_the_document_that_matched_and_a_correction_is_marked():
    shards = [lexmap.Index(keyword="tenant") for _ in "ab"]
    for shard, tenant in zip(shards, "ab", strict=True):
        shard.put({"text": f"batteries of {tenant}", "tenant": tenant})
    results = lexmap.pool(shards).search("baterries", correct=True, filter={"tenant": "b"})
    for hit in results[0], pickle.loads(pickle.dumps(results))[0]:
        assert (hit.document["tenant"], hit.snippet.html) == ("b", "<mark>batteries</mark> of b")


def test_search_many_refuses_a_dict_of_texts(shop):
    with pytest.raises(lexmap.InputError, match="dict"):
        shop.search_many({"q1": "lamp"})


def test_snippets_say_where_they_are_in_characters():
    text = "Ёж 😀 boiler leaks. " + "Other things happen. " * 40 + "Call about the boiler."
    index = lexmap.Index()
    index.put(text)
    hit = pickle.loads(pickle.dumps(index.search("boiler", snippets=3, snippet_length=40)[0]))
    starts = [snippet.start + snippet.ranges[0][0] for snippet in hit.snippets]
    assert starts == [text.index("boiler"), text.rindex("boiler")] and hit.snippet in hit.snippets


@pytest.mark.parametrize("key", ["filter", "filter_any"])
@pytest.mark.parametrize("missing", [float("nan"), pandas.NA])
def test_a_missing_cell_is_not_a_filter_that_was_left_out(key, missing):
    index = lexmap.Index(keyword=["tenant"])
    index.put({"text": "memo", "tenant": "acme"})
    for call in (index.search, lambda text, **keys: index.delete(query=text, **keys)):
        for keys in ({key: missing}, {"filter_any": None}):
            with pytest.raises(lexmap.InputError, match="no value"):
                call("memo", **keys)
    assert index.count("memo", filter=None) == 1
