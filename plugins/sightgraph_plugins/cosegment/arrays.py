"""The arithmetic that both the foreground and the model use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Unlike in `learn.unit`, a vector of mere rounding noise stays short."""
    return np.asarray(vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-6)))


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of `first` and each of `second`."""
    return np.asarray(((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T).clip(0))


def value_at(grid: NDArray[Any], places: Floats) -> NDArray[Any]:
    """The cells of `grid` at places whose x and y run from −1 to 1."""
    size = np.array(grid.shape[1::-1])
    x, y = ((places + 1) / 2 * size).astype(int).clip(0, size - 1).T
    return np.asarray(grid[y, x])


def log_odds(chances: NDArray[Any]) -> NDArray[np.float32]:
    """Bounded, so that no pixel is beyond doubt."""
    bounded = chances.clip(0.005, 0.995)
    return np.asarray(np.log(bounded / (1 - bounded)), np.float32)
