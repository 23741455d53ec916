"""What windows look like in general: a stationary Gaussian over grids of features."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGEST_TILE = 20
_MOST_BYTES = 64e6  # Features with hundreds of channels get smaller tiles, and so a shorter reach.
_TILES_AT_ONCE = 128


@dataclass(frozen=True)
class Background:
    """The mean cell, and the covariance of two cells as a function of their offset.

    Attributes
    ----------
    mean : C float32
    spectrum : P×(P/2 + 1)×C×C complex64
        The covariance's Fourier transform over the offsets, with period P.
    """

    mean: NDArray[np.float32]
    spectrum: NDArray[np.complex64]

    def select(self, channels: NDArray[np.intp]) -> "Background":
        """The same for some of the channels."""
        if np.array_equal(channels, np.arange(len(self.mean))):
            return self
        return Background(self.mean[channels], self.spectrum.take(channels, axis=2).take(channels, axis=3))

    def times(self, window: NDArray[Any]) -> NDArray[np.float32]:
        """Σ·window, for a window of any rows×columns×C. Σ is block Toeplitz, so this is a convolution."""
        period, (rows, columns) = len(self.spectrum), window.shape[:2]
        places = np.ix_(np.arange(rows) % period, np.arange(columns) % period)
        torus = np.zeros((period, period, len(self.mean)), np.float32)
        if max(rows, columns) <= period:
            torus[:rows, :columns] = window
        else:
            np.add.at(torus, places, window)
        waves = self.spectrum @ np.fft.rfft2(torus, axes=(0, 1))[..., None]
        return np.asarray(np.fft.irfft2(waves[..., 0], (period, period), axes=(0, 1))[places], np.float32)

    def solve(self, window: NDArray[Any], ridge: float, tolerance: float = 0.01) -> NDArray[np.float32]:
        """(Σ + ridge·I)⁻¹·window by conjugate gradients, until the residual is `tolerance` of the window."""
        residual = window.astype(np.float32)
        solution, direction = np.zeros_like(residual), residual.copy()
        error = np.vdot(residual, residual)
        goal = tolerance**2 * error
        for _ in range(window.size):
            if error <= goal:
                break
            image = self.times(direction) + np.float32(ridge) * direction
            step = error / np.vdot(direction, image)
            solution += step * direction
            residual -= step * image
            before, error = error, np.vdot(residual, residual)
            direction = residual + error / before * direction
        return solution


def estimate_background(levels: Iterable[NDArray[np.float32]]) -> Background:
    """The statistics of rows×columns×C grids, by Welch's method: the mean periodogram of their tiles.

    Unlike an average for each offset, this is positive semi-definite however few the grids are. The price is that
    the covariance tapers to 0 at the size of a tile.
    """
    grids = list(levels)
    channels, cells = grids[0].shape[2], sum(grid.shape[0] * grid.shape[1] for grid in grids)
    mean = (sum(grid.sum(axis=(0, 1), dtype=float) for grid in grids) / np.float64(cells)).astype(np.float32)
    side = int(np.clip(np.sqrt(_MOST_BYTES / 10) / channels, 2, _LARGEST_TILE))
    period = 2 * round(0.8 * side)
    tiles = [
        tile
        for grid in grids
        for band in np.array_split(grid, -(-grid.shape[0] // side))
        for tile in np.array_split(band, -(-grid.shape[1] // side), axis=1)
    ]
    spectrum = np.zeros((period, period // 2 + 1, channels, channels), np.complex64)
    for start in range(0, len(tiles), _TILES_AT_ONCE):
        some = tiles[start : start + _TILES_AT_ONCE]
        stack = np.zeros((side, side, len(some), channels), np.float32)
        for number, tile in enumerate(some):
            stack[: tile.shape[0], : tile.shape[1], number] = tile - mean
        # At this size, the transform is several times faster as two matrix products than as FFTs.
        basis = np.fft.fft(np.eye(period, side), axis=0).astype(np.complex64)
        across = basis[: period // 2 + 1] @ stack.reshape(side, side, -1)
        waves = (basis @ across.reshape(side, -1)).reshape(period, -1, len(some), channels)
        spectrum += waves.swapaxes(2, 3) @ waves.conj()
    return Background(mean, spectrum / np.float32(cells))
