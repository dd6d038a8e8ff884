"""The vector stores for LangChain and LlamaIndex."""

import asyncio

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_tests.integration_tests import VectorStoreIntegrationTests
from llama_index.core import Document as Source
from llama_index.core import MockEmbedding, StorageContext, VectorStoreIndex
from llama_index.core.schema import NodeRelationship, TextNode
from llama_index.core.vector_stores.types import MetadataFilter, MetadataFilters, VectorStoreQuery

import lexmap
from lexmap import langchain, llamaindex

SOURCE = NodeRelationship.SOURCE
TEXTS = {
    "refund": "Refunds take a week",
    "copy": "Refunds take a week or so",
    "code": "Error E42",
    "sky": "Rain",
}


def embed(text):
    """It knows that money is like a refund, and nothing of codes."""
    text = text.lower()
    return [float("refund" in text or "money" in text), float("rain" in text), float("error" in text), 0.1]


class Model(Embeddings):
    def __init__(self, model="small"):
        self.model = model

    def embed_query(self, text):
        return embed(text)

    def embed_documents(self, texts):
        return list(map(embed, texts))


class NodeModel(MockEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, query):
        return embed(query)


class TestStandardSuite(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self):
        return langchain.LexmapVectorStore(embedding=self.get_embeddings())


def ids(documents):
    return [document.id for document in documents]


def test_langchain_finds_by_meaning_and_by_words_under_every_filter(tmp_path):
    metadatas = [{"tenant": "bolt" if id == "copy" else "acme"} for id in TEXTS]
    store = langchain.LexmapVectorStore.from_texts(
        list(TEXTS.values()), Model(), metadatas, ids=list(TEXTS), path=tmp_path
    )
    assert ids(store.similarity_search("money back", 2)) == ["copy", "refund"]
    assert ids(store.similarity_search("e42", 1)) == ["code"]
    assert ids(store.similarity_search_by_vector(embed("rain"), 1)) == ["sky"]
    assert "refund" not in ids(store.max_marginal_relevance_search("money", 2, lambda_mult=0.3))
    close = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9}
    )
    assert (ids(asyncio.run(close.ainvoke("rain"))), close.invoke("zebra")) == (["sky"], [])

    mine = langchain.LexmapVectorStore(Model(), tmp_path, search_options={"filter": {"tenant": "acme"}})
    assert ids(mine.as_retriever().invoke("money", k=1)) == ["refund"]
    assert mine.similarity_search("money", filter={"tenant": "bolt"}) == []
    for doubtful in {}, {"filter": {}}, {"ids": ["sky"], "where": {"tenant": "bolt"}}:
        with pytest.raises(lexmap.InputError):
            store.delete(**doubtful)
    assert len(store.similarity_search("")) == 4


def test_a_store_refuses_the_vectors_of_another_model(tmp_path):
    early = langchain.LexmapVectorStore(Model("large"), tmp_path)
    langchain.LexmapVectorStore(Model(), tmp_path).add_texts(["Rain"])
    for call in [
        lambda: early.add_texts(["Rain"]),
        lambda: early.similarity_search("rain"),
        lambda: llamaindex.LexmapVectorStore(tmp_path, embed_model=NodeModel(4, model_name="large")),
    ]:
        with pytest.raises(lexmap.InputError, match="'small', not 'large'"):
            call()


@pytest.mark.filterwarnings("ignore:Using SHA-1")
def test_incremental_indexing_replaces_a_changed_file():
    store, manager = langchain.LexmapVectorStore(Model()), InMemoryRecordManager("notes")
    counts = []
    for texts in ["Rain", "Error"], ["Rain", "Refunds"]:
        documents = [Document(text, metadata={"source": "a.md"}) for text in texts]
        done = index(documents, manager, store, cleanup="incremental", source_id_key="source")
        counts.append((done["num_added"], done["num_skipped"], done["num_deleted"]))
    assert counts == [(2, 0, 0), (1, 1, 1)]
    assert sorted(found.page_content for found in store.similarity_search("error")) == ["Rain", "Refunds"]


def test_llamaindex_builds_reopens_filters_and_deletes(tmp_path):
    model = NodeModel(4)
    sources = [Source(id_=id, text=text, metadata={"late": int(id == "copy")}) for id, text in TEXTS.items()]
    context = StorageContext.from_defaults(vector_store=llamaindex.LexmapVectorStore(tmp_path))
    nodes = [
        TextNode(
            id_=f"{each.id_}-1",
            text=each.text,
            metadata=each.metadata,
            relationships={SOURCE: each.as_related_node_info()},
        )
        for each in sources
    ]
    VectorStoreIndex(nodes, storage_context=context, embed_model=model)
    store = llamaindex.LexmapVectorStore(tmp_path)
    built = VectorStoreIndex.from_vector_store(store, embed_model=model)

    def found(query, **options):
        retriever = built.as_retriever(similarity_top_k=1, **options)
        assert retriever.retrieve(query) == asyncio.run(retriever.aretrieve(query))
        return [each.node.ref_doc_id for each in retriever.retrieve(query)]

    early = MetadataFilters(filters=[MetadataFilter(key="late", value=1)], condition="not")
    assert (found("money", filters=early), found("e42")) == (["refund"], ["code"])
    assert (found("e42 rain", alpha=1), found("money", vector_store_query_mode="text_search")) == (
        ["sky"],
        [],
    )
    assert (found("rain", doc_ids=["code"]), found("rain", doc_ids=[])) == (["code"], [])
    assert store.query(VectorStoreQuery(embed("rain"))).ids == ["sky-1"]
    with pytest.raises(lexmap.InputError, match="mode"):
        found("rain", vector_store_query_mode="mmr")

    built.delete_ref_doc("sky")
    assert [node.node_id for node in store.get_nodes(["refund-1", "sky-1", "copy-1"], early)] == ["refund-1"]
    store.delete_nodes(filters=early)
    assert [node.text for node in store.get_nodes()] == [TEXTS["copy"]]
    store.clear()
    assert found("money") == []
