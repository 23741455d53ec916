"""Saved results: any storable value as a versioned `.npz`, without pickles.

The archive holds `outline`, a JSON text `{"sightgraph": version, "value": ...}` as `flatten` makes it,
and the arrays `0`, `1`, ... that the outline refers to.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._errors import FormatError
from .._values.flatten import flatten, unflatten
from .jsons import shaped_as

VERSION = 1


def write_npz(value: Any) -> bytes:
    outline, arrays = flatten(value)
    members = {"outline": np.array(json.dumps({"sightgraph": VERSION, "value": outline}).encode())}
    members |= {str(index): array for index, array in enumerate(arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in members.items():
            # A bare ZipInfo has a fixed date, so that equal values give equal bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def read_npz(data: bytes, expected: Iterable[object] = ()) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, shaped_as("a result saved by Sightgraph"):

            def member(name: object) -> Any:
                with archive.open(f"{name}.npy") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)

            if "outline.npy" not in archive.namelist():
                raise FormatError("it is an .npz file, but not a result saved by Sightgraph")
            header = json.loads(member("outline").item())
            if header["sightgraph"] > VERSION:
                raise FormatError(
                    f"it has format version {header['sightgraph']}, but this release reads up to {VERSION}: "
                    "upgrade Sightgraph"
                )
            arrays = [member(index) for index in range(len(archive.namelist()) - 1)]
            return unflatten(header["value"], arrays, expected)
    except (zipfile.BadZipFile, zlib.error, EOFError, RecursionError) as error:
        raise FormatError(f"it is damaged, or not an .npz file: {error}") from error
