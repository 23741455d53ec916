"""The types of a node's results, where they follow from what the node is given."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from .._errors import Position
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._syntax.tree import refuse
from .._values.porttype import PortType, union
from .model import Step, Sweep
from .scope import Absent, Constant

Evaluated = Step | Constant | Absent | dict[str, Step]


def result_types(
    spec: NodeSpec, values: Mapping[str, Evaluated], name: str, position: Position
) -> tuple[PortType, dict[str, PortType]]:
    """The node's `result` and `outputs` for this use of it, which is called `name`."""
    carried: dict[Any, list[Any]] = {}
    for argument in spec.arguments.values():
        for variable in argument.type.variables:
            own = PortType.of(variable)
            for source in _types(argument, values.get(argument.name)):
                carried.setdefault(variable, []).extend(own.narrowed(source).annotations)
    bound = {variable: union(types) for variable, types in carried.items() if types}
    result = spec.result.substituted(bound)
    if spec.returns:
        cases = [_cases(spec.arguments[asked], values.get(asked)) for asked in spec.returns_asks]
        try:
            found = [
                spec.returns(**dict(zip(spec.returns_asks, case, strict=True))) for case in itertools.product(*cases)
            ]
        except ValueError as error:
            message, _, help = str(error).partition("\n")
            refuse("port-type", f"`{name}`: {message}", position, help or f"see `sightgraph describe {spec.name}`")
        if found:
            result = PortType.of(union(found), many=result.many)
    return result, {field: type.substituted(bound) for field, type in spec.outputs.items()}


def _types(argument: Argument, value: Evaluated | None) -> list[PortType]:
    if isinstance(value, dict):
        return [part.type for part in value.values()]
    if isinstance(value, Step | Absent):
        return [value.type]
    constant = value.value if value else argument.default
    return [] if constant is None else [PortType.of(type(constant))]


def _cases(argument: Argument, value: Evaluated | None) -> Sequence[Any]:
    """What `returns` may be called with for one argument. Empty if the values cannot be listed before the run."""
    if argument.is_port:
        return [{own for source in _types(argument, value) for own in argument.type.narrowed(source).annotations}]
    if isinstance(value, Constant):
        return [value.value]
    if isinstance(value, Step) and isinstance(value.operation, Sweep) and value.operation.values:
        return list(value.operation.values.values())
    if not isinstance(value, Step) and argument.default is not REQUIRED:
        return [argument.default]
    declared = [value.type.annotation] if isinstance(value, Step | Absent) else []
    choices = [get_args(own) for own in (argument.annotation, *declared) if get_origin(own) is Literal]
    return [choice for choice in choices[0] if choice in choices[-1]] if choices else []
