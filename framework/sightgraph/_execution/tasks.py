"""Tasks, and how long each is remembered.

A task is made when a consumer first asks for it, and is found again only while another consumer may still
ask. After that its consumers alone hold it, so Python frees its value as soon as the last of them has run.

Who may still ask is counted on blocks. A block is a stage at fixed keys on the axes that are known before the
run; it holds one task, or one for each key that nodes return. A block starts with a claim from every block
that consumes it. When it has none left it closes, and gives up those of its own claims that it still holds.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._graph.model import Axis, AxisKind
from .._plan.stages import At, Edge, Stage


class Task:
    __slots__ = "at block consumers cost done dropped gaps inputs seconds stage startup value waiting".split()  # noqa: SIM905

    def __init__(self, stage: Stage, at: At) -> None:
        self.stage = stage
        self.at = at
        self.block: Block | None = None
        self.inputs: list[Task] = []
        self.consumers: list[Task] = []
        self.waiting = 0
        self.done = False
        self.value: Any = None
        self.seconds = 0.0
        self.startup = 0.0  # Seconds of compiling and loading, which `seconds` leaves out.
        self.dropped = 0  # The failed members that its own gathers went without.
        self.cost = 0.0  # Seconds to make the value again from what the cache holds.
        self.gaps = b""  # A digest of the members that gathers above this task went without.

    def detached(self, stage: Stage) -> "Task":
        """A copy without links to the rest of the run."""
        copy = Task(stage, self.at)
        copy.value, copy.cost, copy.gaps = self.value, self.cost, self.gaps
        return copy


class Block:
    __slots__ = ("asked", "claims", "tasks")

    def __init__(self, claims: int) -> None:
        self.claims = claims
        self.tasks: dict[At, Task] = {}
        self.asked = False


class Tasks:
    def __init__(self, keys: Mapping[Axis, Sequence[str]]) -> None:
        self._keys = keys
        self._blocks: dict[tuple[Stage, At], Block] = {}
        self._claims: dict[Stage, int] = {}

    def keys_on(self, axis: Axis) -> Sequence[str]:
        return list(axis.values) if axis.kind is AxisKind.SWEEP else self._keys[axis.root]

    def size(self, axes: Sequence[Axis]) -> int:
        """How many places there are on those of `axes` that are known before the run."""
        return math.prod(len(self.keys_on(axis)) for axis in axes if axis.kind is not AxisKind.RETURNED)

    def places(self, axes: Sequence[Axis]) -> Iterator[At]:
        return itertools.product(*(self.keys_on(axis) for axis in axes if axis.kind is not AxisKind.RETURNED))

    def ask(self, edge: Edge, at: At, made: list[Task]) -> Task:
        """The task that `edge` leads to from `at`. A new one is also added to `made`."""
        stage = edge.source
        if edge.project:
            at = edge.project(at)
        if stage.private and edge.settles and not stage.lingers:
            made.append(task := Task(stage, at))
            return task
        block = self._block(stage, at[: stage.known])
        if at in block.tasks:
            task = block.tasks[at]
        else:
            made.append(task := Task(stage, at))
            block.asked = True
            block.claims += stage.lingers  # Its own, until it has asked for all that it needs.
            if not stage.private:
                block.tasks[at] = task
                task.block = block
        if edge.settles:
            self._release([(stage, at)])
        return task

    def finish_asking(self, task: Task) -> None:
        if task.stage.lingers:
            self._release([(task.stage, task.at[: task.stage.known])])

    def waive(self, task: Task) -> None:
        """The task will ask for nothing, because the cache holds its result."""
        self._release(self._claimed(task.stage, task.at, settling=True, lingering=False))
        self.finish_asking(task)

    def _block(self, stage: Stage, at: At) -> Block:
        block = self._blocks.get((stage, at))
        if block is None:
            if stage not in self._claims:
                self._claims[stage] = sum(self.size(edge.repeats) for edge in stage.uses)
            block = self._blocks[stage, at] = Block(self._claims[stage])
        return block

    def _release(self, pending: list[tuple[Stage, At]]) -> None:
        while pending:
            place = pending.pop()
            block = self._block(*place)
            block.claims -= 1
            if not block.claims:
                del self._blocks[place]
                block.tasks.clear()
                if place[0].lingers or not block.asked:
                    pending += self._claimed(*place, settling=not block.asked, lingering=True)

    def _claimed(self, stage: Stage, at: At, *, settling: bool, lingering: bool) -> list[tuple[Stage, At]]:
        """The blocks on which the block of `stage` at `at` starts with a claim, by edges of these kinds."""
        claimed = []
        for edge in stage.all_edges:
            if settling and edge.source.sealed:  # It was never asked for, and nothing above it has a block.
                continue
            if settling if edge.settles else lingering:
                for member in self.places(stage.along) if edge is stage.members else [()]:
                    place = at + member
                    claimed.append((edge.source, edge.project_block(place) if edge.project_block else place))
        return claimed
