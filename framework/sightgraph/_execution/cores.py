"""Keeping the number of busy cores at what was asked for."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from threadpoolctl import LibController, ThreadpoolController

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # In cgroup v2, and in v1.


def available_cores() -> int:
    """Those that this process may run on, within its container's CPU quota.

    Not `joblib.cpu_count`, which reads the same files: importing it takes 50 ms, and changes the host's environment.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # No limit is "max" in v2, and -1 in v1.
            quota, period = (int(word) for name in names for word in (_CGROUP / name).read_bytes().split())
            if quota > 0 and period > 0:
                return min(cores, math.ceil(quota / period))
    return cores


class Cores:
    """A semaphore that the runs of one engine share. It serves in turn, so a long run starves no short one."""

    def __init__(self, count: int) -> None:
        self.count = self._free = count
        self._lock = threading.Lock()
        self._holders: set[int] = set()
        self.waiting: deque[threading.Lock] = deque()

    def is_held_here(self) -> bool:
        return threading.get_ident() in self._holders

    def acquire(self) -> None:
        with self._lock:
            self._holders.add(threading.get_ident())
            if self._free:
                self._free -= 1
                return
            gate = threading.Lock()
            gate.acquire()
            self.waiting.append(gate)
        gate.acquire()

    def release(self) -> None:
        with self._lock:
            self._holders.discard(threading.get_ident())
            if self.waiting:
                self.waiting.popleft().release()
            else:
                self._free += 1


class _LibraryThreads:
    """Holds BLAS, OpenMP, OpenCV and torch to one thread while any run is active.

    Those settings belong to the process, so this is the one object that engines share.
    """

    def __init__(self) -> None:
        self.modules_seen = 0
        self._lock = threading.Lock()
        self._runs = 0
        self._libraries: list[LibController] = []
        self._restorers: dict[str, Callable[[], object]] = {}

    @contextmanager
    def limited(self) -> Iterator[None]:
        with self._lock:
            self._runs += 1
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                while self._restorers and not self._runs:
                    self._restorers.popitem()[1]()

    def apply(self) -> None:
        """Called by each worker when it starts, and after a node has imported something."""
        with self._lock:
            if not self._runs:
                return
            if self.modules_seen != len(sys.modules):  # Looking for libraries takes milliseconds.
                self.modules_seen = len(sys.modules)
                self._libraries = ThreadpoolController().lib_controllers
            # Before OpenMP, from which a thread's first call of torch takes the number to restore.
            if hasattr(torch := sys.modules.get("torch"), "set_num_threads") and torch:
                self._limit("torch", torch.get_num_threads, torch.set_num_threads)
            for library in self._libraries:
                if library.internal_api in ("openmp", "mkl") or getattr(library, "threading_layer", "") == "openmp":
                    library.set_num_threads(1)  # These limits belong to the calling thread.
                else:
                    self._limit(library.filepath, library.get_num_threads, partial(_set_from_any_thread, library))
            if hasattr(cv2 := sys.modules.get("cv2"), "setNumThreads") and cv2:
                self._limit("cv2", cv2.getNumThreads, cv2.setNumThreads)

    def _limit(self, name: str, get: Callable[[], int], set: Callable[[int], object]) -> None:
        if name not in self._restorers:
            self._restorers[name] = partial(set, get())
            set(1)


def _set_from_any_thread(library: LibController, count: int) -> None:
    """For OpenBLAS, threadpoolctl silently ignores every thread but the first to set a limit, until that is cleared."""
    clear = getattr(library, "clear_controlling_thread", lambda force: None)
    clear(force=True)
    library.set_num_threads(count)
    clear(force=False)  # Or the host would be ignored next.


library_threads = _LibraryThreads()
