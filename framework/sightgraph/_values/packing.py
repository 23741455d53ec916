"""A value as bytes that load without a copy, for scratch files and the cache. It is not a lasting format.

The layout is a CRC-32 of all the rest, the length of a JSON header, that header, and the arrays.
"""

import json
import math
import struct
import sys
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._errors import FormatError
from .flatten import flatten, layouts, raw, unflatten
from .freeze import field_names

_WORD = struct.Struct("<I")
_ALIGNMENT = 16
_DECODER = json.JSONDecoder()


def pack(value: Any) -> list[bytes | memoryview]:
    """Raises OpaqueError for a value that cannot be stored."""
    outline, arrays = flatten(value)
    header = json.dumps([outline, layouts(arrays)]).encode()
    parts: list[bytes | memoryview] = [_WORD.pack(len(header)), header]
    offset = 2 * _WORD.size + len(header)
    for array in arrays:
        parts += [bytes(-offset % _ALIGNMENT), raw(array)]
        offset += -offset % _ALIGNMENT + array.nbytes
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return [_WORD.pack(checksum), *parts]


def unpack(data: bytes, expected: Iterable[object] = ()) -> Any:
    if len(data) < 2 * _WORD.size or zlib.crc32(memoryview(data)[_WORD.size :]) != _WORD.unpack_from(data)[0]:
        raise FormatError("a stored value is damaged")
    offset = 2 * _WORD.size + _WORD.unpack_from(data, _WORD.size)[0]
    outline, shapes = _DECODER.raw_decode(data[2 * _WORD.size : offset].decode())[0]
    arrays = []
    for dtype, shape in shapes:
        offset += -offset % _ALIGNMENT
        arrays.append(np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape))
        offset += arrays[-1].nbytes
    return unflatten(outline, arrays, expected)


def size_of(value: Any) -> int:
    """About how many bytes `value` keeps alive."""
    if isinstance(value, np.ndarray):
        return max(value.nbytes, getattr(value.base, "nbytes", 0))
    if type(value) in (list, tuple, dict):
        return sum(map(size_of, value.values() if type(value) is dict else value))
    if (names := field_names(type(value))) is not None:
        return sum(size_of(getattr(value, name)) for name in names)
    return sys.getsizeof(value)
