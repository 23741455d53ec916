"""The growing list of steps and faults, kept within limits."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .._errors import Fault, GraphError, Position
from .._syntax.tree import refuse
from .._values.porttype import PortType
from .links import Links
from .model import Axis, AxisKind, Gather, Operation, Rename, Step, Sweep, ordered

MAX_NODES = 10_000
MAX_ARGUMENTS = 200_000
MAX_COMBINATIONS = 100_000
MAX_CALLS = 1_000_000


class Assembly:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.faults: list[Fault] = []
        self.links = Links()
        self._numbers = itertools.count(1)
        self._nodes = self._arguments = self._calls = 0
        self._gathers: dict[tuple[Step, tuple[Axis, ...]], Step] = {}

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note a fault and go on, so that all are reported together. A passed limit ends the check."""
        try:
            yield
        except GraphError as error:
            if any(fault.code == "limit" for fault in error.faults):
                raise
            self.faults += error.faults

    def count(self, position: Position, *, nodes: int = 0, arguments: int = 0) -> None:
        self._nodes += nodes
        self._arguments += arguments
        if self._nodes > MAX_NODES:
            message = f"with its subgraphs, the graph has more than the limit of {MAX_NODES:,} nodes"
            refuse("limit", message, position, "repeat work with `each` or a collection, not with more nodes")
        if self._arguments > MAX_ARGUMENTS:
            message = f"the graph expands to more than the limit of {MAX_ARGUMENTS:,} values"
            refuse("limit", message, position, "pass large data as an input")

    def axis(self, name: str, kind: AxisKind, **details: Any) -> Axis:
        return Axis(name, kind, next(self._numbers), **details)

    def add(
        self,
        name: str,
        operation: Operation,
        inputs: Iterable[Step],
        axes: Iterable[Axis],
        type: PortType,
        position: Position,
    ) -> Step:
        step = Step(name, operation, tuple(inputs), ordered(axes), type, position)
        combinations = math.prod(len(axis.values) for axis in step.axes if axis.kind is AxisKind.SWEEP)
        self._calls += combinations
        if combinations > MAX_COMBINATIONS:
            message = f"`{name}` has {combinations:,} combinations, over the limit of {MAX_COMBINATIONS:,}"
            refuse("limit", message, position, "sweep fewer values, or gather some of them earlier")
        if self._calls > MAX_CALLS:
            message = f"the sweeps make more than the limit of {MAX_CALLS:,} calls for each item"
            refuse("limit", message, position, "sweep fewer values")
        for axis in step.axes:
            for parent in axis.origin.axes if axis.origin else ():
                if parent not in step.axes:
                    message = f"the keys of `{axis.name}` differ along `{parent.name}`, which is gathered here"
                    refuse("axis", message, position, f"add `{parent.name}` to `per`")
        self.steps.append(step)
        return step

    def constant(self, name: str, value: Any, position: Position) -> Step:
        return self.add(name, Sweep({"": value}), [], [], PortType.of(type(value)), position)

    def gather(self, source: Step, kept: set[Axis], position: Position) -> Step:
        """Nodes that gather the same values share one step."""
        gathered = tuple(axis for axis in source.axes if axis not in kept)
        if (source, gathered) not in self._gathers:
            axes = kept.intersection(source.axes)
            step = self.add(source.name, Gather(gathered), [source], axes, replace(source.type, many=True), position)
            self._gathers[source, gathered] = step
        return self._gathers[source, gathered]

    def twins(self, axes: Iterable[Axis], name: str, position: Position) -> dict[Axis, Axis]:
        """Axes with the same keys as `axes`, so that a collection can be crossed with itself."""
        twins: dict[Axis, Axis] = {}
        for axis in axes:
            origin = axis.origin and self.renamed(axis.origin, twins, position)
            own_name = name if axis.kind is AxisKind.COLLECTION else axis.name
            twins[axis] = self.axis(own_name, axis.kind, values=axis.values, origin=origin, twin_of=axis)
        return twins

    def renamed(self, step: Step, twins: Mapping[Axis, Axis], position: Position) -> Step:
        if not twins.keys() & step.axes:
            return step
        axes = [twins.get(axis, axis) for axis in step.axes]
        return self.add(step.name, Rename(dict(twins)), [step], axes, step.type, position)
