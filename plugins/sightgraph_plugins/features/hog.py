"""Histograms of oriented gradients, in the 31-channel form of the deformable parts model."""

import math
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, kernel, node

from .pyramid import FeatureKind, Pyramid, build_pyramid

__all__ = ["FeatureKind", "Pyramid", "build_pyramid", "hog_cells", "hog_kind", "hog_pyramid"]

_BIN_EDGES = tuple(np.float32(math.tan(math.radians(angle))) for angle in (10, 30, 50, 70))


@node
def hog_pyramid(
    image: Image | Channels,
    *,
    cell: Annotated[int, Field(ge=2, le=64)] = 8,
    per_octave: Annotated[int, Field(ge=1, le=20)] = 5,
    smallest: Annotated[int, Field(ge=1)] = 8,
) -> Pyramid:
    """31-channel HOG of the image and of ever smaller copies of it, at a byte a value.

    Channels 0 to 17 count gradients by direction, 18 to 26 count them without their sign, and 27 to 30 hold
    the cell's share of the energy in each of its four 2×2 blocks.

    Parameters
    ----------
    cell
        The side of a cell, in pixels.
    per_octave
        How many levels it takes to halve the size.
    smallest
        The fewest cells along the longer side of a level, other than the first.

    Notes
    -----
    The original drops the outer ring of cells. Here they stay, and their missing neighbours copy their energy.

    References
    ----------
    Felzenszwalb, Girshick, McAllester and Ramanan, "Object Detection with Discriminatively Trained Part-Based
    Models", PAMI 2010.
    """
    return build_pyramid(image, lambda level: hog_cells(level, cell), hog_kind(cell), per_octave, smallest)


def hog_kind(cell: int = 8) -> FeatureKind:
    """What HOG declares about itself."""
    mirror = (*((9 - o) % 18 for o in range(18)), *(18 + (9 - o) % 9 for o in range(9)), 29, 30, 27, 28)
    angles = tuple(20.0 * (o % 18) for o in range(27))
    return FeatureKind("hog", 31, cell, 0.75 / 255, mirror=mirror, unsigned=tuple(range(18, 31)), angles=angles)


def hog_cells(image: Image, cell: int = 8) -> NDArray[np.float32]:
    """HOG at one size, as rows×columns×31. Cell (r, c) starts at pixel (r·cell, c·cell)."""
    rows, columns = (max(1, int(side / cell + 0.5)) for side in image.shape[:2])
    red, green, blue = (np.asarray(plane, np.uint8) for plane in cv2.split(image))
    return _normalized(_histograms(red, green, blue, rows, columns, cell))


@kernel(inline="always")
def _gradient(plane: NDArray[np.uint8], y: int, x: int) -> tuple[np.float32, np.float32, np.float32]:
    """At pixel x + 1: an index that cannot be negative lets the caller's loop vectorize."""
    dx = np.float32(plane[y, x + 2]) - np.float32(plane[y, x])
    dy = np.float32(plane[y + 1, x + 1]) - np.float32(plane[y - 1, x + 1])
    return dx * dx + dy * dy, dx, dy


@kernel(fastmath=True)
def _histograms(
    red: NDArray[np.uint8], green: NDArray[np.uint8], blue: NDArray[np.uint8], rows: int, columns: int, cell: int
) -> NDArray[np.float32]:
    """18 bins for each cell, with a ring of cells around the grid for the shares that fall off it."""
    height, width = min(red.shape[0], rows * cell), max(0, min(red.shape[1], columns * cell) - 2)
    histograms = np.zeros((rows + 2, (columns + 2) * 18), np.float32)
    line = np.empty((columns + 2) * 18, np.float32)
    lengths, slots = np.empty(width, np.float32), np.empty(width, np.uint32)
    left_cells, right_shares = np.empty(width, np.uint32), np.empty(width, np.float32)
    for x in range(width):
        place = (x + 1.5) / cell + 0.5
        left_cells[x], right_shares[x] = 18 * int(place), place - int(place)
    for y in range(1, height - 1):
        for x in range(width):
            square, dx, dy = _gradient(red, y, x)
            other = _gradient(green, y, x)
            if other[0] > square:
                square, dx, dy = other
            other = _gradient(blue, y, x)
            if other[0] > square:
                square, dx, dy = other
            steepness = 0
            for edge in _BIN_EDGES:
                steepness += int(abs(dy) > edge * abs(dx))
            if dy >= 0:
                direction = steepness if dx >= 0 else 9 - steepness
            else:
                direction = 9 + steepness if dx <= 0 else (18 - steepness if steepness else 0)
            lengths[x], slots[x] = np.sqrt(square) * np.float32(1 / 255), left_cells[x] + direction
        line[:] = 0
        for x in range(width):
            right = lengths[x] * right_shares[x]
            line[slots[x]] += lengths[x] - right
            line[slots[x] + np.uint32(18)] += right
        place = (y + 0.5) / cell + 0.5
        upper, lower, share = histograms[int(place)], histograms[int(place) + 1], np.float32(place - int(place))
        for i in range(len(line)):
            upper[i] += line[i] - line[i] * share
            lower[i] += line[i] * share
    return histograms.reshape(rows + 2, columns + 2, 18)


@kernel(fastmath=True)
def _normalized(histograms: NDArray[np.float32]) -> NDArray[np.float32]:
    rows, columns = histograms.shape[0] - 2, histograms.shape[1] - 2
    energy = np.empty((rows + 2, columns + 2), np.float32)
    for y in range(rows + 2):
        for x in range(columns + 2):
            bins, total = histograms[min(max(y, 1), rows), min(max(x, 1), columns)], np.float32(0)
            for o in range(9):
                total += (bins[o] + bins[o + 9]) ** 2
            energy[y, x] = total
    norms = np.empty((rows + 1, columns + 1), np.float32)
    for y in range(rows + 1):
        for x in range(columns + 1):
            norms[y, x] = 1 / np.sqrt(energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1] + 1e-4)
    cells, cap, half = np.zeros((rows, columns, 31), np.float32), np.float32(0.2), np.float32(0.5)
    for y in range(rows):
        for x in range(columns):
            bins, out = histograms[y + 1, x + 1], cells[y, x]
            for block in range(4):
                norm, total = norms[y + 1 - block % 2, x + 1 - block // 2], np.float32(0)
                for o in range(18):
                    value = min(bins[o] * norm, cap)
                    out[o] += half * value
                    total += value
                for o in range(9):
                    out[18 + o] += half * min((bins[o] + bins[o + 9]) * norm, cap)
                out[27 + block] = np.float32(0.2357) * total
    return cells
