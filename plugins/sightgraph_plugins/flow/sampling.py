"""OpenCV's `remap`, for images and flows of any size."""

from collections.abc import Iterator
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Flow

from .fields import UNKNOWN

Places = NDArray[np.float32]

_LONGEST = 32_766  # `remap` refuses longer sides.
_PIXELS_AT_ONCE = 1 << 16  # A tile's arrays stay in the processor's cache.


def far_ends(flow: Flow, shift: float = 0) -> Iterator[tuple[tuple[slice, slice], Places]]:
    """Tiles of the flow's grid, each with the (x, y) that its pixels go to, plus `shift`. None is NaN."""
    height, width = flow.shape[:2]
    # As complex numbers, rows and columns are added to whole vectors, which is several times faster.
    vectors = np.ascontiguousarray(flow, np.float32).view(np.complex64)[..., 0]
    xs, ys = (np.arange(width) + shift).astype(np.complex64), (1j * (np.arange(height) + shift)).astype(np.complex64)
    rows = min(max(_PIXELS_AT_ONCE // max(width, 1), 1), _LONGEST)
    for top in range(0, height, rows):
        for left in range(0, width, _LONGEST):
            tile = slice(top, top + rows), slice(left, left + _LONGEST)
            ends = vectors[tile] + xs[tile[1]]
            ends += ys[tile[0], None]
            places = ends[..., None].view(np.float32)
            cv2.patchNaNs(places, UNKNOWN)
            yield tile, places


def within(places: Places, shape: tuple[int, ...]) -> NDArray[Any]:
    """255 where a place lies on one of the image's pixels, each of which reaches half a step from its centre."""
    last = np.nextafter(np.array(shape[1::-1], np.float32) - 0.5, 0)
    return cv2.inRange(places, (-0.5, -0.5), tuple(last.tolist()))


def sample(
    source: NDArray[Any], places: Places, method: int = cv2.INTER_LINEAR, fill: int | None = None
) -> NDArray[Any]:
    """`source` at one tile of places. Beyond its border lies `fill`, or else the nearest pixel."""
    axis = int(source.shape[1] > source.shape[0])
    if source.shape[axis] <= _LONGEST:
        border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
        return cv2.remap(source, places, cast(Places, None), method, borderMode=border, borderValue=fill or 0)
    middle = source.shape[axis] // 2
    first, second = np.split(source, [middle + 1], axis)[0], np.split(source, [middle], axis)[1]
    moved = places - np.array([middle, 0] if axis else [0, middle], np.float32)
    result, later = sample(first, places, method, fill), moved[..., 1 - axis] >= 0
    result[later] = sample(second, moved, method, fill)[later]
    return result
