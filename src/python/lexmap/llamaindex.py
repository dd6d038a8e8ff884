"""A persistent BM25 retriever for LlamaIndex."""

import asyncio
import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import BaseNode, IndexNode, MetadataMode, NodeWithScore, QueryBundle
from llama_index.core.storage.docstore.utils import doc_to_json, json_to_doc
from llama_index.core.vector_stores.types import MetadataFilters

from ._index import PathLike
from ._metadata_filters import conditions, narrowed, tests_nothing, truth
from ._passages import Passage, Passages, Test, Tree, meeting
from ._reader import Reader
from .errors import InputError

__all__ = ["LexmapRetriever"]

Filters = MetadataFilters | Mapping[str, Any]


def _translated(filters: Filters | None) -> tuple[Callable[[Reader], Tree], Test | None]:
    if not isinstance(filters, MetadataFilters):
        return meeting(filters), None
    if not list(conditions(filters)):
        return meeting(), None
    return partial(narrowed, filters), lambda metadata: truth(filters, metadata) == 1


def _passage(node: BaseNode) -> Passage:
    # The metadata is stored beside it, in a form that keeps its types.
    bare = node.model_copy(update={"embedding": None, "metadata": {}})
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
        return self._passages.add(_passage(self._without_live_object(node)) for node in nodes)

    def _without_live_object(self, node: BaseNode) -> BaseNode:
        """A retriever or an engine that a node points to cannot be stored, so `object_map` keeps it."""
        if not isinstance(node, IndexNode) or isinstance(node.obj, BaseNode | None):
            return node
        self.object_map[node.index_id] = node.obj
        return node.model_copy(update={"obj": None})

    def delete(self, ref_doc_id: str) -> int:
        """Deletes the nodes that were cut from one document, and says how many there were."""
        return self._passages.index.delete(filter={"cut_from": ref_doc_id})

    def delete_nodes(self, node_ids: Iterable[str] | None = None, filters: Filters | None = None) -> int:
        """Deletes by id or by metadata, and says how many nodes there were."""
        if node_ids is not None:
            if filters is not None:
                raise InputError("give either ids or filters")
            return self._passages.index.delete(node_ids)
        if not isinstance(filters, MetadataFilters):
            return self._passages.delete_matching(filters or {})
        narrow, test = _translated(filters)
        if test is None or tests_nothing(filters):
            raise InputError("a delete's filters, and each of their values, must not be empty")
        if test({}):
            self._passages.refuse_unknown(condition.key for condition in conditions(filters))
        return self._passages.delete_passing(narrow, test)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        found = self._passages.search(
            query_bundle.query_str, self.similarity_top_k, *_translated(self.filters), **self.search_options
        )
        return [NodeWithScore(node=_node(passage), score=score) for passage, score in found]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
