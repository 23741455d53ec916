"""The names of one use of a graph, and what they stand for."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from .._errors import GraphError, Position, listing, suggestion
from .._nodes.spec import Argument
from .._syntax.document import Document, Entry
from .._syntax.tree import Tree, references, refuse
from .._values.porttype import PortType
from .model import Axis, Source, Step


class Bound(NamedTuple):
    """A value as it was written, with the scope in which its `$names` mean something."""

    position: Position  # Of the name that it was given under.
    tree: Tree
    scope: "Scope"
    sweep_name: str = ""  # If set, an `each` here makes one axis, however many nodes receive it.

    def reads(self) -> set[str]:
        """The full names of the inputs and nodes that it refers to."""
        return {self.scope.prefix + path.partition(".")[0] for path, _ in references(self.tree)}


@dataclass
class Constant:
    """A value that is known before the run."""

    value: Any
    position: Position


@dataclass
class Absent:
    """An optional input that was not given, or a result that needs one."""

    type: PortType


@dataclass
class Choice:
    """The value of an input of type `Node`: `use`, and any parameters."""

    arguments: dict[str, Bound]


@dataclass
class Outputs:
    values: dict[str, "Value"]


# None stands for something whose fault is already reported.
Value: TypeAlias = Step | Constant | Absent | Choice | Outputs | None


def is_undecided(value: Value) -> bool:
    return isinstance(value, Step) and isinstance(value.operation, Source) and value.operation.undecided


@dataclass
class Scope:
    document: Document
    prefix: str = ""
    mapped: set[Axis] = field(default_factory=set)  # Axes that come from outside. Nothing here gathers them.
    inputs: dict[str, Argument] = field(default_factory=dict)
    values: dict[str, Value] = field(default_factory=dict)
    axes: dict[str, tuple[Axis, ...]] = field(default_factory=dict)

    def bind(self, entries: dict[str, Entry]) -> dict[str, Bound]:
        return {key: Bound(entry.position, entry.value, self) for key, entry in entries.items()}

    def references_in(self, bound: Bound) -> list[tuple[str, Position]]:
        """The names of this scope that a value uses."""
        found = references(bound.tree) if bound.scope is self else ()
        return [(path.partition(".")[0], position) for path, position in found]

    def look_up(self, path: str, position: Position) -> Step | Constant | Absent | Choice:
        """What `$path` stands for."""
        name, *fields = path.split(".")
        if name not in self.values:
            names = [*self.document.inputs, *self.document.nodes]
            if name in names:
                message = f"`${name}` cannot be used here: an input can only follow another of its own kind"
                refuse("reference", message, position, "pass it to the node that needs it instead")
            help = suggestion(name, names, "$") if name.isidentifier() else "write a dollar sign as `$$`"
            refuse("reference", f"there is no input or node `{name}`", position, help)
        value = self.values[name]
        for part in fields:
            if isinstance(value, Outputs) and part in value.values:
                name, value = f"{name}.{part}", value.values[part]
            elif isinstance(value, Outputs):
                help = suggestion(part, value.values, f"${name}.")
                refuse("reference", f"`{name}` has no output `{part}`", position, help)
            elif value is not None:
                refuse("reference", f"`{name}` has no named outputs", position, f"write `${name}`")
        if isinstance(value, Outputs):
            if len(value.values) != 1:
                help = f"pick one of {listing(f'${name}.{part}' for part in value.values)}"
                refuse("reference", f"`{name}` has several outputs", position, help)
            [value] = value.values.values()
        if value is None or isinstance(value, Outputs):
            raise GraphError  # Without a fault: one mistake is reported once, not at each of its consumers.
        return value

    def axes_named(self, name: str, position: Position) -> tuple[Axis, ...]:
        """Empty for an input or a parameter that is not swept, since an override may have fixed it."""
        name = name.removeprefix("$")
        if name not in self.axes:
            owner = name.partition(".")[0]
            if self.values.get(owner, True) is None:
                raise GraphError
            help = suggestion(name, [name for name, axes in self.axes.items() if axes])
            refuse("axis", f"no axis `{name}` reaches this node", position, help)
        return self.axes[name]
