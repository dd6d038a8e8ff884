"""Watches and caps a program's memory, and empties the page cache of an index. Linux only."""

import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from common import Command, words

POLL_SECONDS = 0.005
BLOCK_BYTES = 512  # the unit of ru_inblock


@dataclass
class Usage:
    output: str
    seconds: float
    private_bytes: int  # the greatest RssAnon seen
    read_bytes: int  # from storage, not from the page cache


def watch(command: Command, prepare: Callable[[], object] | None = None) -> Usage:
    """`prepare` runs in the new process, before the program."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(words(command), stdout=out, preexec_fn=prepare)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if found := re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]) << 10)
            time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        out.seek(0)
        return Usage(out.read(), seconds, peak, ended[2].ru_inblock * BLOCK_BYTES)


def evict(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())  # Pages that are not yet written cannot be dropped.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def cap(limit: int, parent: Path | None) -> Iterator[tuple[str, Callable[[], object]]]:
    """Gives the name of the method, and a `prepare` for `watch`.

    A new cgroup under `parent` caps the page cache too. Without one, a limit on the data segment
    caps only private memory.
    """
    if parent is None:
        yield "data-segment limit", lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        return
    group = parent / f"lexmap-compare-{os.getpid()}"
    group.mkdir()
    try:
        # Versions 2 and 1 of cgroups name the limit differently.
        settings = [group / "memory.max", group / "memory.limit_in_bytes"]
        setting = next(filter(Path.exists, settings), None)
        if setting is None:
            raise SystemExit(f"the cgroups under {parent} have no memory controller")
        setting.write_text(str(limit))
        yield "cgroup", lambda: (group / "cgroup.procs").write_text(str(os.getpid()))
    finally:
        group.rmdir()
