"""The inputs of one use of a graph: from the caller, from an override or from their defaults."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from .._errors import GraphError, Position, suggestion
from .._nodes.spec import Argument
from .._syntax.document import Declaration, entries
from .._syntax.tree import Fields, Tree, is_null, reference, refuse, text_of
from .._values.porttype import Fit, PortType
from .arguments import evaluate
from .assembly import Assembly
from .calls import check_kept, kept_axes
from .literals import convert
from .model import ITEM, Axis, AxisKind, Source, Step
from .order import in_order
from .provenance import UNKNOWN
from .scope import Absent, Bound, Choice, Constant, Scope, Value, is_undecided
from .typenames import Node


@dataclass
class Caller:
    """The node that uses a graph."""

    scope: Scope
    position: Position
    per: Bound | None


class Inputs:
    """Fills a scope with its inputs. `provided` names those that the run will give to the top graph.

    It is None when there is no run yet. Optional data then counts as given, so that its nodes are checked too.
    """

    def __init__(
        self,
        assembly: Assembly,
        scope: Scope,
        given: dict[str, Bound],
        caller: Caller | None,
        provided: Collection[str] | None,
    ) -> None:
        self._assembly = assembly
        self._scope = scope
        self._given = given
        self._caller = caller
        self._provided = provided
        self._declared = scope.document.inputs
        self._collections: dict[str, Argument] = {}
        self._taken: set[Axis] = set()
        self._kept: dict[Axis, Position] = {}

    def bind(self, parse_type: Callable[[Tree], Any]) -> None:
        arguments = self._scope.inputs
        for name, declared in self._declared.items():
            self._assembly.count(declared.position, arguments=1)
            with self._assembly.collecting():
                if tree := declared.get("type"):
                    annotation = parse_type(tree)
                    arguments[name] = Argument(name, annotation, is_port=PortType.of(annotation).is_data)
            if name not in arguments:
                self._scope.values[name] = None
        # The plain inputs say which axes are mapped from outside, and the collections must stay clear of those.
        self._bind_all({name: argument for name, argument in arguments.items() if not argument.type.many})
        if self._caller:
            self._kept = kept_axes(self._caller.per, self._caller.scope)
            self._scope.mapped.update(self._kept)
        self._collections = {name: argument for name, argument in arguments.items() if argument.type.many}
        self._bind_all(self._collections)
        values = [self._scope.values[name] for name in self._collections]
        if all(isinstance(value, Step) for value in values):
            check_kept(self._kept, [value for value in values if isinstance(value, Step)])

    def _bind_all(self, arguments: dict[str, Argument]) -> None:
        needs = {name: self._needs(name) for name in arguments}
        for name in in_order(needs, self._scope, self._assembly):
            value = None
            with self._assembly.collecting():
                value = self._input(name, self._declared[name], arguments[name])
                self._link(name, self._declared[name], value)
            self._scope.values[name] = value
            self._scope.axes.setdefault(name, ())
            if isinstance(value, Step) and not arguments[name].type.many:
                self._scope.mapped.update(value.axes)

    def _link(self, name: str, declared: Declaration, value: Value) -> None:
        links, full_name = self._assembly.links, self._scope.prefix + name
        if isinstance(value, Choice):
            bounds = [self._given.get(name) or self._default(declared), *value.arguments.values()]
        else:
            given = self._given.get(name)
            bounds = [given, None if given and not reference(given.tree) else self._default(declared)]
        links.reads[full_name].update(*(bound.reads() for bound in bounds if bound))
        if partner := text_of(declared.get("keys")):
            links.reads[full_name].add(self._scope.prefix + partner.removeprefix("$"))
        if isinstance(value, Constant | Step):
            links.inputs[full_name] = value.value if isinstance(value, Constant) else value
        else:
            links.inputs[full_name] = None if isinstance(value, Absent) and not value.type.is_data else UNKNOWN
        if isinstance(value, Constant) and name not in self._given:
            links.defaulted.add(full_name)
        pinned = declared.get("pinned")
        if pinned and not convert(pinned, Argument("pinned", bool), "`pinned`", lambda scalar: scalar.text):
            links.unpinned.add(full_name)

    def _needs(self, name: str) -> list[tuple[str, Position]]:
        declared = self._declared[name]
        bounds = [self._given.get(name), self._default(declared)]
        needs = [need for bound in bounds if bound for need in self._scope.references_in(bound)]
        if (keys := declared.get("keys")) and (partner := text_of(keys)):
            needs.append((partner.removeprefix("$"), keys.position))
        return needs

    def _default(self, declared: Declaration) -> Bound | None:
        tree = declared.get("default")
        return Bound(declared.position, tree, self._scope) if tree else None

    def _input(self, name: str, declared: Declaration, argument: Argument) -> Value:
        if declared.get("keys") and not argument.type.many:
            message = f"`keys` pairs two collections, but `{name}` is not of a `Many` type"
            refuse("axis", message, declared.position, "remove it: plain inputs are always paired by key")
        default = self._default(declared)
        candidates = [bound for bound in (self._given.get(name), default) if bound]
        optional_data = is_null(declared.get("default")) and argument.type.is_data and argument.annotation is not Node
        if optional_data if self._provided is None else name in self._provided:
            written = next((b.tree for b in candidates if not is_null(b.tree) and reference(b.tree) is None), None)
            return self._source(name, argument, Source(name, written))
        for bound in candidates:
            if is_null(bound.tree) and (bound is default or is_null(declared.get("default"))):
                return Absent(argument.type.member)
            value = self._value(name, bound, argument)
            if not isinstance(value, Absent) or bound is candidates[-1]:
                return value
        if name in self._scope.values:
            raise GraphError  # It was given under a misspelt name, which is reported.
        if self._caller:
            message = f"`{self._scope.prefix[:-1]}` needs `{name}`, of type {argument.type}"
            refuse("missing-argument", message, self._caller.position, f"add `{name}: ...`")
        undecided = not argument.type.is_data or argument.annotation is Node
        return self._source(name, argument, Source(name, undecided=undecided))

    def _value(self, name: str, bound: Bound, argument: Argument) -> Value:
        if argument.annotation is Node:
            return self._choice(name, bound)
        own = bound.scope is self._scope
        if argument.type.is_data and reference(bound.tree) is None and (own or not bound.tree.position.line):
            return self._source(name, argument, Source(self._scope.prefix + name, bound.tree))
        # An `each` at a call belongs to the caller, like any other axis that is mapped from outside.
        owner = self._caller.scope if self._caller and not own else self._scope
        sweep_name = (self._scope.prefix + name).removeprefix(owner.prefix)
        value = evaluate(self._assembly, bound, replace(argument, rereads=own), sweep_name, owner)
        if isinstance(value, Constant) and value.value is None:
            return Absent(argument.type.member)
        if not isinstance(value, Step):
            return value
        if argument.type.is_data and argument.type.fit(value.type) is Fit.NEVER:
            value = self._reread(value, name, argument)
        return self._collection(name, value, bound.tree.position) if argument.type.many else value

    def _choice(self, name: str, bound: Bound) -> Value:
        if (path := reference(bound.tree)) is not None:
            value = bound.scope.look_up(path, bound.tree.position)
            if isinstance(value, Absent) or is_undecided(value):
                return value
            if not isinstance(value, Choice):
                refuse("port-type", f"`${path}` is not of type Node", bound.tree.position, "name a node to use")
            arguments = dict(value.arguments)
        elif isinstance(bound.tree, Fields):
            arguments = bound.scope.bind(entries(bound.tree))
            if "use" not in arguments:
                refuse("structure", f"`{name}` does not say what it uses", bound.tree.position, "add `use: ...`")
        else:
            arguments = {"use": bound}
        arguments |= below(self._given, name)
        return Choice({key: b._replace(sweep_name=b.sweep_name or f"{name}.{key}") for key, b in arguments.items()})

    def _source(self, name: str, argument: Argument, source: Source) -> Step:
        axes: tuple[Axis, ...] = (ITEM,)
        if argument.type.many:
            source.follows = self._partner(name)
            axes = source.follows.axes if source.follows else (self._assembly.axis(source.name, AxisKind.COLLECTION),)
            if [axis.kind for axis in axes] != [AxisKind.COLLECTION]:
                message = f"the files of `{name}` cannot be paired with a collection that nodes make"
                refuse("axis", message, self._declared[name].position, f"connect `{name}` too")
            self._scope.axes[name] = axes
            self._taken.update(axes)
        return self._assembly.add(source.name, source, [], axes, argument.type.member, self._declared[name].position)

    def _reread(self, other: Step, name: str, argument: Argument) -> Step:
        source = Source(self._scope.prefix + name, like=other)
        return self._assembly.add(
            source.name, source, [], other.axes, argument.type.member, self._declared[name].position
        )

    def _partner(self, name: str) -> Step | None:
        if (keys := self._declared[name].get("keys")) is None:
            return None
        partner = (text_of(keys) or "").removeprefix("$")
        others = [other for other in self._declared if other != name]
        if partner not in others:
            refuse("axis", f"there is no other input `{partner}`", keys.position, suggestion(partner, others))
        value = self._scope.values.get(partner)
        if value is None:
            raise GraphError
        if partner not in self._collections:
            refuse("axis", f"`{partner}` is not of a `Many` type", keys.position, "remove `keys`, or make it one")
        return value if isinstance(value, Step) else None

    def _collection(self, name: str, step: Step, position: Position) -> Step:
        """A collection whose axes are its own, even if the caller also gives them to another input."""
        outside = {*(self._caller.scope.mapped if self._caller else [ITEM]), *self._kept}
        whole = [axis for axis in step.axes if axis not in outside]
        if partner := self._partner(name):
            partners = {axis.root: axis for axis in partner.axes if axis not in outside}
            if partners.keys() != {axis.root for axis in whole}:
                message = f"`{name}` and `{partner.name}` must have the same keys, but lie on different axes"
                refuse("axis", message, position, "pair the collections that they come from with `keys:`")
            twins = {axis: partners[axis.root] for axis in whole if partners[axis.root] is not axis}
        elif any(axis in self._scope.mapped or axis in self._taken for axis in whole):
            twins = self._assembly.twins(whole, self._scope.prefix + name, position)
        else:
            twins = {}
        self._scope.axes[name] = tuple(twins.get(axis, axis) for axis in whole)
        self._taken.update(self._scope.axes[name])
        return self._assembly.renamed(step, twins, position)


def below(given: dict[str, Bound], name: str) -> dict[str, Bound]:
    """What is given as `name.rest`, by `rest`."""
    return {key[len(name) + 1 :]: bound for key, bound in given.items() if key.startswith(f"{name}.")}
