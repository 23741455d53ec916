"""Which results are worth their room in the cache."""

from typing import NamedTuple

from .._graph.model import AxisKind, Call
from .._plan.stages import Deliver, Encode, Plan, Stage


class Price(NamedTuple):
    """How long a value must take to make again, to be kept: this many seconds, and this many more for each byte."""

    seconds: float
    seconds_a_byte: float
    free_size: int = -1  # A value of up to this many bytes is kept anyway.

    def is_met(self, cost: float, size: int) -> bool:
        return size <= self.free_size or cost >= self.seconds + size * self.seconds_a_byte


# It spares a later run all work on an item, so it need only be about as quick to write as to make.
_FINAL = Price(-1e-3, 1e-9)
# It meets a model that was fitted to the whole collection, and is needed again whenever that changes.
_REVISITED = Price(5e-4, 2e-8)
# Any other must save many times its writing.
_MIDDLE = Price(5e-3, 2e-7)


def prices(plan: Plan) -> dict[Stage, Price]:
    return (
        dict.fromkeys(plan.stages, _MIDDLE)
        | dict.fromkeys(_revisited(plan), _REVISITED)
        | dict.fromkeys(_finals(plan), _FINAL)
    )


def _revisited(plan: Plan) -> set[Stage]:
    """The inputs of a stage that follow fewer gathers of a collection than the stage does."""
    depths: dict[Stage, int] = {}
    for stage in plan.stages:
        depths[stage] = _spans_collection(stage) + max((depths[edge.source] for edge in stage.all_edges), default=0)
    return {edge.source for stage in plan.stages for edge in stage.edges if depths[edge.source] < depths[stage]}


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
