"""Time that a process spends only once: compiling or loading kernels, importing modules, and loading models."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
_deaf = [True]  # Popped by the one thread that registers the listener.


@contextmanager
def loading() -> Iterator[None]:
    """Count a block as start-up, rather than as its node's own time: `with loading(): model = load(path)`.

    Put it around late imports, and any lock that other threads wait at. numba's work is counted without it.
    """
    clock.start()
    try:
        yield
    finally:
        listen_to_numba()
        clock.stop()


def listen_to_numba() -> None:
    """Only once something else has imported it, which takes longer than many runs."""
    event: Any = sys.modules.get("numba.core.event")
    if not (_deaf and hasattr(event, "Listener")):
        return

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            clock.start()

        def on_end(self, _: object) -> None:
            clock.stop()

    with suppress(IndexError):
        _deaf.pop()
        # It is held both to compile and to read the disk cache, and its event starts before the wait for it.
        event.register("numba:compiler_lock", Listener())
