"""A checked graph: steps that run once for each combination of their axes. Subgraphs are laid flat."""

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._errors import Position
from .._formats.format import Format
from .._nodes.spec import Argument, NodeSpec
from .._plugins.registry import Plugin
from .._syntax.tree import Tree
from .._values.freeze import freeze
from .._values.porttype import PortType
from .links import Links


class AxisKind(enum.IntEnum):
    """In the order in which axes nest."""

    ITEM = 0  # Shared by the plain inputs of the top graph, and never gathered.
    COLLECTION = 1  # Of an input typed `Many`.
    SWEEP = 2  # Of an `each`.
    RETURNED = 3  # Of a node that returns `Many`. Only a run can tell its keys.


@dataclass(eq=False)
class Axis:
    name: str
    kind: AxisKind
    number: int = 0
    values: Mapping[str, Any] = field(default_factory=dict)  # A sweep's values, by label.
    origin: "Step | None" = None  # The step whose results hold a returned axis's keys.
    twin_of: "Axis | None" = None  # An axis with the same keys, that this one moves apart from.

    @property
    def root(self) -> "Axis":
        return self.twin_of.root if self.twin_of else self

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process needs none of the graph behind an axis."""
        return Axis, (self.name, self.kind, self.number, self.values)


ITEM = Axis("item", AxisKind.ITEM)


def ordered(axes: Iterable[Axis]) -> tuple[Axis, ...]:
    return tuple(sorted(set(axes), key=lambda axis: (axis.kind, axis.number)))


def key_at(axes: Iterable[Axis], keys: Iterable[str]) -> str:
    """One key for a place on several axes, such as `cat/scales=50`."""
    pairs = zip(axes, keys, strict=True)
    return "/".join([f"{axis.name}={key}" if axis.kind is AxisKind.SWEEP else key for axis, key in pairs])


@dataclass(eq=False)
class Source:
    """Values from outside: an input, or a node's result that the caller supplies."""

    name: str
    written: Tree | None = None  # What the graph or an override gives, unless the call gives something.
    like: "Step | None" = None  # The input whose files this one reads.
    follows: "Step | None" = None  # The input whose keys this one is paired with.
    supplied: bool = False  # It stands for a node.
    undecided: bool = False  # A value that the graph needs and the call has yet to give.

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.name,)


@dataclass(eq=False)
class Sweep:
    """The value of an `each` at each label. A constant has no axis, and the empty label."""

    values: Mapping[str, Any]


@dataclass(frozen=True)
class Wire:
    """An argument that another step fills. `prepare` checks or copies its value, or each of its members."""

    name: str
    prepare: Callable[[Any], Any] | None = None
    many: bool = False


@dataclass(eq=False)
class Call:
    """A node. `wires` go with the step's inputs, and `fixed` holds its other arguments."""

    spec: NodeSpec
    fixed: dict[str, Any]
    wires: tuple[Wire, ...]
    changeable: tuple[str, ...] = field(init=False)  # The fixed arguments that each call needs a copy of.
    gathers: bool = field(init=False)
    keeps_failed: tuple[int, ...] = field(init=False)  # The wires of type `Many[X | None]`.

    def __post_init__(self) -> None:
        self.gathers = any(wire.many for wire in self.wires)
        types = [self.spec.arguments[wire.name].type for wire in self.wires]
        self.keeps_failed = tuple(index for index, type in enumerate(types) if type.many and type.optional)
        self.changeable = tuple(name for name, value in self.fixed.items() if freeze(value) is not value)


@dataclass(eq=False)
class Field:
    """One of a node's named outputs."""

    index: int


@dataclass(eq=False)
class Pick:
    """The member of a returned collection at the key that the step has on `axes`."""

    axes: tuple[Axis, ...]


@dataclass(eq=False)
class Rename:
    """The same values on other axes."""

    twins: Mapping[Axis, Axis]


@dataclass(eq=False)
class Gather:
    """All the values along `axes`."""

    axes: tuple[Axis, ...]


@dataclass(eq=False)
class Join:
    """Several gathers as one collection, whose keys start with `names`."""

    names: tuple[str, ...]


Operation: TypeAlias = Source | Sweep | Call | Field | Pick | Rename | Gather | Join


@dataclass(eq=False)
class Step:
    name: str
    operation: Operation
    inputs: tuple["Step", ...]
    axes: tuple[Axis, ...]
    type: PortType
    position: Position | None = None

    @property
    def is_supplied(self) -> bool:
        return isinstance(self.operation, Source) and self.operation.supplied


@dataclass
class Output:
    """`step` is None if the output needs an optional input that was not given.

    With `fallbacks`, a value is written in the first format that gives it back unchanged.
    """

    step: Step | None
    type: PortType
    format: Format
    position: Position
    fallbacks: tuple[Format, ...] = ()


@dataclass
class CheckedGraph:
    """`steps` are in an order in which they can run. `resolved` is the graph again, with overrides applied."""

    steps: list[Step]
    inputs: dict[str, Argument]
    outputs: dict[str, Output]
    plugins: list[Plugin]
    formats: list[Format]
    resolved: Callable[[], dict[str, Any]]
    links: Links

    def needed_for(self, outputs: Iterable[str]) -> list[Step]:
        return self.needed_by(self.outputs[name].step for name in outputs)

    def needed_by(self, steps: Iterable[Step | None], without: Step | None = None) -> list[Step]:
        """`steps` and all above them, as if the result of `without` were at hand."""
        needed = set(steps)
        for step in reversed(self.steps):
            if step in needed and step is not without:
                needed.update(step.inputs)
                needed.update(axis.origin for axis in step.axes)
        return [step for step in self.steps if step in needed]
