"""An input as a value of its type, from a file or from what a Python caller gives."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from .._errors import FormatError
from .._formats import pictures
from .._values.arrays import Image
from .._values.porttype import PortType
from .supply import File

_IMAGE = PortType.of(Image).options[0]


def accept(value: Any, type: PortType) -> Any:
    """`value` as `type`, frozen. An Image may be any picture: an array, a Pillow image or a file's bytes."""
    if _IMAGE in type.options:
        if isinstance(value, bytes | bytearray):
            value = pictures.read_image(bytes(value))
        elif isinstance(value, PIL.Image.Image):
            value = pictures.from_pillow(value)
        elif isinstance(value, np.ndarray) and len(type.options) == 1 + type.optional:
            value = pictures.from_array(value)
    return type.conform(value)


def read(file: File, type: PortType, expected_digest: bytes | None = None, *, data: bytes | None = None) -> Any:
    """`expected_digest` is what the cache's keys were made from. `data` is the file's content, if that is at hand."""
    assert file.format.read
    if file.value is not None:
        return file.value
    try:
        data = Path(file.path).read_bytes() if data is None else data
        if (expected := expected_digest or file.digest) and hashlib.sha256(data).digest() != expected:
            raise FormatError("it changed since it was bound" if file.digest else "it changed during the run")
        value = file.format.read(data)
        if value is None and not type.optional:
            raise FormatError(f"it holds no {type}")
        return type.conform(value)
    except (OSError, FormatError, TypeError) as error:
        raise FormatError(f"cannot read {file.path}: {getattr(error, 'strerror', error)}") from None
