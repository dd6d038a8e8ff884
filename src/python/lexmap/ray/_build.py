"""Routes a dataset's rows to shards, and builds those in parallel.

Both steps are plain tasks with no effect that a reader can see, so Ray may run any of them again.
"""

import tempfile
import uuid
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow
import ray
from ray.data.block import BlockAccessor

from .._index import Index, PathLike
from .._records import id_text
from ..errors import InputError
from ._shards import Shards
from ._store import Files, Store


class _Built(NamedTuple):
    fields: dict[str, str]
    shard: str | Files
    """Its name in the store, or else its files."""


def shard_of(id: str, shards: int) -> int:
    return zlib.crc32(id.encode()) % shards


def _blocks(dataset: ray.data.Dataset) -> list[Any]:
    """References to its blocks in the order of its rows. Ray would give them as they are finished."""
    options = dataset.context.execution_options
    before, options.preserve_order = options.preserve_order, True
    try:
        return [block for bundle in dataset.iter_internal_ref_bundles() for block in bundle.block_refs]
    finally:
        options.preserve_order = before


def _route(block: Any, id_field: str | None, shards: int) -> Any:
    """The rows of each shard."""
    block = BlockAccessor.for_block(block).to_arrow()
    rows: list[list[int]] = [[] for _ in range(shards)]
    if len(block):
        names = {name.lower(): name for name in block.column_names}
        column = names.get(id_field.lower()) if id_field else names.get("id", names.get("_id"))
        if column is None:
            found = ", ".join(block.column_names)
            raise InputError(f"the rows lack the id column {id_field or 'id'!r}; they have {found}")
        for row, id in enumerate(block[column].to_pylist()):
            rows[shard_of(id_text(id), shards)].append(row)
    parts = [block.take(pyarrow.array(some, pyarrow.int64())) for some in rows]
    # Ray takes a task's only result as it is.
    return parts if shards > 1 else parts[0]


def _build(
    parts: list[Any], options: dict[str, Any], threads: int, store: Store | None, build: str
) -> _Built:
    index = Index(**options)
    with index.writer(threads=threads) as writer:
        for part in parts:
            writer.put(ray.get(part))
    files = index._files()
    return _Built(index.fields, store.write_shard(build, files) if store else files)


def _add_fields(fields: dict[str, str], more: Iterable[tuple[str, str]]) -> None:
    for name, kind in more:
        if fields.setdefault(name, kind) != kind:
            raise InputError(f"{name!r} is a {fields[name]} field in one shard and a {kind} field in another")


def build_shards(
    dataset: ray.data.Dataset,
    path: PathLike,
    shards: int = 4,
    *,
    filesystem: Any = None,
    threads: int = 1,
    **index_options: Any,
) -> Shards:
    """Indexes a Ray dataset as `shards` indexes, and publishes them all or none.

    Each row needs an id, whose CRC-32 picks its shard; of rows with one id, the last wins. `path` is a
    folder on this machine, to which the shards travel through Ray.

    If it is a URI, or a PyArrow `filesystem` is given, the workers write there themselves. Each shard
    is built on up to `threads` CPUs, with the `index_options` of `Index`.
    """
    if shards < 1 or threads < 1:
        raise InputError("a build needs at least one shard and one thread")
    # A bad option then fails here, and not in every worker.
    Index(**index_options)
    store = Store.at(path, filesystem)
    build = f"build-{uuid.uuid4().hex}"
    route = ray.remote(num_returns=shards)(_route)
    routed: list[Any] = [route.remote(block, index_options.get("id"), shards) for block in _blocks(dataset)]
    # A task that asks for more CPUs than any node has would wait for ever.
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    most = max(int(node["Resources"].get("CPU", 0)) for node in nodes if node["Alive"])
    threads = min(threads, max(most, 1))
    parts = [[block[shard] for block in routed] if shards > 1 else routed for shard in range(shards)]
    task = ray.remote(num_cpus=threads)(_build)
    pending = [
        task.remote(some, index_options, threads, store if store.is_shared else None, build) for some in parts
    ]
    del routed, parts
    names = []
    fields: dict[str, str] = {}
    try:
        while pending:
            built: _Built = ray.get(pending[0])
            del pending[0]
            _add_fields(fields, built.fields.items())
            names.append(
                built.shard if isinstance(built.shard, str) else store.write_shard(build, built.shard)
            )
    except BaseException as failure:
        # `ray.cancel` can abort this process if a task is just starting, so the others run to their
        # end. Those that write to the store must reach it before their files can be removed.
        if store.is_shared and pending and isinstance(failure, Exception):
            ray.wait(pending, num_returns=len(pending), fetch_local=False)
        store.discard(build)
        raise
    store.publish(build, names, fields)
    return Shards(path, filesystem=filesystem)


def build_index(
    dataset: ray.data.Dataset, path: PathLike, shards: int = 4, *, threads: int = 1, **index_options: Any
) -> Index:
    """Builds shards as `build_shards` does, and merges them into the index at `path` on this machine.

    The index is opened or created only once every shard is built, and gets them all in one commit.
    """
    with tempfile.TemporaryDirectory(prefix="lexmap-") as folder:
        return build_shards(dataset, folder, shards, threads=threads, **index_options).merge(
            path, **index_options
        )
