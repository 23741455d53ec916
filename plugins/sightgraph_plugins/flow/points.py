"""Keypoints: tables with the columns `x` and `y`, in pixels from 0."""

import re

import numpy as np
from numpy.typing import NDArray

from sightgraph import Flow, Table, kernel, node

from .fields import KNOWN_BELOW

_NUMBER = re.compile(r"([+-]?\d*[.,]?\d+(e[+-]?\d+)?|nan)?", re.IGNORECASE | re.ASCII)


@node
def carry_points(points: Table, flow: Flow, *, nearest: bool = False) -> Table:
    """Points of the image that the flow lies on, moved into the other image.

    A point outside the image takes the flow at the border. One with an empty cell or unknown flow becomes NaN.

    Parameters
    ----------
    points
        It has the columns `x` and `y`. Other columns are kept.
    nearest
        Take the nearest pixel's flow, as keypoint benchmarks do, rather than interpolate.
    """
    start = positions(points)
    end = start + _flows_at(flow, start.round() if nearest else start)
    moved = {_title(points, axis): values for axis, values in zip("xy", end.T.astype(np.float32), strict=True)}
    return Table(points.columns | moved)


def positions(points: Table) -> NDArray[np.float64]:
    """The points as N×2."""
    return np.stack([_numbers(points, _title(points, axis)) for axis in "xy"], axis=1)


def _numbers(points: Table, title: str) -> NDArray[np.float64]:
    column = points[title]
    if column.dtype.kind == "U":
        for number, cell in enumerate(column.tolist(), 1):
            if not _NUMBER.fullmatch(cell):
                raise ValueError(f"point {number} has `{cell}` for `{title}`: write a number, or `nan` if it is hidden")
        if any("," in cell for cell in column):
            raise ValueError(f"the commas in `{title}` may mark thousands or decimals: write its numbers with points")
        column = np.where(column == "", "nan", column)
    return column.astype(np.float64)


def _title(points: Table, axis: str) -> str:
    for title in (axis, axis.upper()):
        if title in points.columns:
            return title
    raise ValueError(f"the points have no column `{axis}`, only {', '.join(f'`{name}`' for name in points.columns)}")


@kernel
def _flows_at(flow: Flow, places: NDArray[np.float64]) -> NDArray[np.float64]:
    vectors = np.full(places.shape, np.nan)
    for index, (x, y) in enumerate(places):
        if flow.size and np.isfinite(x + y):
            vectors[index] = _flow_at(flow, x, y)
    return vectors


@kernel(inline="always")
def _flow_at(flow: Flow, x: float, y: float) -> tuple[float, float]:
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
