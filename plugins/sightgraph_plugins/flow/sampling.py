"""OpenCV's `remap`, for images and flows of any size."""

from collections.abc import Iterator
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Flow
from sightgraph_plugins.image import LONGEST_STEP

from .fields import UNKNOWN, known

Places = NDArray[np.float32]

_LONGEST = 32_766  # `remap` refuses longer sides.
_PIXELS_AT_ONCE = 1 << 16  # A tile's arrays stay in the processor's cache.
_PROBES = 16  # Along each side of a flow, to tell how much it shrinks.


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


def antialiased(source: NDArray[Any], flow: Flow) -> NDArray[Any]:
    """`source` under a box filter as wide as the flow's median step, along each side where that would skip pixels."""
    strides = [max(1, side // _PROBES) for side in flow.shape[:2]]
    probes = flow[:: strides[0], :: strides[1]]
    probes = np.where(known(probes)[..., None], probes, np.nan)
    jacobian = np.eye(2)  # Rows are x and y in the source, and columns x and y on the flow's grid.
    for column, axis in enumerate((1, 0)):
        slopes = np.diff(probes, axis=axis).reshape(-1, 2) / strides[axis]
        if len(slopes := slopes[~np.isnan(slopes[:, 0])]):
            low, median, high = np.quantile(slopes, [0.25, 0.5, 0.75], axis=0)
            jacobian[:, column] += median * (low * high > 0)  # Slopes of both signs are noise, or separate motions.
    steps = np.minimum(np.hypot(*jacobian.T), source.shape[1::-1])
    if steps.max() <= LONGEST_STEP:
        return source
    along_x, along_y = (_box(step if step > LONGEST_STEP else 1) for step in steps)
    return cv2.sepFilter2D(source, -1, along_x, along_y, borderType=cv2.BORDER_REPLICATE)


def _box(width: float) -> NDArray[Any]:
    reach = int(np.ceil((width - 1) / 2))
    return np.asarray(((width + 1) / 2 - np.abs(np.arange(-reach, reach + 1))).clip(0, 1) / width)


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
