"""Keeping one node from changing what another will see."""

import copy
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SCALARS = frozenset({bool, int, float, str, bytes, type(None)})


def freeze(value: Any) -> Any:
    """`value` in fresh containers, with every array a C-contiguous, read-only view."""
    return map_arrays(value, _read_only)


def thaw(value: Any) -> Any:
    """A copy of `value` that its receiver may write to."""
    return map_arrays(value, np.array)


def map_arrays(value: Any, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Any:
    """A copy of the containers and dataclasses of `value`, with `change` applied to each array."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if isinstance(value, np.ndarray):
        return change(value)
    if kind is list or kind is tuple or kind is set:
        return kind(map_arrays(part, change) for part in value)
    if kind is dict:
        return {key: map_arrays(part, change) for key, part in value.items()}
    if isinstance(value, dict | list | set):  # A subclass, such as a defaultdict, which even reading can change.
        return copy.copy(value)
    if (names := field_names(kind)) is not None:
        return assemble(kind, {name: map_arrays(getattr(value, name), change) for name in names}, like=value)
    return value


def _field_names(kind: type) -> tuple[str, ...] | None:
    """The fields of a dataclass or a named tuple; None for any other class."""
    if is_dataclass(kind):
        return tuple(field.name for field in fields(kind))
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None


field_names: Callable[[type], tuple[str, ...] | None] = lru_cache(maxsize=1024)(_field_names)


def assemble(kind: Any, parts: dict[str, Any], like: object = None) -> Any:
    """A dataclass or named tuple from its fields. `__init__` is passed over: it has run once already."""
    if issubclass(kind, tuple):
        return kind(**parts)
    record = object.__new__(kind)
    for name, part in (getattr(like, "__dict__", {}) | parts).items():
        object.__setattr__(record, name, part)
    return record


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    flags = array.flags
    if flags.c_contiguous and not flags.writeable:
        return array
    # A view, because the array may be the caller's own.
    frozen = array.view() if flags.c_contiguous else array.copy()
    frozen.setflags(write=False)
    return frozen
