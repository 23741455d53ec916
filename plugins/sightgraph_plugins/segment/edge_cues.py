"""Brightness, colour and texture gradients at several scales: what the local edge detector judges by.

Each gradient is held as a structure tensor (xx, xy, yy), which gives its size in any direction.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, kernel
from sightgraph_plugins.image import blur, convert, derivatives, resample

Floats = NDArray[np.float32]

COARSEST_CELL = 8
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
    height, width = image.shape[:2]
    # Whole cells keep the scales aligned.
    below, beside = -height % COARSEST_CELL, -width % COARSEST_CELL
    lab = np.pad(convert(image, space="lab"), ((0, below), (0, beside), (0, 0)), "edge")
    levels = lab.astype(np.float32)
    fine, wide = derivatives(levels, 0.8), derivatives(levels, 1.6)
    tensors = [_lab_tensors(*fine, *wide)]
    histograms = _cell_histograms(lab, *fine)
    for cell in _CELLS:
        histograms = resample(histograms, (lab.shape[0] // cell, lab.shape[1] // cell))
        tensors.append(resample(_histogram_tensors(np.sqrt(blur(histograms, 1) + np.float32(0.005))), lab.shape))
    contrast = np.sqrt(tensors[0][..., 0] + tensors[0][..., 2])
    contrast = resample(contrast, (lab.shape[0] // 4, lab.shape[1] // 4))
    clutter = resample(np.dstack([blur(contrast, 1), blur(contrast, 3)]), lab.shape)
    return _steered(tuple(tensors), clutter, height, width)


@kernel
def _lab_tensors(fine_x: Floats, fine_y: Floats, wide_x: Floats, wide_y: Floats) -> Floats:
    """Of lightness and of chroma, at each of two scales."""
    height, width, _ = fine_x.shape
    tensors = np.zeros((height, width, 12), np.float32)
    for y in range(height):
        for x in range(width):
            for plane in range(3):
                at, gain = 3 * min(plane, 1), _LAB_GAINS[plane]
                _add_outer(tensors[y, x], at, gain * fine_x[y, x, plane], gain * fine_y[y, x, plane])
                _add_outer(
                    tensors[y, x], at + 6, (gain + gain) * wide_x[y, x, plane], (gain + gain) * wide_y[y, x, plane]
                )
    return tensors


@kernel(inline="always")
def _add_outer(tensors: Floats, at: int, dx: np.float32, dy: np.float32) -> None:
    tensors[at] += dx * dx
    tensors[at + 1] += dx * dy
    tensors[at + 2] += dy * dy


@kernel
def _cell_histograms(lab: Image, dx: Floats, dy: Floats) -> Floats:
    """For each 2×2 cell, of L, a, b and texture. A pixel's texture is the direction and size of its gradient."""
    height, width, _ = lab.shape
    histograms = np.zeros((height // 2, width // 2, _BINS), np.float32)
    for y in range(height):
        for x in range(width):
            bins = histograms[y // 2, x // 2]
            _vote(bins, 0, lab[y, x, 0] / 255 * (_LIGHT_BINS - 1), _LIGHT_BINS, 0.25)
            _vote(bins, _STARTS[1], _CHROMA_PLACES[lab[y, x, 1]], _CHROMA_BINS, 0.25)
            _vote(bins, _STARTS[2], _CHROMA_PLACES[lab[y, x, 2]], _CHROMA_BINS, 0.25)
            u, v = dx[y, x, 0], dy[y, x, 0]
            size = math.sqrt(u * u + v * v)
            place = (_CONTRAST_BINS - 1) * size / (size + 5)
            # The doubled angle, shared between the two nearest of four directions. A flat pixel has none.
            cosine, sine = u * u - v * v, (u + u) * v
            scale = 0.25 / (abs(cosine) + abs(sine) + 1)
            for direction, share in enumerate((cosine, sine, -cosine, -sine)):
                start = _STARTS[3] + direction * _CONTRAST_BINS
                _vote(bins, start, place, _CONTRAST_BINS, (max(share, 0) + 0.25) * scale)
    return histograms


@kernel(inline="always")
def _vote(bins: Floats, start: int, place: float, count: int, weight: float) -> None:
    lower = min(int(place), count - 2)
    bins[start + lower] += weight * (lower + 1 - place)
    bins[start + lower + 1] += weight * (place - lower)


@kernel(fastmath={"reassoc", "contract"})
def _histogram_tensors(roots: Floats) -> Floats:
    """The Hellinger distance between the histograms on opposite sides of each cell, given their square roots."""
    height, width, _ = roots.shape
    tensors = np.empty((height, width, 12), np.float32)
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
                tensors[y, x, 3 * group], tensors[y, x, 3 * group + 1], tensors[y, x, 3 * group + 2] = xx, xy, yy
    return tensors


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def _steered(tensors: tuple[Floats, ...], clutter: Floats, height: int, width: int) -> Floats:
    cues = np.empty((height, width, 34), np.float32)
    total, even, odd = np.empty(16, np.float32), np.empty(16, np.float32), np.empty(16, np.float32)
    half, zero = np.float32(0.5), np.float32(0)
    for y in range(height):
        for x in range(width):
            cosine = sine = zero
            for scale in range(4):
                held = tensors[scale]
                for group in range(4):
                    xx, xy, yy = held[y, x, 3 * group], held[y, x, 3 * group + 1], held[y, x, 3 * group + 2]
                    i = 4 * scale + group
                    total[i], even[i], odd[i] = half * (xx + yy), half * (xx - yy), xy
                    cosine, sine = cosine + even[i], sine + xy
            length = np.sqrt(cosine * cosine + sine * sine) + np.float32(1e-12)
            cosine, sine = cosine / length, sine / length
            for i in range(16):
                swing = cosine * even[i] + sine * odd[i]
                cues[y, x, i] = np.sqrt(max(total[i] + swing, zero))
                cues[y, x, 16 + i] = np.sqrt(max(total[i] - swing, zero))
            cues[y, x, 32], cues[y, x, 33] = clutter[y, x, 0], clutter[y, x, 1]
    return cues
