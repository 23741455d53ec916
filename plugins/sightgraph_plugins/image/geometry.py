"""Resizing."""

from typing import Annotated, Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Mask, node

Pixels = TypeVar("Pixels", bound=NDArray[Any])

_MOST_CHANNELS = 4  # That OpenCV averages over areas.


@node
def resize(image: Image, *, longest: Annotated[int, Field(ge=1)]) -> Image:
    """The image at a bounded size, in the same proportions. One that already fits is left as it is.

    Parameters
    ----------
    longest
        The most pixels along either side.
    """
    height, width = image.shape[:2]
    factor = min(1, longest / max(height, width))
    return resample(image, (max(1, round(height * factor)), max(1, round(width * factor))))


def resample(pixels: Pixels, shape: tuple[int, ...], *, nearest: bool = False) -> Pixels:
    """`pixels` at the height and width that begin `shape`.

    Shrinking averages over areas and enlarging is bilinear. Labels need `nearest`, which never blends.
    """
    height, width = shape[:2]
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.ndim == 3 and pixels.shape[2] > _MOST_CHANNELS and not nearest:
        return _resample_deep(pixels, height, width)
    if nearest:
        method = cv2.INTER_NEAREST_EXACT
    else:
        method = cv2.INTER_AREA if height * width < pixels.shape[0] * pixels.shape[1] else cv2.INTER_LINEAR
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))


def _resample_deep(pixels: Pixels, height: int, width: int) -> Pixels:
    """Resizing is linear along each axis, so its weights are what it makes of an identity matrix."""
    down = resample(np.eye(pixels.shape[0], dtype=np.float32), (height, pixels.shape[0]))
    along = resample(np.eye(pixels.shape[1], dtype=np.float32), (width, pixels.shape[1]))
    result = along @ np.tensordot(down, pixels, 1)
    return cast(Pixels, (result if pixels.dtype.kind == "f" else result.round()).astype(pixels.dtype, copy=False))


def resample_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """`mask` at the height and width that begin `shape`: true where it covers at least half of a pixel."""
    return resample(mask * np.uint8(255), shape) > 127
