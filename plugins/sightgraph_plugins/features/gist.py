"""The gist of a scene: Gabor energy and colour, averaged over a grid."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, loading, node
from sightgraph_plugins.image import blur, resample, to_uint8

__all__ = ["Gist", "scene_gist"]

_FREQUENCIES = 0.3 / 1.85 ** np.arange(4)  # In cycles per pixel.
_ORIENTATIONS = 8
_BANDWIDTH = 1.75  # A square of the spectrum this many times a filter's frequency wide holds nearly all of it.


@dataclass(frozen=True, eq=False)
class Gist:
    """Means over the cells of a grid that covers the whole image.

    Attributes
    ----------
    energy : grid × grid × 32
        Four scales, finest first, of eight orientations, the first of which answers to vertical edges.
    color : grid × grid × 3
        Red, green and blue, in 0..1.
    """

    energy: NDArray[np.float32]
    color: NDArray[np.float32]

    def pooled(self, grid: int) -> "Gist":
        """The same on a coarser grid."""
        weights = _cell_weights(len(self.energy), grid).astype(np.float32)
        return Gist(*(_pool(np.moveaxis(maps, 2, 0), weights) for maps in (self.energy, self.color)))


class _Band(NamedTuple):
    """One scale's filters, each cut down to the square of the spectrum around its peak."""

    places: NDArray[np.intp]  # In the flattened spectrum.
    gains: NDArray[np.float32]
    weights: NDArray[np.float32]  # From the samples of a response to the grid's cells, along one axis.


@node
def scene_gist(
    image: Image,
    *,
    grid: Annotated[int, Field(ge=1, le=256)] = 4,
    side: Annotated[int, Field(ge=32, le=1024, multiple_of=8)] = 256,
) -> Gist:
    """How much structure of each scale and orientation lies in each part of the image.

    Parameters
    ----------
    grid
        Cells along each side. 4 gives the usual 512 numbers; a finer grid costs little more.
    side
        The image is first resampled to a square this wide. Time goes with its area.

    Notes
    -----
    The image is squeezed into the square, not cropped, so that the grid lies over all of it. A filter passes only a
    small part of the spectrum, so its response is computed from that part alone, on as few samples as it needs.

    References
    ----------
    Oliva and Torralba, "Modeling the Shape of the Scene", IJCV 2001.
    """
    with loading():
        from scipy import fft

    square = resample(to_uint8(image), (side, side)).astype(np.float32)
    padded = np.pad(_prefiltered(square), side // 8, "symmetric")
    spectrum = fft.fft2(padded, norm="forward").ravel()
    energy = []
    for band in _bands(side, grid):
        responses = fft.ifft2(spectrum.take(band.places) * band.gains, norm="forward", overwrite_x=True)
        energy.append(_pool(np.abs(responses), band.weights))
    return Gist(np.concatenate(energy, axis=2), resample(square, (grid, grid)) / np.float32(255))


def _prefiltered(square: NDArray[np.float32]) -> NDArray[Any]:
    """Log intensity, less its local mean, over its local contrast."""
    grey = cv2.transform(square, np.full((1, 3), 1 / 3))
    low, span = grey.min(), np.ptp(grey)
    logs = np.log1p((grey - low) * np.float32(255 / span if span > 0.1 else 0))
    detail = logs - _lowpass(logs)
    return np.asarray(detail / (np.sqrt(_lowpass(detail * detail)) + np.float32(0.2)))


def _lowpass(plane: NDArray[Any]) -> NDArray[Any]:
    """Halves the amplitude at 4 cycles per image. So wide a blur loses nothing at a quarter of the size."""
    small = len(plane) // 4
    return resample(blur(resample(plane, (small, small)), 0.0487 * small), plane.shape)


def _pool(maps: NDArray[Any], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.ascontiguousarray(np.moveaxis(weights @ maps @ weights.T, 0, 2), np.float32)


def _cell_weights(count: int, grid: int) -> NDArray[Any]:
    """The grid × count matrix that averages a row of values over equal cells."""
    edges = np.linspace(0, count, grid + 1)
    return np.asarray(np.diff((edges[:, None] - np.arange(count)).clip(0, 1), axis=0) * grid / count)


@lru_cache(maxsize=8)
def _bands(side: int, grid: int) -> list[_Band]:
    with loading():
        from scipy.fft import next_fast_len

    margin = side // 8
    period, bands = side + 2 * margin, []
    turns = -np.pi * np.arange(_ORIENTATIONS)[:, None, None] / _ORIENTATIONS
    for frequency in _FREQUENCIES:
        count = next_fast_len(max(period // 5, int(_BANDWIDTH * frequency * period) // 8 * 8), real=True)
        offsets = np.arange(count) - count // 2
        fx = np.rint(frequency * period * np.cos(turns)).astype(np.intp) + offsets
        fy = np.rint(frequency * period * np.sin(turns)).astype(np.intp) + offsets[:, None]
        askew = np.angle((fx + 1j * fy) * np.exp(-1j * turns))
        gains = np.exp(-3.5 * (np.hypot(fx, fy) / period / frequency - 1) ** 2 - 2 * np.pi * askew**2)
        gains *= np.maximum(abs(fx), abs(fy)) <= period // 2
        at = (margin + np.arange(side)) * count / period  # Each pixel's place among the samples.
        weights = _cell_weights(side, grid) @ (1 - np.abs(at[:, None] - np.arange(count))).clip(0)
        bands.append(_Band(fy % period * period + fx % period, gains.astype(np.float32), weights.astype(np.float32)))
    return bands
