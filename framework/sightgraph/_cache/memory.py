"""One run's use of the cache: what to look up, and what to keep."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from .._errors import FormatError
from .._graph.model import Call
from .._plan.stages import At, Encode, Plan, Stage
from .._values.flatten import OpaqueError
from .._values.packing import pack, unpack
from .disk import DiskCache
from .keys import Keys
from .worth import Price, prices

MISS = object()

# So that a short run, as in editing a graph, keeps every small result however cheap it was.
_FREE_ENTRIES, _FREE_SIZE = 256, 1 << 16
# Before a write, each file that parameters name is checked. If they are many, writes wait to share one check.
_FEW_PATHS, _LONGEST_WAIT, _MOST_WAITING = 16, 1.0, 32 << 20


class Memory:
    def __init__(self, disk: DiskCache, keys: Keys, plan: Plan, notes: list[str]) -> None:
        self.keys = keys
        self._prices = prices(plan)
        self._disk = disk
        self._notes = notes
        self._free_entries = _FREE_ENTRIES
        self._marked: dict[Stage, bool] = {}
        self._newly_marked: set[Stage] = set()
        self._unstorable: set[Stage] = set()
        self._writable = True
        self._waiting: list[tuple[bytes, Sequence[bytes | memoryview]]] = []
        self._waiting_size, self._checked_at = 0, time.monotonic()
        self._lock = threading.Lock()
        notes += keys.notes

    def covers(self, stage: Stage) -> bool:
        return type(stage.operation) in (Call, Encode) and stage in self.keys.recipes

    def may_hold(self, stage: Stage) -> bool:
        """A stage is marked when its first result is kept, so that the cheap ones are never looked up."""
        if stage not in self._marked:
            self._marked[stage] = self.covers(stage) and self._disk.get(self.keys.recipes[stage].signature) is not None
        return self._marked[stage]

    def get(self, stage: Stage, at: At, gaps: bytes, expected: tuple[object, ...]) -> Any:
        data = self._disk.get(self.keys.recipes[stage].key(at, gaps))
        try:
            return MISS if data is None else unpack(data, expected)
        except FormatError:
            return MISS

    def price(self, stage: Stage) -> Price | None:
        """What a value in another process must meet to be sent back. None if the cache has no use for it."""
        if not self.covers(stage):
            return None
        return self._prices[stage]._replace(free_size=_FREE_SIZE) if self._free_entries > 0 else self._prices[stage]

    def wants(self, stage: Stage, cost: float, size: int) -> bool:
        if not self._writable or stage in self._unstorable or not self.covers(stage):
            return False
        if self._prices[stage].is_met(cost, size):
            return True
        self._free_entries -= size <= _FREE_SIZE
        return size <= _FREE_SIZE and self._free_entries >= 0

    def put(self, stage: Stage, at: At, gaps: bytes, value: Any) -> None:
        recipe = self.keys.recipes[stage]
        try:
            self._write(recipe.key(at, gaps), pack(value))
            if not self._marked.get(stage) and stage not in self._newly_marked:
                self._newly_marked.add(stage)
                self._write(recipe.signature, [])
        except OpaqueError as error:
            with self._lock:
                if stage not in self._unstorable:
                    self._unstorable.add(stage)
                    self._notes.append(f"`{stage.name}` is not cached: {error}")

    def get_text(self, key: bytes) -> str | None:
        """A text that goes with a result, such as its preview."""
        data = self._disk.get(key)
        try:
            return None if data is None else str(unpack(data, (str,)))
        except FormatError:
            return None

    def put_text(self, key: bytes, text: str) -> None:
        self._write(key, pack(text))

    def close(self) -> None:
        self.keys.forget()
        self.settle()

    def settle(self) -> None:
        self._flush()
        try:
            self._disk.settle()
        except OSError as error:
            self._give_up(error)

    def _write(self, key: bytes, parts: Sequence[bytes | memoryview]) -> None:
        with self._lock:
            self._waiting.append((key, parts))
            self._waiting_size += sum(map(len, parts))
        overdue = self._waiting_size > _MOST_WAITING or time.monotonic() - self._checked_at > _LONGEST_WAIT
        if overdue or self.keys.path_count <= _FEW_PATHS:
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            entries, self._waiting, self._waiting_size = self._waiting, [], 0
        try:
            for entry in entries if entries and self._writable and self.keys.paths_unchanged() else ():
                self._disk.put(*entry)
        except OSError as error:
            self._give_up(error)
        self._checked_at = time.monotonic()

    def _give_up(self, error: OSError) -> None:
        with self._lock:
            if self._writable:
                self._writable = False
                self._notes.append(
                    f"the run went on without writing to the cache {self._disk.folder}: {error.strerror}"
                )
