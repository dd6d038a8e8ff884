"""A persistent BM25 retriever for LlamaIndex."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from typing import Any, Self

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore, QueryBundle
from llama_index.core.storage.docstore.utils import doc_to_json, json_to_doc
from llama_index.core.vector_stores.types import FilterCondition, MetadataFilters

from ._index import PathLike
from ._passages import Passage, Passages, items_of
from .errors import InputError

__all__ = ["LexmapRetriever"]

Filters = MetadataFilters | Mapping[str, Any]
_OPERATORS = {"==": "=", "contains": "=", "any": "in", "nin": "!="} | {
    same: same for same in ("!=", "<", "<=", ">", ">=", "in")
}


def _conditions(filters: Filters | None) -> Mapping[str, Any]:
    if not isinstance(filters, MetadataFilters):
        return filters or {}
    if filters.condition not in (None, FilterCondition.AND):
        raise InputError("filters can only be joined by AND; for several values of one key, use IN")
    conditions: dict[str, dict[str, Any]] = {}
    for each in filters.filters:
        if isinstance(each, MetadataFilters):
            found = _conditions(each)
        elif each.operator.value in _OPERATORS:
            found = {each.key: {_OPERATORS[each.operator.value]: each.value}}
        else:
            raise InputError(
                f"a filter's operator must be one of {', '.join(_OPERATORS)}, not {each.operator.value!r}"
            )
        for key, operands in found.items():
            for operator, operand in operands.items():
                if operator in conditions.setdefault(key, {}):
                    if operator != "!=":
                        raise InputError(f"the filters use the operator {operator!r} twice on {key!r}")
                    operand = items_of(conditions[key][operator]) + items_of(operand)
                conditions[key][operator] = operand
    return conditions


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
        return self._passages.add(map(_passage, nodes))

    def delete(self, ref_doc_id: str) -> int:
        """Deletes the nodes that were cut from one document, and says how many there were."""
        return self._passages.index.delete(filter={"cut_from": ref_doc_id})

    def delete_nodes(self, node_ids: Iterable[str] | None = None, filters: Filters | None = None) -> int:
        """Deletes by id or by metadata, and says how many nodes there were."""
        if node_ids is None:
            return self._passages.delete_matching(_conditions(filters))
        if filters is not None:
            raise InputError("give either ids or filters")
        return self._passages.index.delete(node_ids)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        filters = [_conditions(self.filters)]
        found = self._passages.search(
            query_bundle.query_str, self.similarity_top_k, filters, **self.search_options
        )
        return [NodeWithScore(node=_node(passage), score=score) for passage, score in found]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
