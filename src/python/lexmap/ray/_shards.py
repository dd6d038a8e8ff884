"""The published result of a build."""

from typing import Any

from .._index import Index, PathLike, pool
from .._reader import Reader
from ._serve import ShardSearcher
from ._store import Store


class Shards:
    """The shards that `build_shards` last published at `path`, which it takes as that function does."""

    def __init__(self, path: PathLike, *, filesystem: Any = None) -> None:
        self._store = Store.at(path, filesystem)
        manifest = self._store.manifest()
        self._names: list[str] = manifest["shards"]
        self._fields: dict[str, str] = manifest["fields"]

    def pool(self) -> Reader:
        """Searches them as one index in this process, from local copies if they are elsewhere."""
        return pool(map(self._store.open_shard, self._names))

    def merge(self, path: PathLike, **index_options: Any) -> Index:
        """Adds all their documents, in one commit, to the index that it opens or creates at `path`."""
        shards = self.pool()
        index = Index(path, **index_options)
        index.merge(shards)
        return index

    def serve(self, **actor_options: Any) -> ShardSearcher:
        """Starts an actor for each shard. `actor_options` are Ray's, such as `num_cpus`."""
        return ShardSearcher(self._store, self._names, self._fields, actor_options)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<lexmap.ray.Shards: {len(self)} at {self._store.root!r}>"
