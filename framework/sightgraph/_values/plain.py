"""Parameter values as JSON holds them, and as they are written in keys and file names."""

import enum
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from pydantic import BaseModel

from .freeze import field_names


def plain(value: Any, unknown: Callable[[Any], Any] = str) -> Any:
    """`value` as lists, dicts, numbers and text. `unknown` converts paths, and any other object."""
    match value:
        case enum.Enum():
            return plain(value.value, unknown)
        case np.ndarray() | np.generic():
            return value.tolist()
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple() | range():
            return [plain(part, unknown) for part in value]
        case set() | frozenset():
            return sorted((plain(part, unknown) for part in value), key=repr)
        case dict() | BaseModel():
            return {str(plain(key, unknown)): plain(part, unknown) for key, part in dict(value).items()}
        case Decimal() | date() | time() | timedelta() | bytes() | complex():
            return str(value)
    if (names := field_names(type(value))) is not None:
        return {name: plain(getattr(value, name), unknown) for name in names}
    return unknown(value)


def label(value: Any) -> str:
    """A swept value as a short text: `50`, `hsv`, `color+texture`."""
    return _label(plain(value), nested=False)


def _label(value: Any, nested: bool) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
        case list() | dict():
            if isinstance(value, dict):
                text = "+".join(f"{key}={_label(part, True)}" for key, part in value.items())
            else:
                text = "+".join(_label(part, True) for part in value)
            return f"({text})" if nested or not value else text
    return str(value)
