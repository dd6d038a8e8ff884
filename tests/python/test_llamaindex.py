"""The LlamaIndex retriever."""

import asyncio

import pytest
from llama_index.core.schema import NodeRelationship, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores.types import MetadataFilter, MetadataFilters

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
    with pytest.raises(lexmap.InputError, match="AND"):
        retriever.retrieve("refund")


def test_several_exclusions_of_one_key_add_up():
    nodes = [TextNode(id_=tag, text="x", metadata={"tag": tag}) for tag in "abc"]
    filters = MetadataFilters(filters=[MetadataFilter(key="tag", operator="!=", value=tag) for tag in "ab"])
    assert [found.node_id for found in LexmapRetriever.from_nodes(nodes, filters=filters).retrieve("x")] == [
        "c"
    ]
