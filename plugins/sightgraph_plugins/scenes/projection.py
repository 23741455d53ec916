"""Shortening wide features, such as a network's, to the few directions in which a collection varies most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph_plugins.learn import unit

_WHITENING = 0.5  # Between keeping the axes' spreads, at 0, and making them equal, at 1.
_CELL_STRIDE = 3


@dataclass(frozen=True, eq=False)
class Projection:
    """The mean of a collection's cells, and channels × k scaled principal axes."""

    mean: NDArray[np.float32]
    axes: NDArray[np.float32]

    def __call__(self, cells: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Each cell's direction along the axes, as bytes that stand for −1 to 1."""
        values = unit((cells.reshape(-1, len(self.mean)) - self.mean) @ self.axes)
        return np.asarray(128.5 + 127 * values, np.uint8).reshape(*cells.shape[:-1], -1)


def fit_projection(grids: Sequence[NDArray[np.uint8]], channels: int) -> Projection:
    """The first principal axes of the grids' cells."""
    sample = np.concatenate([grid.reshape(-1, grid.shape[-1])[::_CELL_STRIDE] for grid in grids], dtype=np.float32)
    mean = sample.mean(axis=0)
    sample -= mean
    variances, axes = np.linalg.eigh((sample.T @ sample / len(sample)).astype(np.float64))
    scaled = axes / variances.clip(1e-3) ** (_WHITENING / 2)
    return Projection(mean, np.ascontiguousarray(scaled[:, ::-1][:, :channels], np.float32))
