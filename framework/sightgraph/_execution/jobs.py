"""Calling a node, which an executor can do anywhere."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._graph.model import Call
from .._nodes.work import Work
from .._plan.stages import Stage
from .._values.boxes import Boxes
from .._values.flatten import OpaqueError, digest
from .._values.freeze import freeze
from .._values.many import Many
from .._values.plain import plain
from .._values.porttype import PortType, describe
from .held import held_size, loaded

Keep: TypeAlias = Callable[[Any, tuple[object, ...]], Any]


def call(operation: Call, values: Sequence[Any], seed: int, work: Work | None, keep: Keep) -> Any:
    """The node's result, checked and frozen. Named outputs are a tuple, and a returned collection a dict."""
    spec = operation.spec
    arguments = operation.fixed.copy()
    for name in operation.changeable:
        arguments[name] = freeze(arguments[name])
    for index, wire in enumerate(operation.wires):
        value = values[index]
        if wire.many:
            arguments[wire.name] = value.many(wire.prepare)
        elif wire.prepare:
            try:
                arguments[wire.name] = wire.prepare(loaded(value))
            except (TypeError, ValueError) as error:
                raise TypeError(f"`{wire.name}` cannot take its value: {_reason(error)}") from None
        else:
            arguments[wire.name] = loaded(value)
    if spec.random_arguments:
        arguments |= dict.fromkeys(spec.random_arguments, _generator(spec.name, arguments, seed))
    for name in spec.work_arguments:
        arguments[name] = work or Work()
    result = spec.call(**arguments)
    if not spec.outputs:
        return _checked(result, spec.result, "its result", keep)
    if not isinstance(result, tuple) or len(result) != len(spec.outputs):
        raise TypeError(f"its result should be a tuple of {len(spec.outputs)}, but is {describe(result)}")
    parts = zip(result, spec.outputs.items(), strict=True)
    return tuple(_checked(part, type, f"its output `{name}`", keep) for part, (name, type) in parts)


def map_result(stage: Stage, value: Any, change: Keep, members_only: bool = False) -> Any:
    """A task's value with `change` applied to each named output, and to each member of a collection."""

    def changed(part: Any, type: PortType) -> Any:
        if type.many:
            return {key: change(member, type.options) for key, member in part.items()}
        return part if members_only else change(part, type.options)

    if isinstance(stage.operation, Call) and (outputs := stage.operation.spec.outputs):
        return tuple(map(changed, value, outputs.values()))
    return changed(value, stage.type)


def result_size(stage: Stage, value: Any) -> int:
    sizes: list[int] = []
    map_result(stage, value, lambda part, _: sizes.append(held_size(part)))
    return sum(sizes)


def returns_many(stage: Stage) -> bool:
    return stage.operation.spec.returns_many if isinstance(stage.operation, Call) else stage.type.many


def _checked(value: Any, type: PortType, title: str, keep: Keep) -> Any:
    if type.many:
        if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
            raise TypeError(f"{title} should be a mapping whose keys are text, but is {describe(value)}")
        member = type.member
        return {key: keep(_checked(value[key], member, f"`{key}` of {title}", keep), type.options) for key in value}
    try:
        return type.conform(value)
    except TypeError as error:
        raise TypeError(f"{title} is wrong: {error}") from None


def _generator(node: str, arguments: Mapping[str, Any], seed: int) -> np.random.Generator:
    """Seeded from what the call is given, so that order, workers and file names cannot matter."""
    hashed = hashlib.sha256(f"{seed} {node}".encode())
    for name, value in sorted(arguments.items()):
        hashed.update(name.encode() + _seed_part(list(value) if isinstance(value, Many) else value))
    return np.random.default_rng(int.from_bytes(hashed.digest()))


def _seed_part(value: Any) -> bytes:
    try:
        return digest(value[:] if type(value) is Boxes else value)  # Without the ids of their file.
    except OpaqueError:  # Not its repr, which may hold an address.
        return digest(plain(value, lambda unknown: type(unknown).__qualname__))


def _reason(error: Exception) -> str:
    errors = getattr(error, "errors", None)
    return str(errors()[0]["msg"] if errors else error)
