"""Wiring one node: its arguments, what it gathers, and the axes of its results."""

from collections.abc import Callable
from typing import Any

from .._errors import Fault, GraphError, Position, nearest, suggestion
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._syntax.tree import Items, Tree, kind_of, reference, refuse, text_of
from .._values.freeze import freeze
from .._values.porttype import Fit, PortType
from .arguments import evaluate
from .assembly import Assembly
from .model import Axis, AxisKind, Call, Field, Join, Pick, Step, Sweep, Wire
from .results import Evaluated, result_types
from .scope import Absent, Bound, Constant, Outputs, Scope, Value


def kept_axes(per: Bound | None, scope: Scope) -> dict[Axis, Position]:
    """The axes that `per:` keeps from being gathered."""
    if per is None:
        return {}
    names = per.tree.items if isinstance(per.tree, Items) else [per.tree]
    return {axis: name.position for name in names for axis in _named_axes(name, scope)}


def check_kept(kept: dict[Axis, Position], gathered_from: list[Step]) -> None:
    for axis, position in kept.items():
        if not any(axis in step.axes for step in gathered_from):
            message = f"`per` keeps the axis `{axis.name}`, which reaches no `Many` port of this node"
            refuse("axis", message, position, "remove it from `per`")


class NodeCall:
    """One use of a node. `build` adds its steps, and gives what `$name` then stands for."""

    def __init__(self, assembly: Assembly, scope: Scope, name: str, spec: NodeSpec, position: Position) -> None:
        self._assembly = assembly
        self._scope = scope
        self._name = name
        self._full_name = scope.prefix + name
        self._spec = spec
        self._position = position

    def build(self, given: dict[str, Bound]) -> Value:
        per, keys = given.pop("per", None), given.pop("keys", None)
        values = self._evaluate(given)
        result, named = result_types(self._spec, values, self._full_name, self._position)
        kept = kept_axes(per, self._scope)
        fixed: dict[str, Any] = {}
        wired: dict[Wire, Step] = {}
        gathered_from: list[Step] = []
        for name, argument in self._spec.arguments.items():
            value = values.get(name)
            if isinstance(value, Constant):
                fixed[name] = value.value
            elif isinstance(value, Step | dict):
                sources = list(value.values()) if isinstance(value, dict) else [value]
                wire = Wire(name, _preparation(argument, sources), argument.type.many)
                gathered_from += sources if argument.type.many else []
                wired[wire] = self._gathered(value, set(kept)) if isinstance(value, dict) or wire.many else value
            elif argument.default is not REQUIRED:
                fixed[name] = argument.default
            elif argument.type.optional and not argument.type.many:  # In `Many[X | None]`, only members can be None.
                fixed[name] = None
            else:
                outputs: dict[str, Value] = {field: Absent(t.member) for field, t in named.items()}
                return Outputs(outputs) if outputs else Absent(result.member)
        if not any(isinstance(value, Absent) for value in values.values()):
            check_kept(kept, gathered_from)
        axes = [axis for step in wired.values() for axis in step.axes]
        operation = Call(self._spec, fixed, tuple(wired))
        call = self._assembly.add(self._full_name, operation, wired.values(), axes, result, self._position)
        return self._results(call, named, keys)

    def _evaluate(self, given: dict[str, Bound]) -> dict[str, Evaluated]:
        arguments, faults = self._spec.arguments, self._assembly.faults
        values: dict[str, Evaluated] = {}
        unused = [name for name in arguments if name not in given]
        meant = set()
        for name, bound in given.items():
            if name not in arguments:
                meant.add(nearest(name, unused))
                message = f"`{self._spec.name}` has no port or parameter `{name}`"
                faults.append(
                    Fault(
                        "unknown-argument",
                        message,
                        bound.position,
                        suggestion(name, unused if nearest(name, unused) else arguments),
                    )
                )
                continue
            with self._assembly.collecting():
                values[name] = self._argument(bound, arguments[name])
        missing = [name for name in unused if arguments[name].default is REQUIRED]
        for name in (name for name in missing if name not in meant):
            example = "$name" if arguments[name].is_port else "..."
            message = f"`{self._full_name}` needs `{name}`, of type {arguments[name].type_name}"
            faults.append(Fault("missing-argument", message, self._position, f"add `{name}: {example}`"))
        if missing or len(values) < len(given):
            raise GraphError
        for name in arguments:
            self._scope.axes.setdefault(f"{self._name}.{name}", ())
        return values

    def _argument(self, bound: Bound, argument: Argument) -> Evaluated:
        name = f"{self._name}.{argument.name}"
        if not (argument.type.many and isinstance(bound.tree, Items)):
            return evaluate(self._assembly, bound, argument, name, self._scope)
        parts = {
            reference(item) or "": evaluate(self._assembly, bound._replace(tree=item), argument, name, self._scope)
            for item in bound.tree.items
        }
        if len(parts) < len(bound.tree.items) or "" in parts:
            message = f"the list for `{self._scope.prefix}{name}` must name different results"
            refuse("value", message, bound.tree.position, "write `[$first, $second]`")
        return {path: part for path, part in parts.items() if isinstance(part, Step)}

    def _gathered(self, source: Step | dict[str, Step], kept: set[Axis]) -> Step:
        if isinstance(source, Step):
            return self._assembly.gather(source, kept | self._scope.mapped, self._position)
        parts = [self._gathered(part, kept) for part in source.values()]
        axes = [axis for part in parts for axis in part.axes]
        joined = PortType((object,), many=True)
        return self._assembly.add(self._full_name, Join(tuple(source)), parts, axes, joined, self._position)

    def _results(self, call: Step, named: dict[str, PortType], keys: Bound | None) -> Value:
        results = {
            field: self._assembly.add(call.name, Field(index), [call], call.axes, kind, self._position)
            for index, (field, kind) in enumerate(named.items())
        } or {"": call}
        collections = {field: step for field, step in results.items() if step.type.many}
        if keys and not collections:
            message = f"`keys` is for a node that returns `Many`, and `{self._spec.name}` does not"
            refuse("axis", message, keys.position, "remove it")
        if collections:
            origin = next(iter(collections.values()))
            axes = self._refilled(call, keys) if keys else ()
            axes = axes or (self._assembly.axis(call.name, AxisKind.RETURNED, origin=origin),)
            self._scope.axes[self._name] = axes
            for field, step in collections.items():
                results[field] = self._assembly.add(
                    call.name, Pick(axes), [step], [*step.axes, *axes], step.type.member, self._position
                )
        return Outputs(dict(results)) if self._spec.outputs else results[""]

    def _refilled(self, call: Step, keys: Bound) -> tuple[Axis, ...]:
        axes = _named_axes(keys.tree, self._scope)
        name = text_of(keys.tree)
        if not axes or any(axis in call.axes or axis in self._scope.mapped for axis in axes):
            message = f"`{call.name}` cannot refill `{name}`, because it does not take that axis whole"
            refuse("axis", message, keys.tree.position, "name an axis that a `Many` port of this node gathers")
        return axes


def _named_axes(tree: Tree, scope: Scope) -> tuple[Axis, ...]:
    if (name := text_of(tree)) is None:
        refuse(
            "axis",
            f"expected the name of an axis, but this is {kind_of(tree)}",
            tree.position,
            "write `[name]`",
        )
    return scope.axes_named(name, tree.position)


def _preparation(argument: Argument, sources: list[Step]) -> Callable[[Any], Any] | None:
    if not (argument.is_port or argument.type.is_data):
        # A sweep's values were validated with the graph.
        return freeze if isinstance(sources[0].operation, Sweep) else argument.validate
    if any(argument.type.fit(source.type) is not Fit.ALWAYS for source in sources):
        return argument.type.conform
    return freeze if any(source.type.can_change for source in sources) else None
