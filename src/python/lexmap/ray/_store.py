"""Where shards are kept, and how one travels."""

import contextlib
import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow.fs

from .._index import Index, PathLike
from ..errors import NotFoundError, StorageError

_MANIFEST = "shards.json"
_VERSION = 1

Files = dict[str, bytes]
"""A shard, as the contents of its files."""


def open_copy(files: Files) -> Index:
    """A temporary index on this machine."""
    index = Index.__new__(Index)
    index.__setstate__((None, {}, files))
    return index


@dataclass(frozen=True)
class Store:
    """A folder with a folder for each build, and a manifest that names the shards of the last."""

    filesystem: pyarrow.fs.FileSystem
    root: str
    is_shared: bool
    """Whether the workers can reach it. If not, the shards travel through Ray."""

    @classmethod
    def at(cls, path: PathLike, filesystem: pyarrow.fs.FileSystem | None) -> Self:
        if filesystem is not None:
            return cls(filesystem, os.fspath(path), is_shared=True)
        if "://" in os.fspath(path):
            named, root = pyarrow.fs.FileSystem.from_uri(path)
            return cls(named, root, is_shared=True)
        return cls(pyarrow.fs.LocalFileSystem(), Path(path).absolute().as_posix(), is_shared=False)

    def _write(self, name: str, content: bytes) -> None:
        with self.filesystem.open_output_stream(f"{self.root}/{name}", compression=None) as out:
            out.write(content)
        self._sync(name)

    def _sync(self, name: str) -> None:
        """An object store is durable once it has answered, and a local disk only once it is synced."""
        if isinstance(self.filesystem, pyarrow.fs.LocalFileSystem) and os.name == "posix":
            descriptor = os.open(f"{self.root}/{name}", os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _read(self, path: str) -> bytes:
        with self.filesystem.open_input_stream(path, compression=None) as file:
            return bytes(file.read())

    def write_shard(self, build: str, files: Files) -> str:
        """Gives the shard's name, which is new each time, so a retried task never meets its own remains."""
        shard = f"{build}/{uuid.uuid4().hex}.lexmap"
        self.filesystem.create_dir(f"{self.root}/{shard}")
        for name, content in files.items():
            self._write(f"{shard}/{name}", content)
        self._sync(shard)
        self._sync(build)
        return shard

    def read_shard(self, shard: str) -> Files:
        found = self.filesystem.get_file_info(pyarrow.fs.FileSelector(f"{self.root}/{shard}"))
        return {file.base_name: self._read(file.path) for file in found}

    def open_shard(self, shard: str) -> Index:
        return open_copy(self.read_shard(shard)) if self.is_shared else Index.open(f"{self.root}/{shard}")

    def discard(self, build: str) -> None:
        with contextlib.suppress(OSError):
            self.filesystem.delete_dir(f"{self.root}/{build}")

    def publish(self, build: str, shards: list[str], fields: dict[str, str]) -> None:
        content = json.dumps({"version": _VERSION, "shards": shards, "fields": fields}).encode()
        self._write(f"{build}/{_MANIFEST}", content)
        self._sync(".")
        try:
            self.filesystem.move(f"{self.root}/{build}/{_MANIFEST}", f"{self.root}/{_MANIFEST}")
        except (NotImplementedError, OSError):
            if isinstance(self.filesystem, pyarrow.fs.LocalFileSystem):
                raise
            # An object store that cannot move an object replaces one whole.
            self._write(_MANIFEST, content)
        self._sync(".")

    def manifest(self) -> dict[str, Any]:
        try:
            manifest: dict[str, Any] = json.loads(self._read(f"{self.root}/{_MANIFEST}"))
        except FileNotFoundError:
            raise NotFoundError(f"{self.root}: no shards have been published here") from None
        if manifest.get("version") != _VERSION:
            raise StorageError(
                f"{self.root}: a newer release of lexmap wrote these shards; upgrade to read them"
            )
        return manifest
