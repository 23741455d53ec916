"""Colour spaces, resizing and gradients."""

from .color import Space, convert, to_uint8
from .filters import blur, derivatives, gradient_magnitude
from .geometry import resample, resize

__all__ = [
    "Space",
    "blur",
    "convert",
    "derivatives",
    "gradient_magnitude",
    "resample",
    "resize",
    "to_uint8",
]
