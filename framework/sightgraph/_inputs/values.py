"""Inputs that a Python caller gives as values."""

from typing import Any

import numpy as np
import PIL.Image

from .._formats import pictures
from .._values.arrays import Image
from .._values.porttype import PortType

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
