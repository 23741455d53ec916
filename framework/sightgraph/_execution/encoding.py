"""A result as the bytes of a file."""

from contextlib import suppress
from typing import Any

import numpy as np

from .._errors import FormatError
from .._formats import npz
from .._formats.catalog import formats_of, reader_for
from .._formats.format import Format
from .._plan.stages import At, Encode
from .._values.flatten import OpaqueError, flatten
from .gathered import Members
from .held import loaded


def encoded(operation: Encode, at: At, value: Any, *others: Any) -> bytes | tuple[str, bytes] | None:
    """None for an optional result that is not there, and has no file."""
    value = value.many() if isinstance(value, Members) else loaded(value)
    if value is None:
        return None
    if operation.provenance:
        return npz.write_npz(value, operation.provenance.record(at, (_fingerprint(loaded(base)) for base in others)))
    *tried, last = operation.format, *operation.fallbacks
    for format in tried:
        with suppress(FormatError):
            data = _written(format, value, others)
            if _gives_back(format, data, value):
                break
    else:
        format, data = last, _written(last, value, others)
    return data if format is operation.format else (format.suffixes[0], data)


def _written(format: Format, value: Any, key: tuple[Any, ...]) -> bytes:
    assert format.write
    return format.write(value, *key if format.keyed else ())


def _gives_back(format: Format, data: bytes, value: Any) -> bool:
    read = format.read or reader_for(f"result{format.suffixes[0]}", formats_of(format.port)).read
    assert read
    try:
        (outline, arrays), (other_outline, others) = flatten(value), flatten(read(data))
    except OpaqueError:  # Nothing else could store it either.
        return True
    return repr(outline) == repr(other_outline) and all(map(_same, arrays, others))


def _same(first: Any, second: Any) -> bool:
    kinds = first.dtype.kind, second.dtype.kind
    return kinds[0] == kinds[1] and np.array_equal(first, second, equal_nan=kinds[0] == "f")


def _fingerprint(value: Any) -> str:
    try:
        return npz.fingerprint(flatten(value)[1])
    except OpaqueError:  # It cannot be saved, and so never supplied from a file.
        return ""
