"""Turning eigenvectors into segments, by Yu and Shi's rotation."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, node

from .contours import contour_affinities
from .cut_descent import descend_on_patches, descend_on_pixels
from .spectrum import CutSpectrum

_STARTS = 4


@node
def normalized_cuts(
    spectrum: CutSpectrum,
    *,
    segments: Annotated[int, Field(ge=1)],
    iterations: Annotated[int, Field(ge=1, le=1000)] = 8,
) -> Labels:
    """Segments that are alike within and have little affinity between them, numbered from 1 in reading order.

    Parameters
    ----------
    segments
        How many; at most the `count` of `segment.cut_spectrum`. Fewer come out if the rotation leaves one empty or
        the image has fewer pixels. A segment may be in several pieces.
    iterations
        The most rounds of each stage: rotating the eigenvectors, moving patches between segments, and moving pixels.
        A stage that has not settled by then hands on the partition that it has.

    Notes
    -----
    The paper starts the rotation from one random pixel and stops after it. Here it starts from four fixed patches,
    so the seed has no effect, and the moves then lower the cut itself and take borders off the patches' grid.

    References
    ----------
    Yu and Shi, "Multiclass Spectral Clustering", ICCV 2003.
    """
    if len(spectrum.vectors) < min(segments, spectrum.patches.size):
        raise ValueError(
            f"{segments} segments need as many eigenvectors, but the spectrum has {len(spectrum.vectors)}: "
            "raise `count` on segment.cut_spectrum"
        )
    starts = _rotate(spectrum.vectors[:segments].T, np.bincount(spectrum.patches.ravel()), iterations)
    labels = descend_on_patches(spectrum.affinities, starts, iterations)[spectrum.patches]
    pixels = contour_affinities(spectrum.energy, radius=spectrum.radius, sigma=spectrum.sigma)
    return _in_reading_order(descend_on_pixels(pixels, labels, iterations))


def _rotate(points: NDArray[np.float32], sizes: NDArray[np.intp], rounds: int) -> NDArray[np.intp]:
    """For each start, the axis nearest to every point once the axes have been turned to fit the points."""
    count, dimensions = points.shape
    rows = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)
    axes = [rows[(2 * np.arange(_STARTS) + 1) * count // (2 * _STARTS)]]
    overlaps = np.zeros((_STARTS, count))
    # A row is zero where its part of a disconnected image has no eigenvector among these, and is no direction.
    overlaps[:, ~rows.any(axis=1)] = np.inf
    for _ in range(1, dimensions):
        overlaps += np.abs(axes[-1] @ rows.T)
        axes.append(rows[overlaps.argmin(axis=1)])
    labels: NDArray[np.intp] = (rows @ np.stack(axes, axis=2)).argmax(axis=2)
    weighted = rows * sizes[:, None]
    for _ in range(rounds):
        left, _, right = np.linalg.svd((labels[:, None] == np.arange(dimensions)[:, None]) @ weighted)
        previous, labels = labels, (rows @ (left @ right).mT).argmax(axis=2)
        if np.array_equal(previous, labels):
            break
    return labels


def _in_reading_order(labels: Labels) -> Labels:
    runs = labels.ravel()[np.flatnonzero(np.diff(labels.ravel(), prepend=-1))]
    names, firsts = np.unique(runs, return_index=True)
    numbers = np.zeros(names[-1] + 1, np.int32)
    numbers[names[np.argsort(firsts)]] = np.arange(1, len(names) + 1)
    return numbers[labels]
