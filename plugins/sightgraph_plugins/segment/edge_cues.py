"""Brightness, colour and texture gradients at several scales: what the local edge detector judges by.

Each gradient is held as a structure tensor (xx, xy, yy), which gives its size in any direction. Arrays are
laid out as row, value, column, so that the loops along a row are vector instructions.
"""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, kernel
from sightgraph_plugins.image import blur, convert, derivatives, magnitude, resample

Floats = NDArray[np.float32]

COARSEST_CELL = 8
CUES = 34
_PIXELS_IN_STRIP = 1 << 15
_CELLS = (2, 4, COARSEST_CELL)
_LIGHT_BINS, _CHROMA_BINS, _DIRECTIONS, _CONTRAST_BINS = 12, 10, 4, 4
_STARTS = (0, _LIGHT_BINS, _LIGHT_BINS + _CHROMA_BINS, _LIGHT_BINS + 2 * _CHROMA_BINS)
_BINS = _STARTS[3] + _DIRECTIONS * _CONTRAST_BINS
_GROUPS = tuple(pairwise((*_STARTS, _BINS)))
# Where each 8-bit a or b falls among the bins. Most colours are near grey, so bins are narrow there.
_CHROMA_PLACES = ((np.tanh((np.arange(256) - 128) / 40) + 1) / 2 * (_CHROMA_BINS - 1)).astype(np.float32)
# These bring the gradients of L, a and b to the size of the histograms'.
_LAB_GAINS = np.array([1 / 50, 1 / 15, 1 / 15], np.float32)


def edge_cues(image: Image) -> Floats:
    """H×W×34: 16 gradients across their common direction and along it, then how busy the surroundings are."""
    return np.concatenate(list(cue_strips(image))).reshape(*image.shape[:2], CUES)


def cue_strips(image: Image) -> Iterator[Floats]:
    """`edge_cues` as pixels×34, a few rows at a time: all at once they would not fit the processor's cache."""
    height, width = image.shape[:2]
    # Whole cells keep the scales aligned.
    below, beside = -height % COARSEST_CELL, -width % COARSEST_CELL
    lab = np.pad(convert(image, space="lab"), ((0, below), (0, beside), (0, 0)), "edge")
    planes = [plane.astype(np.float32) for plane in cv2.split(lab)]
    slopes = tuple(slope for sigma in (0.8, 1.6) for plane in planes for slope in derivatives(plane, sigma))
    histograms, coarse = _cell_histograms(lab, slopes[0], slopes[1]), []
    for cell in _CELLS:
        if cell > _CELLS[0]:
            histograms = np.asarray(cv2.resize(histograms, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        roots = blur(histograms, 1)
        roots += np.float32(0.005)
        coarse.append(_widened(_histogram_tensors(np.sqrt(roots, out=roots)), lab.shape[1]))
    contrast = magnitude(slopes[0], slopes[1])
    contrast = _LAB_GAINS[0] * resample(contrast, (lab.shape[0] // 4, lab.shape[1] // 4))
    clutter = _widened(np.stack([blur(contrast, 1), blur(contrast, 3)], axis=1), lab.shape[1])
    rows = max(_PIXELS_IN_STRIP // width, 1)
    for top in range(0, height, rows):
        yield _strip(slopes, tuple(coarse), clutter, top, min(top + rows, height), width).T


def _widened(cells: Floats, width: int) -> Floats:
    """Each row of cells, interpolated to `width` pixels."""
    lines = cells.reshape(-1, cells.shape[2])
    return resample(lines, (len(lines), width)).reshape(*cells.shape[:2], width)


@kernel
def _strip(
    slopes: tuple[Floats, ...], coarse: tuple[Floats, ...], clutter: Floats, top: int, bottom: int, width: int
) -> Floats:
    cues = np.empty((CUES, (bottom - top) * width), np.float32)
    tensors, height = np.empty((48, width), np.float32), len(slopes[0])
    for y in range(top, bottom):
        start = (y - top) * width
        _lab_tensors(slopes, y, tensors)
        for scale in range(len(coarse)):
            _between_rows(coarse[scale], y, height, tensors[12 * (scale + 1) :], 0, width)
        _steer(tensors, cues, start)
        _between_rows(clutter, y, height, cues[32:], start, width)
    return cues


@kernel
def _lab_tensors(slopes: tuple[Floats, ...], y: int, tensors: Floats) -> None:
    """Fills 12 rows: of lightness and of chroma, at each of two scales. `slopes` go by scale, plane and axis."""
    tensors[:12] = 0
    for pair in range(6):
        scale, plane = pair // 3, pair % 3
        at, gain = 6 * scale + 3 * min(plane, 1), np.float32(1 + scale) * _LAB_GAINS[plane]
        along, down = slopes[2 * pair][y], slopes[2 * pair + 1][y]
        xx, xy, yy = tensors[at], tensors[at + 1], tensors[at + 2]
        for x in range(len(xx)):
            dx, dy = gain * along[x], gain * down[x]
            xx[x] += dx * dx
            xy[x] += dx * dy
            yy[x] += dy * dy


@kernel
def _between_rows(cells: Floats, y: int, height: int, out: Floats, start: int, width: int) -> None:
    """Row `y` of `cells` when they are stretched to `height`, into the columns of `out` from `start` on."""
    place = max((y + 0.5) * len(cells) / height - 0.5, 0)
    row, share = int(place), np.float32(place - int(place))
    for value in range(cells.shape[1]):
        upper, lower, line = cells[row, value], cells[min(row + 1, len(cells) - 1), value], out[value, start:]
        for x in range(width):
            line[x] = upper[x] + share * (lower[x] - upper[x])


@kernel
def _cell_histograms(lab: Image, dx: Floats, dy: Floats) -> Floats:
    """For each 2×2 cell, of L, a, b and texture. A pixel's texture is the direction and size of its gradient."""
    height, width, _ = lab.shape
    histograms = np.zeros((height // 2, width // 2, _BINS), np.float32)
    places, shares = np.empty(width, np.float32), np.empty((_DIRECTIONS, width), np.float32)
    quarter, zero = np.float32(0.25), np.float32(0)
    for y in range(height):
        for x in range(width):
            u, v = dx[y, x], dy[y, x]
            size = np.sqrt(u * u + v * v)
            places[x] = np.float32(_CONTRAST_BINS - 1) * size / (size + np.float32(5))
            # The doubled angle, shared between the two nearest of four directions. A flat pixel has none.
            cosine, sine = u * u - v * v, (u + u) * v
            scale = quarter / (abs(cosine) + abs(sine) + np.float32(1))
            shares[0, x], shares[1, x] = (max(cosine, zero) + quarter) * scale, (max(sine, zero) + quarter) * scale
            shares[2, x], shares[3, x] = (max(-cosine, zero) + quarter) * scale, (max(-sine, zero) + quarter) * scale
        bins = histograms[y // 2].reshape(-1)
        for x in range(width):
            cell = x // 2 * _BINS
            _vote(bins, cell, np.float32(lab[y, x, 0]) * np.float32((_LIGHT_BINS - 1) / 255), _LIGHT_BINS, quarter)
            _vote(bins, cell + _STARTS[1], _CHROMA_PLACES[lab[y, x, 1]], _CHROMA_BINS, quarter)
            _vote(bins, cell + _STARTS[2], _CHROMA_PLACES[lab[y, x, 2]], _CHROMA_BINS, quarter)
            place = places[x]
            for direction in range(_DIRECTIONS):
                _vote(bins, cell + _STARTS[3] + direction * _CONTRAST_BINS, place, _CONTRAST_BINS, shares[direction, x])
    return histograms


@kernel(inline="always")
def _vote(bins: Floats, start: int, place: np.float32, count: int, weight: np.float32) -> None:
    lower = min(int(place), count - 2)
    share = place - np.float32(lower)
    bins[np.uint64(start + lower)] += weight * (np.float32(1) - share)
    bins[np.uint64(start + lower + 1)] += weight * share


@kernel(fastmath={"reassoc", "contract"})
def _histogram_tensors(roots: Floats) -> Floats:
    """The Hellinger distance between the histograms on opposite sides of each cell, given their square roots."""
    height, width, _ = roots.shape
    tensors = np.empty((height, 12, width), np.float32)
    dx, dy = np.empty(_BINS, np.float32), np.empty(_BINS, np.float32)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            for i in range(_BINS):
                dx[i], dy[i] = roots[y, right, i] - roots[y, left, i], roots[below, x, i] - roots[above, x, i]
            for group, (start, end) in enumerate(_GROUPS):
                xx = xy = yy = np.float32(0)
                for i in range(np.uint64(start), np.uint64(end)):
                    xx, xy, yy = xx + dx[i] * dx[i], xy + dx[i] * dy[i], yy + dy[i] * dy[i]
                tensors[y, 3 * group, x], tensors[y, 3 * group + 1, x], tensors[y, 3 * group + 2, x] = xx, xy, yy
    return tensors


@kernel
def _steer(tensors: Floats, cues: Floats, start: int) -> None:
    """The size of each of 16 gradients across the direction of their sum, and along it, from column `start` on."""
    width, half, zero = tensors.shape[1], np.float32(0.5), np.float32(0)
    cosines, sines = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for i in range(16):
        xx, xy, yy = tensors[3 * i], tensors[3 * i + 1], tensors[3 * i + 2]
        for x in range(width):
            cosines[x] += half * (xx[x] - yy[x])
            sines[x] += xy[x]
    for x in range(width):
        length = np.sqrt(cosines[x] * cosines[x] + sines[x] * sines[x]) + np.float32(1e-12)
        cosines[x], sines[x] = cosines[x] / length, sines[x] / length
    for i in range(16):
        xx, xy, yy = tensors[3 * i], tensors[3 * i + 1], tensors[3 * i + 2]
        across, along = cues[i, start:], cues[16 + i, start:]
        for x in range(width):
            total, swing = half * (xx[x] + yy[x]), cosines[x] * half * (xx[x] - yy[x]) + sines[x] * xy[x]
            across[x], along[x] = np.sqrt(max(total + swing, zero)), np.sqrt(max(total - swing, zero))
