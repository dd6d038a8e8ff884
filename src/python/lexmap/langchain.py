"""A persistent BM25 retriever for LangChain."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor
from pydantic import ConfigDict, Field, PrivateAttr

from ._passages import Passage, Passages, encode_metadata, meeting
from ._records import id_texts
from .errors import InputError

__all__ = ["LexmapRetriever"]


def _content_id(document: Document) -> str:
    """Adding the same documents again then replaces them, and makes no copies."""
    content = encode_metadata(document.metadata) + document.page_content
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


def _document(passage: Passage) -> Document:
    return Document(id=passage.id, page_content=passage.text, metadata=passage.metadata)


class LexmapRetriever(BaseRetriever):
    """Ranks documents by BM25, from an index that it opens or creates at `path`.

    `invoke` takes `k`, a `filter` on the metadata, and any option of `Index.search`.
    """

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    path: Path | None = None
    """The index's folder. With none, the index is temporary."""
    k: int = 4
    filter: dict[str, Any] | None = None
    """Conditions on the metadata, such as `{"year": {">=": 2020}}`. A call's own filter narrows it."""
    search_options: dict[str, Any] = Field(default_factory=dict)
    """Options of `Index.search`, such as `{"fuzzy": True}`."""
    index_options: dict[str, Any] = Field(default_factory=dict)
    """Options of `Index`, such as `{"language": "de"}`."""

    temporary: Passages | None = Field(default=None, exclude=True, repr=False)
    """The index, if it has no path. LangChain copies a retriever by its fields, so this must be one."""

    _passages: Passages = PrivateAttr()

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        if self.path is not None:
            self._passages = Passages(self.path, **self.index_options)
        else:
            self._passages = self.temporary = self.temporary or Passages(None, **self.index_options)

    @classmethod
    def from_documents(
        cls, documents: Iterable[Document], *, ids: Iterable[str] | None = None, **fields: Any
    ) -> Self:
        retriever = cls(**fields)
        retriever.add_documents(documents, ids=ids)
        return retriever

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        metadatas: Iterable[dict[str, Any]] | None = None,
        *,
        ids: Iterable[str] | None = None,
        **fields: Any,
    ) -> Self:
        pairs = ((text, {}) for text in texts) if metadatas is None else zip(texts, metadatas, strict=True)
        documents = (Document(page_content=text, metadata=metadata) for text, metadata in pairs)
        return cls.from_documents(documents, ids=ids, **fields)

    def add_documents(self, documents: Iterable[Document], *, ids: Iterable[str] | None = None) -> list[str]:
        """Adds them in one commit, each in place of any with its id, and gives their ids.

        A document with no id gets a hash of its text and metadata.
        """
        if ids is None:
            named: Iterable[tuple[str, Document]] = (
                (each.id or _content_id(each), each) for each in documents
            )
        else:
            named = zip(id_texts(ids), documents, strict=True)
        return self._passages.add(Passage(id, each.page_content, each.metadata) for id, each in named)

    def get_by_ids(self, ids: Iterable[str]) -> list[Document]:
        """The documents that have these ids. An unknown id is left out."""
        return [_document(passage) for passage in map(self._passages.get, id_texts(ids)) if passage]

    def delete(self, ids: Iterable[str] | None = None, *, filter: Mapping[str, Any] | None = None) -> int:
        """Deletes by id or by metadata in one commit, and says how many documents there were."""
        if ids is None:
            return self._passages.delete_matching(filter or {})
        if filter is not None:
            raise InputError("give either ids or a filter")
        return self._passages.index.delete(ids)

    def search_with_scores(self, query: str, **options: Any) -> list[tuple[Document, float]]:
        """What `invoke` gives, with each document's score."""
        defaults: dict[str, Any] = {"k": self.k} | self.search_options
        filters = [self.filter, defaults.pop("filter", None), options.pop("filter", None)]
        found = self._passages.search(query, narrow=meeting(*filters), **defaults | options)
        return [(_document(passage), score) for passage, score in found]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        # This one is meant for LangChain's callbacks.
        options.pop("verbose", None)
        return [document for document, _ in self.search_with_scores(query, **options)]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager.get_sync(), **options)
