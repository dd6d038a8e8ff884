"""A persistent BM25 retriever and a hybrid vector store for LlamaIndex."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import BaseNode, IndexNode, MetadataMode, NodeWithScore, QueryBundle
from llama_index.core.storage.docstore.utils import doc_to_json, json_to_doc
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryResult,
)
from pydantic import PrivateAttr

from ._index import Index, PathLike
from ._metadata_filters import conditions, narrowed, tests_nothing, truth
from ._passages import Narrow, Passage, Passages, Test, joined, meeting
from ._records import id_texts
from .errors import InputError

__all__ = ["LexmapRetriever", "LexmapVectorStore"]

Filters = MetadataFilters | Mapping[str, Any]


def _translated(filters: Filters | None) -> tuple[Narrow, Test | None]:
    if not isinstance(filters, MetadataFilters):
        return meeting(filters), None
    if not list(conditions(filters)):
        return meeting(), None
    return partial(narrowed, filters), lambda metadata: truth(filters, metadata) == 1


def _within(narrow: Narrow, **lists: Iterable[str] | None) -> Narrow:
    """Keeps to the passages that have one of the listed values in each of these fields."""
    parts = [{field: id_texts(values)} for field, values in lists.items() if values is not None]
    return lambda reader: joined("$and", [narrow(reader), *parts])


def _delete_nodes(passages: Passages, node_ids: Iterable[str] | None, filters: Filters | None) -> int:
    if node_ids is not None:
        if filters is not None:
            raise InputError("give either ids or filters")
        return passages.index.delete(node_ids)
    if not isinstance(filters, MetadataFilters):
        return passages.delete_matching(filters or {})
    narrow, test = _translated(filters)
    if test is None or tests_nothing(filters):
        raise InputError("a delete's filters, and each of their values, must not be empty")
    if test({}):
        passages.refuse_unknown(condition.key for condition in conditions(filters))
    return passages.delete_passing(narrow, test)


def _live_object(node: BaseNode) -> Any:
    """The retriever or engine that the node points to, which cannot be stored."""
    return node.obj if isinstance(node, IndexNode) and not isinstance(node.obj, BaseNode) else None


def _passage(node: BaseNode) -> Passage:
    # The metadata is stored beside it, in a form that keeps its types.
    dropped: dict[str, Any] = {"embedding": None, "metadata": {}}
    bare = node.model_copy(update=dropped | ({"obj": None} if _live_object(node) is not None else {}))
    payload = json.dumps(doc_to_json(bare), default=str)
    return Passage(
        node.node_id, node.get_content(MetadataMode.EMBED), node.metadata, payload, node.ref_doc_id
    )


def _node(passage: Passage) -> BaseNode:
    node = json_to_doc(json.loads(passage.payload or "{}"))
    node.metadata = passage.metadata
    return node


class LexmapRetriever(BaseRetriever):
    """Ranks nodes by BM25, from an index that it opens or creates at `path`.

    It searches the text that an embedding model would see, and stores whole nodes but for their
    embeddings. `filters` are LlamaIndex's `MetadataFilters`, or a dict as for `Index.search`.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        similarity_top_k: int = 2,
        filters: Filters | None = None,
        search_options: Mapping[str, Any] | None = None,
        index_options: Mapping[str, Any] | None = None,
        **base_options: Any,
    ) -> None:
        super().__init__(**base_options)
        self.similarity_top_k = similarity_top_k
        self.filters = filters
        self.search_options = dict(search_options or {})
        self._passages = Passages(path, **index_options or {})

    @classmethod
    def from_nodes(cls, nodes: Iterable[BaseNode], path: PathLike | None = None, **options: Any) -> Self:
        retriever = cls(path, **options)
        retriever.add(nodes)
        return retriever

    def add(self, nodes: Iterable[BaseNode]) -> list[str]:
        """Adds them in one commit, each in place of any with its id, and gives their ids."""
        return self._passages.add(map(self._keep, nodes))

    def _keep(self, node: BaseNode) -> Passage:
        if isinstance(node, IndexNode) and _live_object(node) is not None:
            self.object_map[node.index_id] = node.obj
        return _passage(node)

    def delete(self, ref_doc_id: str) -> int:
        """Deletes the nodes that were cut from one document, and says how many there were."""
        return self._passages.index.delete(filter={"cut_from": ref_doc_id})

    def delete_nodes(self, node_ids: Iterable[str] | None = None, filters: Filters | None = None) -> int:
        """Deletes by id or by metadata, and says how many nodes there were."""
        return _delete_nodes(self._passages, node_ids, filters)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = self._passages.search(
            query_bundle.query_str, self.similarity_top_k, *_translated(self.filters), **self.search_options
        )
        return [NodeWithScore(node=_node(passage), score=hit.score) for passage, hit in found]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class LexmapVectorStore(BasePydanticVectorStore):
    """Ranks nodes by their words and their embeddings together, in an index at `path`.

    With no path the index is temporary. A query's `alpha` is the embeddings' share of the score, and
    the modes `text_search` and `sparse` use the words alone. Give the `embed_model`, or its name, and
    the store refuses an index of another model's vectors. `search_options` are those of
    `Index.search`, and `index_options` those of `Index`.
    """

    stores_text: bool = True
    search_options: dict[str, Any]

    _passages: Passages = PrivateAttr()

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        embed_model: Any = None,
        search_options: Mapping[str, Any] | None = None,
        index_options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(search_options=dict(search_options or {}))  # type: ignore[call-arg]
        self._passages = Passages.with_vectors(path, embed_model, **index_options or {})

    @classmethod
    def class_name(cls) -> str:
        return "LexmapVectorStore"

    @property
    def client(self) -> Index:
        return self._passages.index

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        """Adds them in one commit, each in place of any with its id, and gives their ids."""
        return self._passages.add(_passage(node)._replace(embedding=node.get_embedding()) for node in nodes)

    def get_nodes(self, node_ids: list[str] | None = None, filters: Filters | None = None) -> list[BaseNode]:
        narrow, test = _translated(filters)
        found = {each.id: each for each in self._passages.select(_within(narrow, id=node_ids), test)}
        return [_node(found[id]) for id in (found if node_ids is None else id_texts(node_ids)) if id in found]

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        """Deletes the nodes that were cut from one document."""
        self.client.delete(filter={"cut_from": ref_doc_id})

    def delete_nodes(
        self, node_ids: list[str] | None = None, filters: Filters | None = None, **delete_kwargs: Any
    ) -> None:
        _delete_nodes(self._passages, node_ids, filters)

    def clear(self) -> None:
        self.client.delete(everything=True)

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        options = self.search_options | kwargs
        if query.mode not in ("default", "hybrid", "text_search", "sparse"):
            raise InputError(f"the mode must be default, hybrid, text_search or sparse, not {query.mode!r}")
        if query.mode in ("default", "hybrid") and query.query_embedding is not None:
            options["vector"] = query.query_embedding
            options |= {} if query.alpha is None else {"vector_weight": query.alpha}
        else:
            options = {key: options[key] for key in options.keys() - {"vector_weight", "min_similarity"}}
        narrow, test = _translated(query.filters)
        # LlamaIndex's own retriever gives every store that keeps its text an empty list of nodes.
        narrow = _within(narrow, id=query.node_ids or None, cut_from=query.doc_ids)
        found = self._passages.search(query.query_str or "", query.similarity_top_k, narrow, test, **options)
        nodes = [_node(passage) for passage, _ in found]
        return VectorStoreQueryResult(nodes, [hit.score for _, hit in found], [hit.id for _, hit in found])

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await asyncio.to_thread(self.query, query, **kwargs)
