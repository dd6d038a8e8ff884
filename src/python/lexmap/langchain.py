"""A persistent BM25 retriever and a hybrid vector store for LangChain."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance
from pydantic import ConfigDict, Field, PrivateAttr

from ._index import PathLike
from ._passages import Passage, Passages, encode_metadata, meeting
from ._records import id_text, id_texts, listed
from ._results import Hit
from .errors import InputError

__all__ = ["LexmapRetriever", "LexmapVectorStore"]


def _content_id(document: Document) -> str:
    """Adding the same documents again then replaces them, and makes no copies."""
    content = encode_metadata(document.metadata) + document.page_content
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


def _document(passage: Passage) -> Document:
    return Document(id=passage.id, page_content=passage.text, metadata=passage.metadata)


def _passages_of(documents: Iterable[Document], ids: Iterable[str | None] | None) -> Iterable[Passage]:
    """A document's id is the one given for it, or else its own, or else a hash of its content."""
    pairs = ((each, None) for each in documents)
    for each, id in pairs if ids is None else zip(documents, listed(ids, "ids"), strict=True):
        yield Passage(
            each.id or _content_id(each) if id is None else id_text(id), each.page_content, each.metadata
        )


def _get(passages: Passages, ids: Iterable[str]) -> list[Document]:
    return [_document(passage) for passage in map(passages.get, id_texts(ids)) if passage]


def _delete(passages: Passages, ids: Iterable[str] | None, filter: Mapping[str, Any] | None) -> int:
    if ids is None:
        return passages.delete_matching(filter or {})
    if filter is not None:
        raise InputError("give either ids or a filter")
    return passages.index.delete(ids)


def _search(passages: Passages, text: str | None, *layers: Mapping[str, Any]) -> list[tuple[Passage, Hit]]:
    """A later layer's options replace an earlier one's, but its filter only narrows theirs."""
    options = {key: value for layer in layers for key, value in layer.items() if key != "filter"}
    # This one is meant for LangChain's callbacks.
    options.pop("verbose", None)
    return passages.search(text, narrow=meeting(*(layer.get("filter") for layer in layers)), **options)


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
        return self._passages.add(_passages_of(documents, ids))

    def get_by_ids(self, ids: Iterable[str]) -> list[Document]:
        """The documents that have these ids. An unknown id is left out."""
        return _get(self._passages, ids)

    def delete(self, ids: Iterable[str] | None = None, *, filter: Mapping[str, Any] | None = None) -> int:
        """Deletes by id or by metadata in one commit, and says how many documents there were."""
        return _delete(self._passages, ids, filter)

    def search_with_scores(self, query: str, **options: Any) -> list[tuple[Document, float]]:
        """What `invoke` gives, with each document's score."""
        found = _search(
            self._passages, query, {"k": self.k, "filter": self.filter}, self.search_options, options
        )
        return [(_document(passage), hit.score) for passage, hit in found]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return [document for document, _ in self.search_with_scores(query, **options)]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager.get_sync(), **options)


class LexmapVectorStore(VectorStore):
    """Ranks documents by their words and their embeddings together, in an index at `path`.

    With no path the index is temporary. Each search takes a `filter` on the metadata and any option of
    `Index.search`, such as `vector_weight=1` for the embeddings alone; `search_options` are their
    defaults. `index_options` are those of `Index`.
    """

    def __init__(
        self,
        embedding: Embeddings,
        path: PathLike | None = None,
        *,
        search_options: Mapping[str, Any] | None = None,
        index_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._embedding = embedding
        self.search_options = dict(search_options or {})
        self._passages = Passages.with_vectors(path, embedding, **index_options or {})

    @property
    def embeddings(self) -> Embeddings:
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        """Adds them in one commit, each in place of any with its id, and gives their ids.

        A document with no id, of its own or in `ids`, gets a hash of its text and metadata.
        """
        passages = list(_passages_of(documents, kwargs.get("ids")))
        # A model may be slow, so it runs before the index is locked.
        vectors = self._embedding.embed_documents([each.text for each in passages]) if passages else []
        return self._passages.add(
            each._replace(embedding=vector) for each, vector in zip(passages, vectors, strict=True)
        )

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return _get(self._passages, ids)

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Deletes by id, or by a `filter` on the metadata, in one commit. It needs one of the two."""
        if unknown := kwargs.keys() - {"filter"}:
            raise InputError(f"a delete takes ids or a filter, and not {min(unknown)!r}")
        _delete(self._passages, ids, kwargs.get("filter"))
        return True

    def _nearest(
        self, query: str | list[float], k: int, options: Mapping[str, Any]
    ) -> list[tuple[Passage, Hit]]:
        text, vector = (
            (query, self._embedding.embed_query(query)) if isinstance(query, str) else (None, query)
        )
        return _search(self._passages, text, {"vector": vector}, self.search_options, {"k": k, **options})

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return [_document(passage) for passage, _ in self._nearest(query, k, kwargs)]

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return [_document(passage) for passage, _ in self._nearest(embedding, k, kwargs)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """With the hybrid scores, which compare one search's hits. Higher is better."""
        return [(_document(passage), hit.score) for passage, hit in self._nearest(query, k, kwargs)]

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """With the cosines, since a threshold needs a score that means the same in every search."""
        found = self._nearest(query, k, kwargs)
        return [
            (_document(passage), min(max(hit.scores["vector"] or 0.0, 0.0), 1.0)) for passage, hit in found
        ]

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return await run_in_executor(None, self._similarity_search_with_relevance_scores, query, k, **kwargs)

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = self._embedding.embed_query(query)
        return self._varied(query, vector, k, fetch_k, lambda_mult, kwargs)

    def max_marginal_relevance_search_by_vector(
        self, embedding: list[float], k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        return self._varied(None, embedding, k, fetch_k, lambda_mult, kwargs)

    def _varied(
        self,
        text: str | None,
        vector: list[float],
        k: int,
        fetch_k: int,
        share: float,
        options: Mapping[str, Any],
    ) -> list[Document]:
        import numpy

        own = {"k": max(k, fetch_k), "vector": vector, "vectors": True}
        found = _search(self._passages, text, self.search_options, options, own)
        passages = [passage for passage, _ in found if passage.embedding]
        chosen = maximal_marginal_relevance(
            numpy.array(vector), [each.embedding for each in passages], share, k
        )
        return [_document(passages[position]) for position in chosen]
