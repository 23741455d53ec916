"""Following a flow to fetch what lies at its far end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Flow, Image, Labels, Map, kernel, node

from .fields import KNOWN_BELOW


@node
def warp(image: Image, flow: Flow) -> Image:
    """The image that the flow points into, shown on the flow's grid.

    Colours are interpolated. Where the flow is unknown or leaves the image, the result is black.
    """
    result = np.zeros((*flow.shape[:2], 3), np.uint8)
    _blend(image, flow, 0.5, result)
    return result


@node
def warp_map(values: Map, flow: Flow, *, fill: float = 0.0) -> Map:
    """A map of the image that the flow points into, interpolated on the flow's grid.

    Parameters
    ----------
    fill
        The value where the flow is unknown or leaves the image.
    """
    result = np.full(flow.shape[:2], fill, np.float32)
    _blend(values[..., None], flow, 0.0, result[..., None])
    return result


@node
def carry_labels(labels: Labels, flow: Flow, *, fill: int = 0) -> Labels:
    """The labels of the image that the flow points into, on the flow's grid. Each pixel takes the nearest.

    So the flow from image 1 to image 2 brings image 2's labels to image 1, and leaves no holes between them.

    Parameters
    ----------
    fill
        The label where the flow is unknown or leaves the image.
    """
    result = np.full(flow.shape[:2], fill, np.int32)
    _pick(labels, flow, result)
    return result


@node
def round_trip(flow: Flow, back: Flow) -> Map:
    """How many pixels from its start each pixel ends, after following `flow` and then `back`.

    A pixel that leaves the other image comes back from the nearest point within it. The error is infinite where
    either flow is unknown. Write it as `tiff`, since it is not within 0..1.
    """
    errors = np.full(flow.shape[:2], np.inf, np.float32)
    _return(flow, back, errors)
    return errors


@kernel
def flow_at(flow: Flow, x: float, y: float) -> tuple[float, float]:
    """The interpolated flow at a point, or at the nearest within the image. NaN if unknown flow has a share in it."""
    (left, right, across), (top, bottom, down) = _between(x, flow.shape[1]), _between(y, flow.shape[0])
    dx = dy = 0.0
    for row, height in ((top, 1 - down), (bottom, down)):
        for column, width in ((left, 1 - across), (right, across)):
            u, v = flow[row, column, 0], flow[row, column, 1]
            if not (abs(u) < KNOWN_BELOW and abs(v) < KNOWN_BELOW):
                return np.nan, np.nan
            dx += height * width * u
            dy += height * width * v
    return dx, dy


@kernel(inline="always")
def _between(position: float, length: int) -> tuple[np.uint64, np.uint64, float]:
    """The pixels on either side of a position, and the second's share. Without a share, it is the first again."""
    position = min(max(position, 0.0), length - 1.0)
    first = int(position)
    return np.uint64(first), np.uint64(first + (position > first)), position - first


@kernel(inline="always")
def _inside(x: float, y: float, shape: tuple[int, ...]) -> bool:
    """False for NaN too."""
    return -0.5 <= x < shape[1] - 0.5 and -0.5 <= y < shape[0] - 0.5


@kernel
def _blend(source: NDArray[Any], flow: Flow, rounding: float, result: NDArray[Any]) -> None:
    """Unlike cv2.remap, it takes sides over 32,767 pixels, and keeps the outer half of the border's pixels."""
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            x, y = column + flow[row, column, 0], row + flow[row, column, 1]
            if _inside(x, y, source.shape):
                (left, right, across), (top, bottom, down) = _between(x, source.shape[1]), _between(y, source.shape[0])
                for channel in range(source.shape[2]):
                    upper = source[top, left, channel] * (1 - across) + source[top, right, channel] * across
                    lower = source[bottom, left, channel] * (1 - across) + source[bottom, right, channel] * across
                    result[row, column, channel] = upper + (lower - upper) * down + rounding


@kernel
def _pick(labels: Labels, flow: Flow, result: Labels) -> None:
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            x, y = column + flow[row, column, 0], row + flow[row, column, 1]
            if _inside(x, y, labels.shape):
                result[row, column] = labels[int(y + 0.5), int(x + 0.5)]


@kernel
def _return(flow: Flow, back: Flow, errors: Map) -> None:
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            u, v = flow[row, column, 0], flow[row, column, 1]
            if abs(u) < KNOWN_BELOW and abs(v) < KNOWN_BELOW:
                x, y = min(max(column + u, 0.0), back.shape[1] - 1.0), min(max(row + v, 0.0), back.shape[0] - 1.0)
                dx, dy = flow_at(back, x, y)
                if not np.isnan(dx):
                    errors[row, column] = np.sqrt((x + dx - column) ** 2 + (y + dy - row) ** 2)
