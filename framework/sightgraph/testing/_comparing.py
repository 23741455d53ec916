"""Where two values differ, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._values.freeze import field_names
from .._values.porttype import describe


def difference(first: Any, second: Any, name: str) -> str | None:
    """The first place at which the two differ, as a path from `name`. NaN equals NaN."""
    if first is second:
        return None
    arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    if type(first) is not type(second) or (arrays and (first.shape, first.dtype) != (second.shape, second.dtype)):
        return f"`{name}` was {describe(first)}, then {describe(second)}"
    if arrays and not first.dtype.hasobject:
        if first.tobytes() == second.tobytes():
            return None
        one, other = (np.frombuffer(array.tobytes(), np.uint8).reshape(array.size, -1) for array in (first, second))
        return f"`{name}` differs in {(one != other).any(axis=1).sum()} of {first.size} values"
    parts, others = _parts(first), _parts(second)
    if parts is None or others is None:
        comparable = any("__eq__" in vars(kind) for kind in type(first).__mro__[:-1])
        same = not comparable or first == second or repr(first) == repr(second)
        return None if same else f"`{name}` was {first!r:.60}, then {second!r:.60}"
    if list(parts) != list(others):
        change = "in another order" if len(parts) == len(others) and set(parts) == set(others) else len(others)
        return f"`{name}` had {len(parts)} members, then {change}"
    return next(filter(None, (difference(parts[step], others[step], name + step) for step in parts)), None)


def _parts(value: Any) -> dict[str, Any] | None:
    if (names := field_names(type(value))) is not None:
        return {f".{name}": getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return {f"[{key!r}]": part for key, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return {f"[{index}]": part for index, part in enumerate(value)}
    return None
