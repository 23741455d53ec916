"""What an annotation means on a port: which sources fit it, and whether a value does."""

import dataclasses
import enum
import inspect
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from .arrays import ArrayKind
from .freeze import freeze
from .many import Many

_SCALARS = frozenset({bool, int, float, str, bytes, NoneType})
_UNCHANGING = _SCALARS | {np.ndarray}
_WRITTEN_IN_PLACE = (bool, int, float, str, NoneType, list, tuple, dict, set, PurePath, enum.Enum)
_NUMBERS: dict[type, Any] = {bool: np.bool_, int: numbers.Integral, float: numbers.Real}


class Fit(enum.Enum):
    NEVER = enum.auto()
    MAYBE = enum.auto()  # Only the value can tell.
    ALWAYS = enum.auto()


@dataclass(frozen=True)
class PortType:
    """A union of `options`; `object` stands for anything. `many` marks a whole collection of them."""

    options: tuple[ArrayKind | type, ...]
    many: bool = False
    annotation: Any = dataclasses.field(default=Any, compare=False)

    @classmethod
    def of(cls, annotation: Any, many: bool = False) -> "PortType":
        members = _members(annotation)
        for member in members:
            if (get_origin(member) or member) is Many:
                return cls.of(next(iter(get_args(member)), Any), many=True)
        return cls(tuple(dict.fromkeys(map(_option, members))), many, annotation)

    @cached_property
    def member(self) -> "PortType":
        return dataclasses.replace(self, many=False)

    @cached_property
    def is_data(self) -> bool:
        """Whether values come from files and nodes, rather than being written in the graph."""
        return self.many or not all(
            isinstance(option, type) and (option is object or issubclass(option, _WRITTEN_IN_PLACE))
            for option in self.options
        )

    @cached_property
    def can_change(self) -> bool:
        """Whether a node could alter a frozen value, and so needs containers of its own."""
        return any(map(_can_change, self.options))

    @property
    def optional(self) -> bool:
        return NoneType in self.options

    @property
    def annotations(self) -> list[Any]:
        """One for each option."""
        return [option.annotation if isinstance(option, ArrayKind) else option for option in self.options]

    @property
    def variables(self) -> list[Any]:
        """The `TypeVar`s that stand for the value itself, as in `T`, `T | None` and `Many[T]`."""
        return [part for part in _parts(self.annotation) if isinstance(part, TypeVar)]

    def substituted(self, bound: Mapping[Any, Any]) -> "PortType":
        """This type with an annotation in place of each of its `variables` that is `bound` to one."""
        if not bound.keys() & self.variables:
            return self
        parts = [bound.get(part, part) if isinstance(part, TypeVar) else part for part in _parts(self.annotation)]
        return PortType.of(union(parts), self.many)

    def fit(self, source: "PortType") -> Fit:
        fits = {max((_fit(own, other) for own in self.options), key=_rank) for other in source.options}
        if len(fits) == 1:
            return fits.pop()
        return Fit.NEVER if self.mistakes(source) else Fit.MAYBE

    def mistakes(self, source: "PortType") -> bool:
        """Whether `conform` would let a value of `source` pass for a kind that it is not."""
        strangers = [other for other in source.options if isinstance(other, ArrayKind) and other not in self.options]
        return any(other.looks_like(own) for other in strangers for own in self.options)

    def narrowed(self, source: "PortType") -> "PortType":
        """What a value of `source` can be, once it has come through a port of this type."""
        options: list[ArrayKind | type] = []
        for other in source.options:
            if any(_fit(own, other) is Fit.ALWAYS for own in self.options):
                options.append(other)
                continue
            for own in self.options:  # As in `conform`, an untyped array is of the first kind that it can be.
                taken = isinstance(own, ArrayKind) and any(map(own.looks_like, options))
                options += [own] if _fit(own, other) is Fit.MAYBE and not taken else []
        return PortType(tuple(dict.fromkeys(options)))

    def conform(self, value: Any) -> Any:
        """`value` as this type, frozen. Raises TypeError if it is something else."""
        if type(value) in _SCALARS and type(value) in self.options:
            return value
        for option in self.options:
            if isinstance(option, ArrayKind):
                if isinstance(value, np.ndarray) and (array := option.cast(value)) is not None:
                    return freeze(array)
            elif isinstance(value, option):
                return freeze(value)
        for plain, family in _NUMBERS.items():
            if plain in self.options and isinstance(value, family):
                return plain(value)
        expected = " or ".join(str(o) if isinstance(o, ArrayKind) else _name(o) for o in self.options)
        raise TypeError(f"expected {expected}, but got {describe(value)}")

    def __str__(self) -> str:
        names = " | ".join(map(_name, self.options))
        return f"Many[{names}]" if self.many else names


ANYTHING = PortType((object,))


def describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"a {value.dtype} array of shape {value.shape}"
    return "None" if value is None else f"a value of type {type(value).__name__}"


def union(annotations: Iterable[Any]) -> Any:
    return reduce(lambda first, second: Union[first, second], annotations)  # noqa: UP007 (`|` fails on None)


def _parts(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _members(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if isinstance(annotation, TypeVar):
        return [
            member for part in annotation.__constraints__ or [annotation.__bound__ or Any] for member in _members(part)
        ]
    if origin is Annotated:
        kinds = [note for note in annotation.__metadata__ if isinstance(note, ArrayKind)]
        return kinds or _members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [member for part in get_args(annotation) for member in _members(part)]
    if origin is Literal:
        return [type(value) for value in get_args(annotation)]
    if type(origin or annotation).__name__ == "TypeAliasType":  # The `type` statement of Python 3.12.
        return _members((origin or annotation).__value__)
    return [NoneType if annotation is None else annotation]


def _option(member: Any) -> ArrayKind | type:
    base = get_origin(member) or member
    if isinstance(base, ArrayKind):
        return base
    if base in (Any, inspect.Parameter.empty) or not isinstance(base, type):
        return object
    if getattr(base, "_is_protocol", False):  # isinstance cannot check a protocol.
        return object
    return dict if issubclass(base, dict) else base


def _can_change(option: ArrayKind | type, outer: tuple[type, ...] = ()) -> bool:
    if isinstance(option, ArrayKind) or option in _UNCHANGING or option in outer:
        return False
    if not getattr(getattr(option, "__dataclass_params__", None), "frozen", False):
        return True
    try:
        fields = [PortType.of(annotation) for annotation in get_type_hints(option).values()]
    except NameError:
        return True
    return any(_can_change(inner, (*outer, option)) for field in fields for inner in field.options)


def _fit(port: ArrayKind | type, source: ArrayKind | type) -> Fit:
    if port == source or port is object:
        return Fit.ALWAYS
    if isinstance(port, ArrayKind):
        return Fit.MAYBE if source in (object, np.ndarray) else Fit.NEVER
    if isinstance(source, ArrayKind):
        return Fit.ALWAYS if port is np.ndarray else Fit.NEVER
    if issubclass(source, port):
        return Fit.ALWAYS
    return Fit.MAYBE if issubclass(port, source) or (port, source) == (float, int) else Fit.NEVER


def _rank(fit: Fit) -> int:
    return fit.value


def _name(option: ArrayKind | type) -> str:
    if isinstance(option, ArrayKind):
        return option.name
    return {object: "Any", NoneType: "None"}.get(option, option.__name__)
