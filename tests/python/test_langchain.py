"""The LangChain retriever, under LangChain's own suite and ours."""

import asyncio
import datetime
import pickle
from pathlib import Path

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import ConfigurableField
from langchain_tests.integration_tests import RetrieversIntegrationTests

import lexmap
from lexmap.langchain import LexmapRetriever

DOCUMENTS = [
    Document(
        "Refunds take a week", id="a", metadata={"tenant": "acme", "page": 1, "tags": ["money", "time"]}
    ),
    Document("Ask for a refund by mail", id="b", metadata={"tenant": "acme", "page": 2.0, "Tenant": "other"}),
    Document(
        "No refunds", id="c", metadata={"tenant": "bolt", "page": "iv", "day": datetime.date(2026, 1, 2)}
    ),
    Document("A refund of postage", id="d", metadata={"draft": True}),
]


@pytest.fixture
def retriever(tmp_path):
    return LexmapRetriever.from_documents(DOCUMENTS, path=tmp_path / "rag.lexmap")


class TestStandardSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _filled(self, tmp_path):
        self.path = LexmapRetriever.from_documents(DOCUMENTS, path=tmp_path).path

    @property
    def retriever_constructor(self):
        return LexmapRetriever

    @property
    def retriever_constructor_params(self):
        return {"path": self.path, "k": 2}

    @property
    def retriever_query_example(self):
        return "refund"


def ids(documents):
    return "".join(sorted(document.id for document in documents))


@pytest.mark.parametrize(
    ("filter", "wanted"),
    [
        ({"tenant": "acme"}, "ab"),
        ({"Tenant": "other"}, "b"),
        ({"tenant": {"!=": "acme"}}, "cd"),
        ({"tenant": ["bolt", "none"]}, "c"),
        ({"page": 2}, "b"),
        ({"page": {">=": 1, "<": 2}}, "a"),
        ({"page": "iv"}, "c"),
        ({"tags": "time", "tenant": "acme"}, "a"),
        ({"draft": True}, "d"),
        ({"day": {">": datetime.date(2026, 1, 1)}}, "c"),
        ({"unknown": "x"}, ""),
    ],
)
def test_any_key_of_the_metadata_can_be_filtered_on(retriever, filter, wanted):
    assert ids(retriever.invoke("refund", filter=filter)) == wanted
    assert ids(asyncio.run(retriever.ainvoke("refund", filter=filter))) == wanted
    assert retriever.delete(filter=filter) == len(wanted)


def test_a_misspelt_key_differs_from_every_value_but_deletes_nothing(retriever):
    misspelt = {"tenent": {"!=": "acme"}}
    with pytest.raises(lexmap.InputError, match="tenent") as refusal:
        retriever.delete(filter=misspelt)
    assert refusal.value.kind == "invalid_input"
    assert ids(retriever.invoke("refund", filter=misspelt)) == "abcd"


def test_dates_are_compared_as_times():
    times = {"a": "2026-01-03T12:00", "b": "2026-01-04T01:00+09:00", "c": "2026-01-04T00:00"}
    retriever = LexmapRetriever.from_documents(
        Document("x", id=id, metadata={"at": datetime.datetime.fromisoformat(at)}) for id, at in times.items()
    )
    day = datetime.date(2026, 1, 3)
    evening = datetime.datetime(2026, 1, 3, 20, tzinfo=datetime.UTC)
    for condition, wanted in [(day, "ab"), ([day], "ab"), ({">": day}, "c"), ({"<": evening}, "ab")]:
        assert ids(retriever.invoke("x", filter={"at": condition})) == wanted


def test_its_rankings_can_be_fused(retriever):
    rankings = [retriever.search_with_scores("postage"), retriever.invoke("mail"), ["b"]]
    assert [id for id, _ in lexmap.fuse(rankings)] == ["b", "d"]
    with pytest.raises(lexmap.InputError, match="score"):
        lexmap.fuse(rankings, method="normalized_score")
    with pytest.raises(lexmap.InputError, match="list"):
        lexmap.fuse([{"b": 1.0}])


def test_an_unknown_operator_or_keyword_is_an_error(retriever):
    with pytest.raises(lexmap.InputError, match="gte"):
        retriever.invoke("refund", filter={"unknown": {"$gte": 1}})
    with pytest.raises(lexmap.InputError, match="top_k"):
        retriever.invoke("refund", top_k=1)
    with pytest.raises(ValueError, match="top_k"):
        LexmapRetriever(top_k=1)


def test_a_calls_filter_narrows_the_retrievers_own():
    acme = LexmapRetriever.from_documents(DOCUMENTS, filter={"tenant": "acme"})
    assert ids(acme.invoke("refund", filter={"page": ["iv", 1]})) == "a"
    assert ids(acme.invoke("refund", filter={"tenant": "bolt"})) == ""


def test_metadata_comes_back_unchanged_and_is_not_searched():
    metadata = {
        "id": "other",
        "text": "zebra",
        "box": ((1, 2.0),),
        "by": {1: None, "$lexmap": []},
        "raw": b"\xff",
    }
    metadata |= {
        "at": datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC),
        "file": Path("a.pdf"),
        "long": "x" * 9000,
    }
    retriever = LexmapRetriever.from_texts(["lamp"], [metadata])
    assert repr(retriever.invoke("lamp")[0].metadata) == repr(metadata)
    assert retriever.invoke("zebra") == []


def test_changes_persist_and_adding_again_makes_no_copies(retriever):
    new = [Document("A refund at last")]
    assert retriever.add_documents(new) == retriever.add_documents(new)
    assert retriever.delete(["a", "b"]) == 2
    for again in LexmapRetriever(path=retriever.path), pickle.loads(pickle.dumps(retriever)):
        assert len(again.invoke("refund")) == 3
        assert again.get_by_ids(["a", "c"]) == [DOCUMENTS[2]]


def test_an_empty_condition_is_refused():
    retriever = LexmapRetriever.from_documents([Document("salary", metadata={"tenant": "a", "file": "x"})])
    with pytest.raises(lexmap.InputError, match="empty"):
        retriever.invoke("salary", filter={"tenant": {}})
    with pytest.raises(lexmap.InputError, match="empty"):
        retriever.delete(filter={"tenant": {}, "file": "x"})


def test_a_configured_copy_keeps_the_documents_and_filters_nest():
    metadatas = [{"acl": "eng"}, {"acl": "hr"}, {}]
    retriever = LexmapRetriever.from_texts(["refund"] * 3, metadatas, ids=list("abc"))
    configurable = retriever.configurable_fields(filter=ConfigurableField(id="filter"))
    for filter, ids in [
        ({"$or": [{"acl": "eng"}, {"acl": {"exists": False}}]}, "ac"),
        ({"$not": {"acl": "eng"}, "$and": [{"absent": {"exists": False}}]}, "bc"),
        ({"$or": [{"absent": 1}, {"acl": "hr"}]}, "b"),
        ({"acl": {"icontains": "N"}}, "a"),
        ({"$or": []}, ""),
    ]:
        found = configurable.invoke("refund", {"configurable": {"filter": filter}})
        assert "".join(document.id for document in found) == ids
    for filter in {"$or": [{}]}, {"$and": []}, {"$not": {"absent": 1}}:
        with pytest.raises(lexmap.InputError):
            retriever.delete(filter=filter)
