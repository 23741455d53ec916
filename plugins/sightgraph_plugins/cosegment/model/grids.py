"""Grids that span an image. Places are measured from its corner, so the first pixel's middle is at (½, ½)."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

Floats = NDArray[np.float32]


def grid_points(grid: tuple[int, ...], size: tuple[int, ...]) -> NDArray[np.complex128]:
    """The middles of a grid's cells in an image of this size, as x + iy."""
    ys, xs = ((np.arange(count) + 0.5) * (length / count) for count, length in zip(grid[:2], size[:2], strict=True))
    return np.asarray(xs + 1j * ys[:, None])


@kernel(inline="always")
def straddle(place: float, count: int) -> tuple[int, int, float]:
    """The two cells around a place that is measured in cells, and the second one's share."""
    place = min(max(place - 0.5, 0.0), count - 1.0)
    before = int(place)
    return before, min(before + 1, count - 1), place - before
