"""A persistent, embedded full-text index: BM25 search and TF-IDF."""

from ._native import VERSION

__version__ = VERSION
