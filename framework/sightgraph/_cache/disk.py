"""The cache folder: one file for each entry, named by its key. Any number of runs can share it.

`entries/ab/cdef…` is a packed value, written under another name and renamed. Its date says when it was last
used. `entries/usage` is a list of sizes whose sum is about the size of the whole, so no run has to walk it.
"""

import os
import re
import threading
import time
import uuid
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .._atomic import write_whole

DEFAULT_SIZE = 20 << 30

_BLOCK = 4096
_TRIMMED_SHARE = 0.8
_MAX_USAGE_RECORDS = 4096
_USE_RECORDED_EVERY = 60
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_ABANDONED_AFTER = 3600
_ENTRY = re.compile(r"[0-9a-f]{38}(\.[0-9a-f]{32}\.partial)?")
_TAG = b"Signature: 8a477f597d28d172789f06886806bc55\n"  # Tells backup tools to pass over the folder.


def default_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SIGHTGRAPH_CACHE") or user_cache_path("sightgraph", appauthor=False))


class DiskCache:
    def __init__(self, folder: Path, limit: int = DEFAULT_SIZE) -> None:
        self.folder = Path(os.path.abspath(os.path.expanduser(folder)))
        self.limit = limit
        self._entries = os.path.join(self.folder, "entries")
        self._usage = os.path.join(self._entries, "usage")
        self._unrecorded = 0
        self._lock = threading.Lock()

    def get(self, key: bytes) -> bytes | None:
        path = self._path(key)
        try:
            descriptor = os.open(path, _READING)
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            data = os.read(descriptor, status.st_size)
            while len(data) < status.st_size and (rest := os.read(descriptor, status.st_size)):  # Past 2 GB.
                data += rest
        except OSError:
            return None
        finally:
            os.close(descriptor)
        if time.time() - status.st_mtime > _USE_RECORDED_EVERY:
            with suppress(OSError):
                os.utime(path)
        return data

    def put(self, key: bytes, parts: Sequence[bytes | memoryview]) -> None:
        """Raises OSError. An entry that would push out most of the others is not kept."""
        size = _on_disk(sum(map(len, parts)))
        if size > self.limit / 2:
            return
        if not os.path.isdir(self._entries):
            os.makedirs(self._entries, mode=0o700, exist_ok=True)  # Results are as private as the photos.
            Path(self._entries, "CACHEDIR.TAG").write_bytes(_TAG)
        path = self._path(key)
        write_whole(path, f"{path}.{uuid.uuid4().hex}.partial", parts)
        with self._lock:
            self._unrecorded += size
        if self._unrecorded > self.limit / 100:
            self.settle()

    def settle(self) -> None:
        """Record what was added, and remove the entries longest unused if the cache is over its limit."""
        with self._lock:
            added, self._unrecorded = self._unrecorded, 0
        if not added:
            return
        with open(self._usage, "a+b", buffering=0) as file:
            file.write(array("q", [added]).tobytes())
            file.seek(0)
            recorded = file.read()
        sizes = array("q", recorded) if len(recorded) % 8 == 0 else array("q")
        # The first record is a count made by a walk, and negative. Without one, the list was lost or cut.
        if not sizes or sizes[0] >= 0 or sum(sizes[1:]) - sizes[0] > self.limit or len(sizes) > _MAX_USAGE_RECORDS:
            self._trim()

    def measure(self) -> tuple[int, int]:
        """How many entries there are, and their bytes."""
        sizes = [size for _, size, _ in self._walk()]
        return len(sizes), sum(sizes)

    def clear(self) -> None:
        """Removes entries alone, so a folder that is named by mistake loses nothing."""
        for _, _, path in self._walk():
            with suppress(FileNotFoundError):
                os.unlink(path)
        with suppress(FileNotFoundError):
            os.unlink(self._usage)

    def _trim(self) -> None:
        entries = sorted(self._walk())
        total = sum(size for _, size, _ in entries)
        target = self.limit * (_TRIMMED_SHARE if total > self.limit * _TRIMMED_SHARE else 1)
        for used, size, path in entries:
            unwanted = time.time() - used > _ABANDONED_AFTER if path.endswith(".partial") else total > target
            if unwanted:
                with suppress(FileNotFoundError):
                    os.unlink(path)
                total -= size
        write_whole(self._usage, f"{self._usage}.{uuid.uuid4().hex}", [array("q", [-max(total, 1)]).tobytes()])

    def _walk(self) -> Iterator[tuple[float, int, str]]:
        for shard in range(256):
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(f"{self._entries}/{shard:02x}") as files:
                for file in files:
                    if _ENTRY.fullmatch(file.name):
                        with suppress(FileNotFoundError):
                            status = file.stat()
                            yield status.st_mtime, _on_disk(status.st_size), file.path

    def _path(self, key: bytes) -> str:
        name = key.hex()
        return f"{self._entries}/{name[:2]}/{name[2:40]}"


def _on_disk(size: int) -> int:
    return (size // _BLOCK + 1) * _BLOCK
