"""Upright SIFT descriptors on a regular grid."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, kernel, node
from sightgraph_plugins.image import blur, to_uint8

from .pyramid import FeatureKind, Pyramid, build_pyramid

__all__ = ["DenseSift", "SiftColor", "dense_sift", "sift_pyramid"]

SiftColor: TypeAlias = Literal["grey", "opponent", "rgb"]

_CELLS, _BINS = 4, 8
_LENGTH = _CELLS * _CELLS * _BINS
_CHANNELS = {
    "grey": np.array([[0.299, 0.587, 0.114]]),
    "opponent": np.array([[1, -1, 0], [1, 1, -2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]]),
    "rgb": np.eye(3),
}
_FALLOFF = np.exp(-((np.arange(_CELLS) - 1.5) ** 2) / 8)  # Lowe's window: σ is half of the descriptor's width.
_WINDOW = np.outer(_FALLOFF, _FALLOFF).repeat(_BINS).astype(np.float32)


@dataclass(frozen=True, eq=False)
class DenseSift:
    """A descriptor for each block of `step` × `step` pixels, centred on that block.

    Attributes
    ----------
    descriptors : rows × columns × (128 for each channel) uint8
        By channel, cell row, cell column and direction. Direction 0 is a rise along x, and 2 a rise along y.
        A channel's 128 values have a length of about 512, or are all 0 where it is flat.
    """

    descriptors: NDArray[np.uint8]
    step: int


@node
def dense_sift(
    image: Image,
    *,
    step: Annotated[int, Field(ge=1, le=256)] = 4,
    cell: Annotated[int, Field(ge=1, le=256)] = 4,
    color: SiftColor = "grey",
    sigma: Annotated[float, Field(ge=0, le=100)] | None = None,
    min_contrast: Annotated[float, Field(ge=0)] = 0.25,
    root: bool = False,
) -> DenseSift:
    """SIFT descriptors over the whole image: 4×4 cells of 8 gradient directions.

    Parameters
    ----------
    step
        Pixels between descriptors.
    cell
        The width of a cell in pixels. A descriptor spans four.
    color
        `grey`: 128 values. `opponent`: 384, from R − G, R + G − 2B and R + G + B. `rgb`: 384.
    sigma
        Width of the Gaussian that smooths the image first. By default it is a fifth of `cell`.
    min_contrast
        A patch whose mean gradient is no more than this, in levels per pixel, is flat. It gets zeros rather than
        magnified noise.
    root
        RootSIFT: the square roots of the values' shares, so that distances between descriptors are Hellinger's.

    Notes
    -----
    The Gaussian window weighs whole cells, not pixels, so that neighbouring descriptors share their cells. There is
    no gradient outside the image.

    References
    ----------
    Lowe, "Distinctive Image Features from Scale-Invariant Keypoints", IJCV 2004.
    van de Sande, Gevers and Smeulders, "Evaluating Color Descriptors for Object and Scene Recognition", PAMI 2010.
    Arandjelović and Zisserman, "Three Things Everyone Should Know to Improve Object Retrieval", CVPR 2012.
    """
    pixels, mixes = to_uint8(image).astype(np.float32), _CHANNELS[color]
    rows, columns = (math.ceil(side / step) for side in image.shape[:2])
    # The cells of all descriptors lie on one lattice, whose first point is `origin`.
    pitch, origin = math.gcd(step, cell), (step - 1) / 2 - 1.5 * cell
    lattice = [((count - 1) * step + (_CELLS - 1) * cell) // pitch + 1 for count in (rows, columns)]
    taps = np.arange(math.floor(origin) - cell + 1, math.ceil(origin) + cell)
    tent = ((1 - np.abs(taps - origin) / cell) / cell).astype(np.float32)

    descriptors = np.zeros((rows, columns, len(mixes), _LENGTH), np.uint8)
    for channel, mix in enumerate(mixes):
        plane = blur(cv2.transform(pixels, mix[None]), cell / 5 if sigma is None else sigma)
        dx, dy = (cv2.Sobel(plane, -1, x, 1 - x, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE) for x in (1, 0))
        lengths, angles = (np.asarray(part, np.float32) for part in cv2.cartToPolar(dx, dy))
        cells = np.zeros((*lattice, _BINS), np.float32)
        _pool(lengths, angles, tent, int(taps[0]), pitch, cells)
        _describe(cells, step // pitch, cell // pitch, float(min_contrast), root, channel, descriptors)
    return DenseSift(descriptors.reshape(rows, columns, -1), step)


@node
def sift_pyramid(
    image: Image,
    *,
    step: Annotated[int, Field(ge=1, le=256)] = 4,
    cell: Annotated[int, Field(ge=1, le=256)] = 4,
    color: SiftColor = "grey",
    sigma: Annotated[float, Field(ge=0, le=100)] | None = None,
    root: bool = True,
    per_octave: Annotated[int, Field(ge=1, le=20)] = 2,
    smallest: Annotated[int, Field(ge=1)] = 12,
) -> Pyramid:
    """`dense_sift` of the image and of ever smaller copies of it.

    Parameters
    ----------
    step, cell, color, sigma, root
        As for `dense_sift`.
    per_octave
        How many levels it takes to halve the size.
    smallest
        The fewest descriptors along the longer side of a level, other than the first.
    """

    def describe(level: Image) -> NDArray[np.float32]:
        return dense_sift(level, step=step, cell=cell, color=color, sigma=sigma, root=root).descriptors.astype("f4")

    kind = FeatureKind(f"{color} {'RootSIFT' if root else 'SIFT'} of {cell}", _LENGTH * len(_CHANNELS[color]), step, 1)
    return build_pyramid(image, describe, kind, per_octave, smallest)


@kernel(fastmath=True)
def _pool(
    lengths: NDArray[np.float32],
    angles: NDArray[np.float32],
    tent: NDArray[np.float32],
    first: int,
    pitch: int,
    cells: NDArray[np.float32],
) -> None:
    """Adds to cell `i` the pixels from `first + i·pitch` on, weighted by `tent`, along each axis."""
    (height, width), (rows, columns, _) = lengths.shape, cells.shape
    votes = np.empty((max(width - first, columns * pitch + len(tent)) + max(first, 0), _BINS), np.float32)
    left = max(-first, 0)  # Columns of zeros before the image.
    across, lines = np.empty((columns, _BINS), np.float32), cells.reshape(rows, -1)
    flat = across.reshape(-1)
    for y in range(height):
        votes[:] = 0
        for x in range(width):
            turn = angles[y, x] * np.float32(_BINS / (2 * np.pi))
            low = np.int32(turn)
            share = lengths[y, x] * (turn - np.float32(low))
            votes[left + x, low & (_BINS - 1)] = lengths[y, x] - share
            votes[left + x, (low + 1) & (_BINS - 1)] = share
        across[:] = 0
        for tap in range(len(tent)):
            weight, source = tent[tap], votes[left + first + tap :]
            for column in range(columns):
                for direction in range(_BINS):
                    across[column, direction] += weight * source[np.uint64(column * pitch), direction]
        for row in range(max(0, (y - first - len(tent)) // pitch + 1), min(rows, (y - first) // pitch + 1)):
            weight, line = tent[y - first - row * pitch], lines[row]
            for i in range(len(flat)):
                line[i] += weight * flat[i]


@kernel(fastmath=True)
def _describe(
    cells: NDArray[np.float32],
    step: int,
    gap: int,
    min_contrast: float,
    root: bool,
    channel: int,
    descriptors: NDArray[np.uint8],
) -> None:
    """Gathers each descriptor's cells, scales them to unit length, caps them at 0.2, and scales them again."""
    values = np.empty(_LENGTH, np.float32)
    for row in range(descriptors.shape[0]):
        for column in range(descriptors.shape[1]):
            for down in range(_CELLS):
                for along in range(_CELLS):
                    source = cells[row * step + down * gap, column * step + along * gap]
                    for direction in range(_BINS):
                        values[(down * _CELLS + along) * _BINS + direction] = source[direction]
            total = energy = capped = np.float32(0)
            for i in range(_LENGTH):
                total += values[i]
                values[i] *= _WINDOW[i]
                energy += values[i] * values[i]
            if total <= min_contrast * _CELLS * _CELLS or energy < 1e-8:
                continue
            cap = np.float32(0.2) * np.sqrt(energy)
            for i in range(_LENGTH):
                values[i] = values[i] if values[i] < cap else cap
                capped += values[i] * values[i]
            if root:
                capped = np.float32(0)
                for i in range(_LENGTH):
                    capped += values[i]
                    values[i] = np.sqrt(values[i])
            gain, target = np.float32(512) / np.sqrt(capped), descriptors[row, column, channel]
            for i in range(_LENGTH):
                target[i] = min(np.int32(values[i] * gain + np.float32(0.5)), np.int32(255))
