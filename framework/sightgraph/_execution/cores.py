"""Keeping the number of busy cores at what was asked for."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from threadpoolctl import LibController, ThreadpoolController


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
                    # For OpenBLAS, the public method silently ignores every thread but the first to call it.
                    set_threads = getattr(library, "_real_set_num_threads", library.set_num_threads)
                    self._limit(library.filepath, library.get_num_threads, set_threads)
            if hasattr(cv2 := sys.modules.get("cv2"), "setNumThreads") and cv2:
                self._limit("cv2", cv2.getNumThreads, cv2.setNumThreads)

    def _limit(self, name: str, get: Callable[[], int], set: Callable[[int], object]) -> None:
        if name not in self._restorers:
            self._restorers[name] = partial(set, get())
            set(1)


library_threads = _LibraryThreads()
