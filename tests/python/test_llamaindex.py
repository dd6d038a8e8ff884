"""The LlamaIndex retriever."""

import asyncio
import random

import pytest
from llama_index.core.schema import IndexNode, NodeRelationship, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores.types import FilterOperator, MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

import lexmap
from lexmap.llamaindex import LexmapRetriever


def node(id, text, source, **metadata):
    relationships = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=source)}
    return TextNode(id_=id, text=text, metadata=metadata, relationships=relationships)


NODES = [
    node("a", "Refunds take a week", "terms", year=2024, box=(1, 2)),
    node("b", "Ask for a refund by mail", "terms", year=2026),
    node("c", "No refunds", "sign", year=2026, room="lobby"),
]


def test_nodes_persist_whole_and_are_deleted_by_id_or_source(tmp_path):
    LexmapRetriever.from_nodes(NODES, tmp_path)
    retriever = LexmapRetriever(tmp_path, similarity_top_k=5)
    assert [found.node for found in retriever.retrieve("weeks")] == NODES[:1]
    assert [found.node for found in asyncio.run(retriever.aretrieve("lobby"))] == NODES[2:]
    assert (retriever.delete("terms"), retriever.delete_nodes(["c", "a"])) == (2, 1)
    assert retriever.retrieve("refund") == []


def test_metadata_filters_apply_before_the_top_k():
    late = MetadataFilter(key="year", operator=">", value=2025)
    outside = MetadataFilter(key="room", operator="nin", value=["lobby", "hall"])
    filters = MetadataFilters(filters=[late, outside])
    retriever = LexmapRetriever.from_nodes(NODES, similarity_top_k=1, filters=filters)
    assert [found.node_id for found in retriever.retrieve("refund")] == ["b"]
    retriever.filters = MetadataFilters(filters=[late, outside], condition="or")
    retriever.similarity_top_k = 5
    assert sorted(found.node_id for found in retriever.retrieve("refund")) == ["a", "b", "c"]


def test_several_exclusions_of_one_key_add_up():
    nodes = [TextNode(id_=tag, text="x", metadata={"tag": tag}) for tag in "abc"]
    filters = MetadataFilters(filters=[MetadataFilter(key="tag", operator="!=", value=tag) for tag in "ab"])
    assert [found.node_id for found in LexmapRetriever.from_nodes(nodes, filters=filters).retrieve("x")] == [
        "c"
    ]


def test_filters_mean_what_the_evaluator_of_llamaindex_does():
    draw = random.Random(1)
    kinds = {
        "file": ["plan_2026.pdf", "hr.md", "HR.md", "", "1", "hr" + "x" * 5000, None],
        "tags": [["hr", "eng"], ["hr.md"], ["eng"], [], [1], None],
        "year": [1, 2025, 2025.5, 2026, True, None],
    }
    texts = ["policy" + " x" * draw.randrange(9) for _ in range(60)]
    nodes = [TextNode(text=text, metadata={key: draw.choice(kinds[key]) for key in kinds}) for text in texts]
    metadata = {each.node_id: each.metadata for each in nodes}
    retriever = LexmapRetriever.from_nodes(nodes, similarity_top_k=len(nodes))
    ranked = [found.node_id for found in retriever.retrieve("policy")]
    retriever.similarity_top_k = 5
    operands = ["hr", "hr.md", "2026", "1", 1, 2025, 2026.0, ["hr", "eng"], ["hr.md", "1"], [1, 2025], []]
    compared = 0
    for _ in range(500):
        conditions = [
            MetadataFilter(
                key=draw.choice([*kinds, "absent"]),
                operator=draw.choice(list(FilterOperator)),
                value=draw.choice(operands),
            )
            for _ in range(draw.randint(1, 2))
        ]
        filters = MetadataFilters(filters=conditions, condition=draw.choice(["and", "or", "not"]))
        try:
            wanted = list(filter(build_metadata_filter_fn(metadata.get, filters), ranked))
        except TypeError:
            continue
        retriever.filters = draw.choice([filters, MetadataFilters(filters=[filters], condition="or")])
        assert [found.node_id for found in retriever.retrieve("policy")] == wanted[:5], filters
        compared += bool(wanted)
    assert compared > 100


def test_a_doubtful_filter_shows_and_deletes_nothing():
    retriever = LexmapRetriever.from_nodes(NODES)

    def filters(condition="and", **members):
        return MetadataFilters(filters=[MetadataFilter(**members)] if members else [], condition=condition)

    for doubtful in [
        filters(),
        filters("or"),
        filters(key="year", operator="nin", value=[]),
        filters(key="room", operator="contains", value=""),
        filters("not", key="yaer", value=2026),
    ]:
        with pytest.raises(lexmap.InputError):
            retriever.delete_nodes(filters=doubtful)
    retriever.filters = filters("not", key="year", operator="<", value="2025")
    assert retriever.retrieve("refund") == []
    assert retriever.delete_nodes(filters=filters(key="room", operator="contains", value="bb")) == 1
    assert retriever.delete_nodes(filters=filters("not", key="year", value=2026)) == 1


def test_an_index_node_leads_to_its_object_and_results_can_be_fused():
    objects = {"plain": None, "node": NODES[1], "retriever": LexmapRetriever.from_nodes(NODES[:1])}
    nodes = [IndexNode(id_=id, text="refund", index_id=id, obj=obj) for id, obj in objects.items()]
    found = LexmapRetriever.from_nodes(nodes, similarity_top_k=3).retrieve("refund")
    assert sorted(id for id, _ in lexmap.fuse([found])) == ["a", "b", "plain"]
