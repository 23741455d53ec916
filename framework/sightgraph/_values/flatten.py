"""A value as a JSON outline and a list of arrays. Saved files, the cache and digests all start here."""

import dataclasses
import hashlib
import json
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError, listing
from .freeze import assemble, field_names

_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple}


class OpaqueError(FormatError):
    """The value holds something other than arrays, scalars, text, and containers and dataclasses of those."""


def flatten(value: Any) -> tuple[Any, list[NDArray[Any]]]:
    arrays: list[NDArray[Any]] = []
    return _outline(value, arrays), arrays


def unflatten(outline: Any, arrays: Sequence[NDArray[Any]], expected: Iterable[object] = ()) -> Any:
    """The value again. No module is imported: a record must be of a class that is loaded already.

    A class that the `expected` types mention is found by its name alone, so a file outlives a class's move.
    """
    return _rebuilt(outline, arrays, expected)


def digest(value: Any) -> bytes:
    """A hash of what `value` holds, whatever the layout of its arrays and wherever its classes live."""
    outline, arrays = flatten(value)
    hashed = hashlib.sha256(json.dumps([_unplaced(outline), layouts(arrays)]).encode())
    for array in arrays:
        hashed.update(raw(array))
    return hashed.digest()


def layouts(arrays: Iterable[NDArray[Any]]) -> list[tuple[str, tuple[int, ...]]]:
    return [(array.dtype.str, array.shape) for array in arrays]


def raw(array: NDArray[Any]) -> memoryview:
    """The bytes of a contiguous array, without a copy."""
    return array.reshape(-1).view(np.uint8).data


# Neither of these is a closure: one that calls itself would keep the arrays until the collector runs.
def _outline(value: Any, arrays: list[NDArray[Any]]) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is np.ndarray or kind is np.memmap or kind is bytes or isinstance(value, np.generic):
        array = np.frombuffer(value, np.uint8) if kind is bytes else np.asarray(value, order="C")
        if array.dtype.hasobject or array.dtype.names:
            raise OpaqueError(f"an array of dtype {array.dtype} cannot be stored")
        arrays.append(array)
        return {"bytes" if kind is bytes else "scalar" if isinstance(value, np.generic) else "array": len(arrays) - 1}
    if kind is list or kind is tuple:
        return {kind.__name__: [_outline(part, arrays) for part in value]}
    if kind is dict:
        return {"dict": [[_outline(key, arrays), _outline(part, arrays)] for key, part in value.items()]}
    if (names := field_names(kind)) is not None:
        parts = {name: _outline(getattr(value, name), arrays) for name in names}
        outline = {"record": kind.__qualname__, "module": kind.__module__, "fields": parts}
        # What `__post_init__` sets, but not the memos of cached properties.
        others = [
            n
            for n in getattr(value, "__dict__", ())
            if n not in parts and not isinstance(getattr(kind, n, None), cached_property)
        ]
        return outline | {"attributes": {n: _outline(getattr(value, n), arrays) for n in others}} if others else outline
    raise OpaqueError(
        f"a value of type {kind.__qualname__} cannot be stored: "
        "use a dataclass of arrays, scalars, strings and such dataclasses"
    )


def _rebuilt(outline: Any, arrays: Sequence[NDArray[Any]], expected: Iterable[object]) -> Any:
    match outline:
        case {"array": index}:
            return arrays[index]
        case {"scalar": index}:
            return arrays[index][()]
        case {"bytes": index}:
            return arrays[index].tobytes()
        case {"dict": pairs}:
            return {_rebuilt(key, arrays, expected): _rebuilt(part, arrays, expected) for key, part in pairs}
        case {"record": name, "module": module, "fields": parts}:
            kind = _find_class(name, module, expected)
            record = _record(kind, {field: _rebuilt(part, arrays, expected) for field, part in parts.items()})
            for attribute, part in outline.get("attributes", {}).items():
                vars(record)[attribute] = _rebuilt(part, arrays, expected)
            return record
        case dict():
            [(tag, parts)] = outline.items()
            return _SEQUENCES[tag](_rebuilt(part, arrays, expected) for part in parts)
    return outline


def _unplaced(outline: Any) -> Any:
    match outline:
        case {"record": name, "module": _, "fields": fields}:
            parts = fields | outline.get("attributes", {})
            return {"record": name, "fields": [[field, _unplaced(part)] for field, part in parts.items()]}
        case dict():
            return {tag: _unplaced(part) for tag, part in outline.items()}
        case list():
            return [_unplaced(part) for part in outline]
    return outline


def _find_class(name: str, module: str, expected: Iterable[object]) -> type:
    loaded = reduce(
        lambda owner, part: getattr(owner, "__dict__", {}).get(part), name.split("."), sys.modules.get(module)
    )
    if isinstance(loaded, type) and field_names(loaded) is not None:
        return loaded
    known = {kind.__name__: kind for option in expected for kind in _mentioned(option)}
    if (kind := known.get(name.rpartition(".")[2])) is None:
        raise FormatError(f"it holds a `{name}` of `{module}`, which is not what is expected here")
    return kind


def _record(kind: type, parts: dict[str, Any]) -> Any:
    if dataclasses.is_dataclass(kind):  # A field with a default may be newer than the file.
        for field in dataclasses.fields(kind):
            if field.name not in parts and field.default is not dataclasses.MISSING:
                parts[field.name] = field.default
            elif field.name not in parts and field.default_factory is not dataclasses.MISSING:
                parts[field.name] = field.default_factory()
    if differing := set(parts) ^ set(field_names(kind) or ()):
        raise FormatError(
            f"its `{kind.__name__}` differs from the installed one in {listing(sorted(differing))}: "
            "it was saved by another version of the plugin"
        )
    return assemble(kind, parts)


@lru_cache(maxsize=256)
def _mentioned(option: object) -> tuple[type, ...]:
    found: list[type] = []
    pending = [option]
    for annotation in pending:
        pending += get_args(annotation)
        if isinstance(annotation, type) and field_names(annotation) is not None and annotation not in found:
            found.append(annotation)
            try:
                pending += get_type_hints(annotation).values()
            except NameError:  # Its fields can still be found through their modules.
                continue
    return tuple(found)
