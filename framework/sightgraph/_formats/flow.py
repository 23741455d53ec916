"""Middlebury `.flo`: a tag, the width, the height, and (dx, dy) for each pixel, all little-endian."""

import struct

import numpy as np

from .._errors import FormatError
from .._values.arrays import Flow

_TAG = b"PIEH"
_HEADER = struct.Struct("<4sII")


def read_flo(data: bytes) -> Flow:
    if len(data) < _HEADER.size or not data.startswith(_TAG):
        raise FormatError("it is not a Middlebury flow file")
    _, width, height = _HEADER.unpack_from(data)
    if len(data) != _HEADER.size + 8 * width * height:
        raise FormatError(f"its length does not match its size of {width}×{height}")
    return np.frombuffer(data, "<f4", offset=_HEADER.size).reshape(height, width, 2)


def write_flo(flow: Flow) -> bytes:
    return _HEADER.pack(_TAG, flow.shape[1], flow.shape[0]) + flow.astype("<f4").tobytes()
