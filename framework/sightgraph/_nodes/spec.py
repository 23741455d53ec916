"""A node's ports, parameters and outputs, read from its signature."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter
from pydantic.fields import FieldInfo

from .._errors import PluginError
from .._values.porttype import PortType
from .decorator import returns_of
from .work import Work

REQUIRED: Any = inspect.Parameter.empty
RESERVED = ("use", "per", "keys")

_CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


@dataclass(frozen=True, eq=False)
class Argument:
    """A port or a parameter of a node, or an input of a graph."""

    name: str
    annotation: Any
    default: Any = REQUIRED
    is_port: bool = False
    rereads: bool = False  # Given an input of another type, it reads that input's files as its own type.

    @cached_property
    def type(self) -> PortType:
        return PortType.of(self.annotation)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        """Validates a tuple of one value: pydantic takes no configuration for a bare model or dataclass."""
        return TypeAdapter(tuple[self.annotation], config=_CONFIG)  # type: ignore[name-defined]

    @property
    def type_name(self) -> str:
        choices = get_args(self.annotation) if get_origin(self.annotation) is Literal else ()
        return " | ".join(map(str, choices)) or str(self.type)

    def validate(self, value: Any) -> Any:
        return self.adapter.validate_python((value,))[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Argument, (self.name, self.annotation, self.default, self.is_port)


class NodeSpec:
    """What the engine knows of one node function."""

    def __init__(self, name: str, function: Callable[..., Any], hosted: bool = False) -> None:
        self.name = name
        self.hosted = hosted  # Registered by the host program, rather than installed.
        self.function = function
        self.arguments: dict[str, Argument] = {}
        self.random_arguments: list[str] = []
        self.work_arguments: list[str] = []
        try:
            signature = inspect.signature(function, eval_str=True)
        except (NameError, AttributeError, SyntaxError, TypeError, ValueError) as error:
            raise PluginError(f"the signature of node `{name}` cannot be read: {error}") from error
        for parameter in signature.parameters.values():
            self._add(parameter)
        self.result = PortType.of(signature.return_annotation)
        self.outputs = _named_outputs(signature.return_annotation)
        self.returns_many = any(type.many for type in (self.result, *self.outputs.values()))
        self.returns = returns_of(function)
        self.returns_asks = list(inspect.signature(self.returns).parameters) if self.returns else []
        for asked in self.returns_asks:
            if asked not in self.arguments:
                raise PluginError(f"the `returns` of node `{name}` names `{asked}`, which the node does not take")
        if self.returns and self.outputs:
            raise PluginError(f"node `{name}` has named outputs, but `returns` gives the type of one result")
        by_position = [p.name for p in signature.parameters.values() if p.kind is p.POSITIONAL_ONLY]
        self.call = partial(_call_by_position, function, by_position) if by_position else function

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.function) or ""

    def _add(self, parameter: inspect.Parameter) -> None:
        name, default = parameter.name, parameter.default
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        options = PortType.of(annotation).options
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise PluginError(f"node `{self.name}` takes `{parameter}`, but each argument needs a name")
        if np.random.Generator in options:
            self.random_arguments.append(name)
        elif Work in options:
            self.work_arguments.append(name)
        elif name in RESERVED:
            raise PluginError(f"node `{self.name}` has an argument `{name}`, a word that graphs reserve")
        else:
            if isinstance(default, FieldInfo):
                annotation = Annotated[annotation, default]
                default = REQUIRED if default.is_required() else default.get_default(call_default_factory=True)
            is_port = parameter.kind is not parameter.KEYWORD_ONLY
            self.arguments[name] = Argument(name, annotation, default, is_port)

    def __reduce__(self) -> tuple[Any, ...]:
        return NodeSpec, (self.name, self.function, self.hosted)


def _named_outputs(annotation: Any) -> dict[str, PortType]:
    named = get_origin(annotation) or annotation
    if not (isinstance(named, type) and issubclass(named, tuple) and hasattr(named, "_fields")):
        return {}
    hints = get_type_hints(named, include_extras=True)
    bound = dict(zip(getattr(named, "__parameters__", ()), get_args(annotation), strict=False))
    return {name: PortType.of(hints.get(name, Any)).substituted(bound) for name in named._fields}


def _call_by_position(function: Callable[..., Any], names: list[str], /, **arguments: Any) -> Any:
    leading = [arguments.pop(name) for name in names]
    return function(*leading, **arguments)
