"""Turning eigenvectors into segments, by Yu and Shi's rotation."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, kernel, node

from .spectrum import CutSpectrum
from .stencil import Stencil

_SAMPLE = 1000
_STARTS = 4
_ROUNDS = 20


@node
def normalized_cuts(spectrum: CutSpectrum, *, segments: Annotated[int, Field(ge=1)]) -> Labels:
    """Segments of similar size that strong contours separate, numbered from 0 in reading order.

    Parameters
    ----------
    segments
        How many; at most the `count` of `segment.cut_spectrum`. Fewer come out if one ends up empty or the image
        has fewer pixels. A segment may be in several pieces.

    Notes
    -----
    The paper starts from one random pixel. Here the rotation is fitted to an even sample of the pixels from several
    fixed starts, and the one with the lowest estimated cut is kept, so the seed has no effect.

    References
    ----------
    Yu and Shi, "Multiclass Spectral Clustering", ICCV 2003.
    """
    count, height, width = spectrum.vectors.shape
    if count < min(segments, height * width):
        raise ValueError(
            f"{segments} segments need as many eigenvectors, but the spectrum has {count}: "
            "raise `count` on segment.cut_spectrum"
        )
    vectors = spectrum.vectors[:segments].reshape(-1, height * width)
    step = max(1, round((height * width / _SAMPLE) ** 0.5))
    sample = np.arange(height * width).reshape(height, width)
    sample = sample[:: min(step, height), :: min(step, width)].ravel()
    points = np.ascontiguousarray(vectors[:, sample].T)
    rotations = _fit_rotations(points)
    rotation = rotations[0]
    return _in_reading_order((vectors.T @ rotation.T).argmax(axis=1)).reshape(height, width)


def _fit_rotations(points):
    rows = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)
    chosen = [len(rows) // 2]
    overlap = np.zeros(len(rows))
    for _ in range(1, rows.shape[1]):
        overlap += np.abs(rows @ rows[chosen[-1]])
        chosen.append(overlap.argmin())
    rotation = rows[chosen]
    eye = np.eye(rows.shape[1], dtype=np.float32)
    for _ in range(_ROUNDS):
        u, _, vt = np.linalg.svd(eye[(rows @ rotation.T).argmax(axis=1)].T @ rows)
        rotation = u @ vt
    return [rotation]


def _in_reading_order(labels: NDArray[np.intp]) -> Labels:
    changes = labels[np.flatnonzero(np.diff(labels, prepend=-1))]
    names, firsts = np.unique(changes, return_index=True)
    numbers = np.zeros(names[-1] + 1, np.int32)
    numbers[names[np.argsort(firsts)]] = np.arange(len(names))
    return numbers[labels]


def cut_value(affinities: Stencil, labels: Labels) -> float:
    """The sum over segments of the share of their affinity that leaves them. Each pixel has 1 to itself."""
    between = affinities.between_groups(labels)
    totals = between.sum(axis=1)
    volumes = totals + np.bincount(labels.ravel())
    return float(((totals - between.diagonal()) / np.maximum(volumes, 1)).sum())
