"""What windows look like in general: a stationary Gaussian over grids of features."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGEST_TILE = 18
_MOST_BYTES = 64e6  # Features with hundreds of channels get smaller tiles, and so a shorter reach.
_TILES_AT_ONCE = 128


@dataclass(frozen=True)
class Background:
    """The mean cell, and the covariance of two cells as a function of their offset.

    Attributes
    ----------
    mean : C float32
    lags : (2R + 1)×(2R + 1)×C×C float32
        `lags[R + dy, R + dx]` is the mean of (x[p + d] − mean)(x[p] − mean)ᵀ. Beyond R it is 0.
    persistence
        If R is 0, the covariance goes on instead, and shrinks by this factor with each step down or across.
    """

    mean: NDArray[np.float32]
    lags: NDArray[np.float32]
    persistence: float = 0.0

    @property
    def variance(self) -> float:
        """The average variance of a channel."""
        reach = len(self.lags) // 2
        return float(self.lags[reach, reach].diagonal().mean())

    def select(self, channels: NDArray[np.intp]) -> "Background":
        """The same for some of the channels."""
        return replace(self, mean=self.mean[channels], lags=self.lags.take(channels, axis=2).take(channels, axis=3))


class Covariance:
    """Σ for windows of one shape. It is block Toeplitz, so a product is a convolution, and Σ is never written out."""

    def __init__(self, background: Background, rows: int, columns: int) -> None:
        reach = len(background.lags) // 2
        self._background = background
        self._period = rows + reach, columns + reach
        self._spectrum = _transform(background.lags, np.arange(-reach, reach + 1), self._period) if reach else None

    def times(self, window: NDArray[Any]) -> NDArray[np.float32]:
        """Σ·window, for a window of rows×columns×C."""
        if self._spectrum is None:
            down, across = (_fading(self._background.persistence, side) for side in window.shape[:2])
            mixed = np.tensordot(window.astype(np.float32), self._background.lags[0, 0], 1)
            return np.asarray(across @ np.tensordot(down, mixed, 1), np.float32)
        waves = self._spectrum @ np.fft.rfft2(window.astype(np.float32), self._period, axes=(0, 1))[..., None]
        product = np.fft.irfft2(waves[..., 0], self._period, axes=(0, 1))
        return np.asarray(product[: window.shape[0], : window.shape[1]], np.float32)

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
    """The statistics of rows×columns×C grids, by Welch's method: from the mean periodogram of their tiles.

    Unlike an average for each offset, this is positive semi-definite however few the grids are. The price is that
    the covariance tapers to 0 at the size of a tile.
    """
    grids = list(levels)
    channels, (cells, mean) = grids[0].shape[2], _count_and_mean(grids)
    side = int(np.clip(np.sqrt(_MOST_BYTES / 16) / channels, 2, _LARGEST_TILE))
    period = 2 * side - 1
    tiles = [
        tile
        for grid in grids
        for band in np.array_split(grid, -(-grid.shape[0] // side))
        for tile in np.array_split(band, -(-grid.shape[1] // side), axis=1)
    ]
    spectrum = np.zeros((period, side, channels, channels), np.complex64)
    for start in range(0, len(tiles), _TILES_AT_ONCE):
        some = tiles[start : start + _TILES_AT_ONCE]
        stack = np.zeros((side, side, len(some), channels), np.float32)
        for number, tile in enumerate(some):
            stack[: tile.shape[0], : tile.shape[1], number] = tile - mean
        waves = _transform(stack, np.arange(side), (period, period))
        spectrum += waves.swapaxes(2, 3) @ waves.conj()
    lags = np.fft.fftshift(np.fft.irfft2(spectrum, (period, period), axes=(0, 1)), axes=(0, 1))
    return Background(mean, np.ascontiguousarray(lags / cells, np.float32))


def estimate_separable_background(levels: Iterable[NDArray[np.float32]]) -> Background:
    """The statistics of rows×columns×C grids, as one covariance of the channels that fades with distance.

    It is C×C numbers, where `estimate_background` has that many for every offset.
    """
    grids = list(levels)
    cells, mean = _count_and_mean(grids)
    scatter, shared, whole = np.zeros((len(mean), len(mean))), 0.0, 1e-12
    for grid in grids:
        centred = grid - mean
        flat = centred.reshape(-1, len(mean))
        scatter += flat.T @ flat
        for first, second in ((centred[1:], centred[:-1]), (centred[:, 1:], centred[:, :-1])):
            shared += float(np.sum(first * second))
            whole += float(np.sum(first**2 + second**2)) / 2
    return Background(mean, (scatter / cells).astype(np.float32)[None, None], shared / whole)


def _count_and_mean(grids: list[NDArray[np.float32]]) -> tuple[int, NDArray[np.float32]]:
    cells = sum(grid.shape[0] * grid.shape[1] for grid in grids)
    return cells, (np.sum([grid.sum(axis=(0, 1), dtype=float) for grid in grids], axis=0) / cells).astype(np.float32)


def _fading(factor: float, length: int) -> NDArray[np.float32]:
    return np.asarray(factor ** abs(np.subtract.outer(np.arange(length), np.arange(length))), np.float32)


def _transform(values: NDArray[np.float32], places: NDArray[Any], period: tuple[int, int]) -> NDArray[np.complex64]:
    """`rfft2` over the first two axes, whose entries lie at `places`. At these sizes two products beat an FFT."""
    down, across = (np.exp(-2j * np.pi / n * np.outer(np.arange(n), places)).astype(np.complex64) for n in period)
    half = across[: period[1] // 2 + 1] @ values.reshape(len(places), len(places), -1)
    waves: NDArray[np.complex64] = down @ half.reshape(len(places), -1)
    return waves.reshape(period[0], -1, *values.shape[2:])
