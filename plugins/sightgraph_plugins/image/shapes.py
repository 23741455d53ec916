"""Morphology. A mask's pixels are connected through their corners too, and its holes only through their sides."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Map, Mask, node

from .maps import to_map

_OPERATIONS = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "outline": cv2.MORPH_GRADIENT,
}


@node
def morphology(
    mask: Mask,
    *,
    operation: Literal["erode", "dilate", "open", "close", "outline"],
    radius: Annotated[int, Field(ge=0, le=500)] = 1,
    shape: Literal["disk", "square"] = "disk",
) -> Mask:
    """The mask shrunk, grown or smoothed. The image's border erodes nothing.

    Parameters
    ----------
    operation
        `erode` shrinks and `dilate` grows. `open` removes specks and thin lines, and `close` fills narrow gaps.
        `outline` is the band between the shrunk and the grown mask.
    radius, shape
        The neighbourhood of a pixel.
    """
    footprint = (disc(radius) | (shape == "square")).astype(np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8), _OPERATIONS[operation], footprint).astype(bool)


@node
def fill_holes(mask: Mask, *, max_area: Annotated[int, Field(ge=0)] | None = None) -> Mask:
    """The mask with the holes that it encloses filled: all of them, or those of up to `max_area` pixels."""
    _, gaps, statistics, _ = cv2.connectedComponentsWithStats((~mask).astype(np.uint8), connectivity=4)
    filled = statistics[:, cv2.CC_STAT_AREA] <= (mask.size if max_area is None else max_area)
    filled[np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])] = False
    return np.asarray(mask | filled[np.asarray(gaps, np.int32)])


@node
def remove_small(mask: Mask, *, min_area: Annotated[int, Field(ge=0)]) -> Mask:
    """The mask without its parts of fewer than `min_area` pixels."""
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=8)
    return np.asarray(mask & (statistics[:, cv2.CC_STAT_AREA] >= min_area)[np.asarray(parts, np.int32)])


@node
def distance(mask: Mask) -> Map:
    """How many pixels it is from each pixel to the nearest one that is not in the mask.

    If the mask is everywhere, it is the distance to beyond the image. Write it with `format: tiff`, as it exceeds 1.
    """
    if mask.all():
        return distance(np.pad(mask, 1))[1:-1, 1:-1].copy()
    found = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's roots are not always rounded alike, which would break ties. Their squares are whole numbers.
    return np.sqrt(np.rint(np.square(found, dtype=np.float32)))


@node
def subtract_background(values: Map, *, radius: Annotated[int, Field(ge=1, le=2000)] = 50, dark: bool = False) -> Map:
    """How far each pixel stands out from an unevenly lit ground: the top-hat transform. Smooth a noisy map first.

    Parameters
    ----------
    radius
        Whatever can hold a square that reaches this far from its middle is ground. Make it larger than any object.
    dark
        The objects are darker than the ground. They come out bright all the same.

    Notes
    -----
    A flat square cannot follow a slope into the border or reach the top of a dome, and would leave them as objects.
    So a polynomial of degree 4 along each axis is fitted to the ground and taken off first.
    """
    heights = to_map(-values if dark else values)
    heights = heights - heights.min()  # Exactly 0 on a blank image.
    down, across = (np.linalg.qr(np.vander(np.linspace(-1, 1, n, dtype=np.float32), 5))[0] for n in values.shape)
    for _ in range(2):  # Each fit inherits some of the square's error, and leaves less.
        ground = _opened(heights, radius)
        heights = heights - down @ (down.T @ ground @ across) @ across.T
    return np.asarray(heights - _opened(heights, radius), np.float32)


def _opened(values: Map, radius: int) -> Map:
    """OpenCV's time goes with a square's side, so a small square is applied, and then read at a few offsets."""
    small = math.isqrt(radius // 2)
    square, offsets = np.ones((2 * small + 1,) * 2, np.uint8), np.zeros(2 * (radius - small) + 1, np.uint8)
    offsets[:: len(square)] = offsets[-1] = 1
    for operation in (cv2.erode, cv2.dilate):
        for footprint in (square, offsets[None], offsets[:, None]):
            values = np.asarray(operation(values, footprint, borderType=cv2.BORDER_REPLICATE))
    return values


def disc(radius: float) -> NDArray[np.bool_]:
    """The pixels within `radius` of the middle of a square."""
    steps = np.arange(-int(radius), int(radius) + 1)
    return np.asarray(steps[:, None] ** 2 + steps**2 <= radius**2)
