"""Builds and searches an index on a Ray cluster. No machine needs another's disk."""

from ._build import build_index, build_shards
from ._serve import ShardSearcher
from ._shards import Shards

__all__ = ["ShardSearcher", "Shards", "build_index", "build_shards"]
