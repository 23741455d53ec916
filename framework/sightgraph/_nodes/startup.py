"""Time that a process spends only once: compiling or loading kernels, importing modules, and loading models."""

import importlib._bootstrap
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any


class _Clock(threading.local):
    """`seconds` is all the start-up time of the calling thread. Spans can nest, and only the outermost counts."""

    seconds = 0.0
    _depth = 0
    _since = 0.0

    def start(self) -> None:
        if not self._depth:
            self._since = perf_counter()
        self._depth += 1

    def stop(self) -> None:
        if self._depth:  # A span may have started before anything listened.
            self._depth -= 1
            self.seconds += 0 if self._depth else perf_counter() - self._since


clock = _Clock()


@contextmanager
def loading() -> Iterator[None]:
    """Count a block as start-up, rather than as its node's own time: `with loading(): model = load(path)`.

    Put it around any lock that other threads wait at. Imports and numba's work are counted without it.
    """
    clock.start()
    try:
        yield
    finally:
        clock.stop()


class _Watch:
    """Starts the clock for imports and for numba, while any run of this process is going."""

    # Python has no event for the end of an import. These two load a module, and wait for a thread that is loading it.
    _IMPORTING = ("_find_and_load", "_lock_unlock_module")

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs = 0
        self._originals: dict[str, Any] = {}
        self._deaf = [True]  # Popped by the one thread that registers the listener.

    def __enter__(self) -> None:
        self._listen_to_numba()
        with self._lock:
            self._runs += 1
            if self._runs == 1:
                machinery = vars(importlib._bootstrap)
                self._originals = {name: machinery[name] for name in self._IMPORTING if name in machinery}
                machinery |= {name: self._timed(function) for name, function in self._originals.items()}

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                vars(importlib._bootstrap).update(self._originals)

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **named: Any) -> Any:
            with loading():
                result = function(*arguments, **named)
                self._listen_to_numba()
                return result

        return timed

    def _listen_to_numba(self) -> None:
        """Only once something else has imported it, which takes longer than many runs."""
        event: Any = sys.modules.get("numba.core.event")
        if not (self._deaf and hasattr(event, "Listener")):
            return

        class Listener(event.Listener):  # type: ignore[misc]
            def on_start(self, _: object) -> None:
                clock.start()

            def on_end(self, _: object) -> None:
                clock.stop()

        try:
            self._deaf.pop()
        except IndexError:
            return
        # It is held both to compile and to read the disk cache, and its event starts before the wait for it.
        event.register("numba:compiler_lock", Listener())


watch = _Watch()
