"""One run's use of the cache: what to look up, and what is worth keeping."""

import threading
from typing import Any

from .._errors import FormatError
from .._graph.model import AxisKind, Call
from .._plan.stages import At, Deliver, Encode, Plan, Stage
from .._values.flatten import OpaqueError
from .._values.packing import pack, unpack
from .disk import DiskCache
from .keys import Keys

MISS = object()

# Writing an entry takes about this long, plus this long for each byte.
_SECONDS_AN_ENTRY, _SECONDS_A_BYTE = 1e-4, 1e-9
# A value from the middle of a graph must save this many times its writing, and this long for each byte of room.
_GAIN, _SAVING_A_BYTE = 50, 2e-7
# So that a short run, as in editing a graph, keeps every small result however cheap it was.
_FREE_ENTRIES, _FREE_SIZE = 256, 1 << 16


def worth_keeping(cost: float, size: int, final: bool) -> bool:
    """`cost` is the time to make the value again. A `final` one is an output, or is gathered for a collection."""
    if final:
        return size * _SECONDS_A_BYTE <= cost + 1e-3
    return cost >= _GAIN * _SECONDS_AN_ENTRY + size * _SAVING_A_BYTE


class Memory:
    def __init__(self, disk: DiskCache, keys: Keys, plan: Plan, notes: list[str]) -> None:
        self.keys = keys
        self.finals = _finals(plan)
        self._disk = disk
        self._notes = notes
        self._free_entries = _FREE_ENTRIES
        self._marked: dict[Stage, bool] = {}
        self._newly_marked: set[Stage] = set()
        self._unstorable: set[Stage] = set()
        self._writable = True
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

    def wants(self, stage: Stage, cost: float, size: int) -> bool:
        if not self._writable or stage in self._unstorable or not self.covers(stage):
            return False
        if worth_keeping(cost, size, stage in self.finals):
            return True
        self._free_entries -= size <= _FREE_SIZE
        return size <= _FREE_SIZE and self._free_entries >= 0

    def put(self, stage: Stage, at: At, gaps: bytes, value: Any) -> None:
        recipe = self.keys.recipes[stage]
        if not self.keys.paths_unchanged():
            return
        try:
            self._disk.put(recipe.key(at, gaps), pack(value))
            if not self._marked.get(stage) and stage not in self._newly_marked:
                self._newly_marked.add(stage)
                self._disk.put(recipe.signature, [])
        except OpaqueError as error:
            with self._lock:
                if stage not in self._unstorable:
                    self._unstorable.add(stage)
                    self._notes.append(f"`{stage.name}` is not cached: {error}")
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        self.keys.forget()
        try:
            self._disk.settle()
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        with self._lock:
            if self._writable:
                self._writable = False
                self._notes.append(
                    f"the run went on without writing to the cache {self._disk.folder}: {error.strerror}"
                )


def _finals(plan: Plan) -> set[Stage]:
    """The stages whose results spare a later run all work on an item."""
    finals: set[Stage] = set()
    for stage in reversed(plan.stages):
        operation = stage.operation
        if isinstance(operation, Call) and any(_spans_collection(edge.source) for edge in stage.edges):
            finals.add(stage)
        passes_on = stage in finals and type(operation) not in (Call, Encode)
        if isinstance(operation, Deliver) or _spans_collection(stage) or passes_on:
            finals.update(edge.source for edge in stage.all_edges)
        else:  # What many items share, such as a model, is needed as soon as one item is new.
            shared = (e for e in stage.edges if any(axis.kind is not AxisKind.SWEEP for axis in e.repeats))
            finals.update(edge.source for edge in shared)
    return finals


def _spans_collection(stage: Stage) -> bool:
    return any(axis.kind is not AxisKind.SWEEP for axis in stage.along)
