"""Oriented edge energy, and the affinities of pixels that no contour separates."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, kernel, node
from sightgraph_plugins.image import convert

from .stencil import Stencil

_ORIENTATIONS = np.radians([22.5, 67.5, 112.5, 157.5])
_FILTER_RADIUS = 10
_VARIANCE_ACROSS, _VARIANCE_ALONG = 3, 18
# Responses below this many grey levels are rounding noise.
_NOISE = 1e-2
_LEAST_AFFINITY = 1e-6
# From a pixel to its neighbours that come later in reading order, as (dy, dx).
_STEPS = ((0, 1), (1, -1), (1, 0), (1, 1))
_SHARE_OF_PAIRS = 0.3


@dataclass(frozen=True, eq=False)
class ContourEnergy:
    """Where an image has contours, in each of C channels.

    Attributes
    ----------
    magnitude : C×H×W float32
        The response of all the oriented filters together, in grey levels.
    phase : C×H×W bool
        Whether the strongest orientation's even response is positive. A contour runs where this changes.
    """

    magnitude: NDArray[np.float32]
    phase: NDArray[np.bool_]


@node
def contour_energy(image: Image, *, color: bool = False) -> ContourEnergy:
    """The strength and phase of contours, from even and odd filters at four orientations.

    Parameters
    ----------
    color
        Filter each channel of CIELAB instead of the grey image, which finds borders of equal brightness too.

    References
    ----------
    Leung and Malik, "Contour Continuity in Region Based Image Segmentation", ECCV 1998.
    """
    if color:
        # In 8 bits, lightness is stretched from 100 to 255 and chroma is not.
        planes = convert(image, space="lab").transpose(2, 0, 1) * np.array([1, 2.55, 2.55])[:, None, None]
    else:
        planes = convert(image, space="intensity")[None, :, :, 0]
    magnitudes, phases = zip(*(_oriented_energy(plane.astype(np.float32)) for plane in planes), strict=True)
    return ContourEnergy(np.stack(magnitudes), np.stack(phases))


def _oriented_energy(plane: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    plane = plane - plane.mean()
    total, strongest = np.zeros_like(plane), np.zeros_like(plane)
    phase = np.zeros(plane.shape, bool)
    for pair in _filter_pairs():
        even, odd = (cv2.filter2D(plane, -1, taps, borderType=cv2.BORDER_REFLECT) for taps in pair)
        energy = even * even + odd * odd
        phase ^= (energy > strongest) & (phase ^ (even > _NOISE))
        np.maximum(strongest, energy, out=strongest)
        total += energy
    return np.sqrt(total), phase


@cache
def _filter_pairs() -> NDArray[np.float32]:
    y, x = np.mgrid[-_FILTER_RADIUS : _FILTER_RADIUS + 1, -_FILTER_RADIUS : _FILTER_RADIUS + 1]
    angles = _ORIENTATIONS[:, None, None]
    along, across = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)

    def gaussian(shift: float) -> NDArray[np.float64]:
        bell = np.exp(-((across - shift) ** 2) / (2 * _VARIANCE_ACROSS) - along**2 / (2 * _VARIANCE_ALONG))
        return np.asarray(bell / bell.sum(axis=(1, 2), keepdims=True))

    pairs = np.stack([2 * gaussian(0) - gaussian(3) - gaussian(-3), gaussian(1.5) - gaussian(-1.5)], axis=1)
    return np.asarray(pairs / np.abs(pairs).sum(axis=(2, 3), keepdims=True), np.float32)


def contour_affinities(energy: ContourEnergy, *, radius: int = 10, sigma: float = 0.1) -> Stencil:
    """exp(−e²/2σ²) for pairs of nearby pixels, where e is the strongest contour on the line between them."""
    height, width = energy.phase.shape[1:]
    offsets, lines = _sampled_lines(radius)
    stencil = Stencil.unconnected(height, width, offsets)
    # The affinity falls as e rises, so that of a line is the least of its steps'. Steps out of the image
    # stay zero, which disconnects every pair that is not wholly inside.
    steps = np.zeros((len(_STEPS), stencil.length), np.float32)
    spread = np.float32(max(sigma * float(energy.magnitude.max()), _NOISE))
    for plane, (dy, dx) in zip(stencil.pixels(steps), _STEPS, strict=True):
        here = np.s_[..., : height - dy, max(0, -dx) : width - max(0, dx)]
        there = np.s_[..., dy:, max(0, dx) : width - max(0, -dx)]
        crossed = energy.phase[here] != energy.phase[there]
        contour = ((energy.magnitude[here] + energy.magnitude[there]) * crossed).max(axis=0) / 2
        affinity = np.exp(-0.5 * (contour / spread) ** 2)
        plane[here] = affinity * (affinity >= _LEAST_AFFINITY)
    starts = lines @ np.array([stencil.length, stencil.stride, 1])
    _weakest_steps(steps.ravel(), starts, stencil.margin, stencil.weights)
    return stencil


@cache
def _sampled_lines(radius: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Evenly spread offsets (dy, dx), and the steps to each as (index in `_STEPS`, y, x), padded by repeats."""
    forward = [(dy, dx) for dy in range(radius + 1) for dx in range(-radius, radius + 1) if (dy, dx) > (0, 0)]
    # Roberts' low-discrepancy pattern leaves no direction or distance out, as a random sample might.
    sampled = [(dy, dx) for dy, dx in forward if (0.7548776662 * dx + 0.5698402910 * dy) % 1 < _SHARE_OF_PAIRS]
    offsets = list(dict.fromkeys([(0, 1), (1, 0), *sampled]))
    lines = []
    for dy, dx in offsets:
        count = max(dy, abs(dx))
        points = [(round(dy * i / count), round(dx * i / count)) for i in range(count + 1)]
        ends = [sorted(points[i : i + 2]) for i in range(count)]
        line = [(_STEPS.index((y1 - y0, x1 - x0)), y0, x0) for (y0, x0), (y1, x1) in ends]
        lines.append(line + line[-1:] * (radius - count))
    return np.array(offsets), np.array(lines)


@kernel(fastmath=True)
def _weakest_steps(
    steps: NDArray[np.float32], starts: NDArray[np.int64], margin: int, weights: NDArray[np.float32]
) -> None:
    for line in range(len(starts)):
        weakest = weights[line, margin:-margin]
        for i in range(len(weakest)):
            weakest[i] = 1
        for start in starts[line]:
            step = steps[margin + start :]
            for i in range(len(weakest)):
                weakest[i] = min(weakest[i], step[i])
