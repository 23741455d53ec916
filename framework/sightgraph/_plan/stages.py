"""A plan holds stages and axes, never tasks: its size does not depend on the size of a collection."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from .._errors import Position
from .._formats.format import Format
from .._graph.model import Axis, AxisKind, Call, Operation, Sweep
from .._graph.provenance import Provenance
from .._nodes.decorator import Preflight, preflight_of
from .._values.paths import paths_in
from .._values.porttype import PortType

At: TypeAlias = tuple[str, ...]  # A task's key on each axis of its stage.


@dataclass(eq=False)
class ItemKey:
    """The key of the item that a task belongs to."""


@dataclass(eq=False)
class Encode:
    """A value as the bytes of a file. It is a stage of its own, so that the cache can hold those bytes.

    Its other inputs are the item's key if the format is keyed, and then the bases of `provenance`.
    A fallback's bytes come in a tuple, after their suffix.
    """

    format: Format
    fallbacks: tuple[Format, ...] = ()
    provenance: Provenance | None = None


@dataclass(eq=False)
class Write:
    output: str
    suffix: str


@dataclass(eq=False)
class Deliver:
    """Hands one item's outputs to the caller. `varying` outputs can have other files in another run."""

    outputs: tuple[str, ...]
    varying: frozenset[str]


@dataclass(eq=False, slots=True)
class Edge:
    """How a task finds the task of `source` that it needs.

    `project` picks the source's keys from the task's own, followed by a member's if it gathers.
    `project_block` does the same for the keys on axes that are known before the run.
    """

    source: "Stage"
    project: Callable[[At], At] | None
    project_block: Callable[[At], At] | None
    repeats: tuple[Axis, ...]  # The consumer's axes that the source lacks.
    settles: bool  # One request is all that a block of the consumer makes of a block of the source.


@dataclass(eq=False, slots=True)
class Stage:
    """A step, or one level of a gather. `members` leads to what it gathers, `along` which axes."""

    name: str
    operation: Operation | ItemKey | Encode | Write | Deliver
    axes: tuple[Axis, ...]
    type: PortType
    position: Position | None
    edges: list[Edge] = field(default_factory=list)
    members: Edge | None = None
    along: tuple[Axis, ...] = ()
    uses: list[Edge] = field(default_factory=list)
    known: int = 0  # How many of the leading axes have keys that are known before the run.
    fan_out: int = 1  # Among how many consumers of one item a task's cost is shared.
    lingers: bool = False  # It has an edge that does not settle.
    sealed: bool = False  # It and all above it are private.
    chained: bool = False  # Its one consumer has the same axes, and no other input.
    private: bool = False  # Each task has one consumer, so nothing needs to remember it.

    def __post_init__(self) -> None:
        self.known = sum(axis.kind is not AxisKind.RETURNED for axis in self.axes)

    @property
    def all_edges(self) -> list[Edge]:
        return [*self.edges, self.members] if self.members else self.edges


@dataclass
class Plan:
    """`stages` are in an order in which they can run. Each of `roots` delivers outputs with the same axes.

    `models` are the outputs that some node applies to each item, whether or not that node is to run.
    """

    stages: list[Stage]
    roots: list[Stage]
    models: frozenset[str]

    @property
    def outputs(self) -> list[str]:
        return [name for root in self.roots if isinstance(root.operation, Deliver) for name in root.operation.outputs]

    @cached_property
    def paths(self) -> list[tuple[str, Path]]:
        """What parameters name, each with its stage's name."""
        calls = [(s.name, s.operation.fixed) for s in self.stages if isinstance(s.operation, Call)]
        sweeps = [(s.name, dict(s.operation.values)) for s in self.stages if isinstance(s.operation, Sweep)]
        return [(name, path) for name, values in calls + sweeps for path in paths_in(values)]

    @cached_property
    def preflights(self) -> list[tuple[Stage, Call, Preflight]]:
        calls = ((stage, stage.operation) for stage in self.stages if isinstance(stage.operation, Call))
        return [(stage, call, ask) for stage, call in calls if (ask := preflight_of(call.spec.function))]
