"""Saved results: any storable value as a versioned `.npz`, without pickles.

The archive holds `outline`, a JSON text `{"sightgraph": version, "value": ...}` as `flatten` makes it,
and the arrays `0`, `1`, ... that the outline refers to. For a model or an index, that text also has `provenance`.
"""

import hashlib
import io
import json
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from .._errors import FormatError
from .._values.flatten import flatten, raw, unflatten
from .jsons import shaped_as

VERSION = 1

# Each member is padded to start on a boundary, so that an index of gigabytes can be used where it lies.
_ALIGNMENT, _PADDING_ID, _ZIP64_SIZES = 64, 0xD935, 20
_PADDING = struct.Struct("<HH")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, struct.error, tokenize.TokenError)
_ENTRY = struct.Struct("<26xHH")  # A member's header ends with the lengths of its name and its extra fields.


def write_npz(value: Any, provenance: dict[str, Any] | None = None) -> bytes:
    outline, arrays = flatten(value)
    header = {"sightgraph": VERSION, "value": outline} | ({"provenance": provenance} if provenance else {})
    members = {"outline": np.array(json.dumps(header).encode())}
    members |= {str(index): array for index, array in enumerate(arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in members.items():
            # A bare ZipInfo has a fixed date, so that equal values give equal bytes.
            entry = zipfile.ZipInfo(f"{name}.npy")
            before = buffer.tell() + _ENTRY.size + len(entry.filename) + _PADDING.size + _ZIP64_SIZES
            entry.extra = _PADDING.pack(_PADDING_ID, -before % _ALIGNMENT) + bytes(-before % _ALIGNMENT)
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def read_npz(data: bytes, expected: Iterable[object] = ()) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, shaped_as("a result saved by Sightgraph"):
            if "outline.npy" not in archive.namelist():
                raise FormatError("it is an .npz file, but not a result saved by Sightgraph")
            header = json.loads(_member(archive, data, "outline").item())
            if header["sightgraph"] > VERSION:
                raise FormatError(
                    f"it has format version {header['sightgraph']}, but this release reads up to {VERSION}: "
                    "upgrade Sightgraph"
                )
            arrays = [_member(archive, data, index) for index in range(len(archive.namelist()) - 1)]
            return unflatten(header["value"], arrays, expected)
    except _DAMAGE as error:
        raise FormatError(f"it is damaged, or not an .npz file: {error}") from error


def read_provenance(path: str) -> dict[str, Any]:
    """Empty if there is none, or the file is damaged: reading it whole says so."""
    with suppress(*_DAMAGE, ValueError, KeyError, TypeError), np.load(path) as archive:
        match json.loads(archive["outline"].item())["provenance"]:
            case {"node": str(), "settings": dict(), "loaded": dict(), "bases": dict(), "preset": dict()} as record:
                return dict(record)
    return {}


def fingerprint(arrays: Iterable[Any]) -> str:
    """Of a value's arrays alone, which stay the same when its class gains a field."""
    return hashlib.sha256(b"".join(hashlib.sha256(raw(array)).digest() for array in arrays)).hexdigest()[:16]


def read_fingerprint(path: str) -> str | None:
    with suppress(*_DAMAGE, ValueError, KeyError, TypeError), np.load(path) as archive:
        return fingerprint(archive[str(index)] for index in range(len(archive.files) - 1))
    return None


def _member(archive: zipfile.ZipFile, data: bytes, name: object) -> Any:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as file:
        if entry.compress_type == zipfile.ZIP_STORED and np.lib.format.read_magic(file) == (1, 0):
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
            start = entry.header_offset + _ENTRY.size + sum(_ENTRY.unpack_from(data, entry.header_offset))
            stored = memoryview(data)[start : start + entry.file_size]
            if zlib.crc32(stored) != entry.CRC:
                raise zipfile.BadZipFile(f"the checksum of {entry.filename} is wrong")
            if not (by_columns or dtype.hasobject):
                array = np.frombuffer(stored, dtype, math.prod(shape), file.tell()).reshape(shape)
                return np.require(array, requirements="A")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
