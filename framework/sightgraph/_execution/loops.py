"""`Work.map` in a run: a node's loop, which idle workers join."""

import threading
from collections.abc import Callable, Iterable, Sized
from time import perf_counter
from typing import Any, Protocol

from .._errors import Cancelled
from .._events import Activity
from .._nodes.startup import clock
from .._nodes.work import Item, Result, Work


class Loop:
    def __init__(self, node: str, function: Callable[[Any], Any], items: Iterable[Any]) -> None:
        self.open = True
        self._node = node
        self._function = function
        self._total = len(items) if isinstance(items, Sized) else None
        self._items = iter(items)
        self._results: list[Any] = []
        self._errors: dict[int, BaseException] = {}
        self._finished = 0
        self._startup = 0.0  # The longest of any item that finished since it was reset.
        self._changed = threading.Condition()

    def step(self) -> None:
        """Do the next item, if there is one."""
        index, startup = None, clock.seconds
        try:
            with self._changed:
                if not self.open:
                    return
                index = len(self._results)
                self._results.append(None)
                try:
                    item = next(self._items)
                except StopIteration:
                    self.open, index = False, None
                    self._results.pop()
                    return
            self._results[index] = self._function(item)
        except BaseException as error:
            self.open = False
            self._errors[index or 0] = error
        finally:
            if index is not None:
                with self._changed:
                    self._finished += 1
                    self._startup = max(self._startup, clock.seconds - startup)
                    self._changed.notify()

    def results(self) -> list[Any]:
        """Waits for the items that helpers hold. The first item that raised raises here, as in a plain loop."""
        with self._changed:
            self.open, self._startup, started = False, 0, perf_counter()
            self._changed.wait_for(lambda: self._finished == len(self._results))
            clock.seconds += min(self._startup, perf_counter() - started)  # It waited for a helper's compiling.
        if self._errors:
            raise self._errors[min(self._errors)]
        return self._results

    def activity(self) -> Activity:
        return Activity(self._node, self._finished, self._total)


class LoopHost(Protocol):
    stopped: bool

    def offer(self, loop: Loop) -> None: ...
    def withdraw(self, loop: Loop) -> None: ...


class SharedWork(Work):
    def __init__(self, host: LoopHost, node: str) -> None:
        self._host = host
        self._node = node

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        loop = Loop(self._node, function, items)
        self._host.offer(loop)
        try:
            while loop.open and not self._host.stopped:
                loop.step()
            results = loop.results()
        finally:
            self._host.withdraw(loop)
        if self._host.stopped:
            raise Cancelled("the run was stopped")
        return results
