"""Lowering a normalized cut by moving one node at a time to the segment where it does most good.

The cut of K segments is K − Σ inner/volume, where a segment's volume is the summed affinity of its nodes to all
nodes, and inner is the part of that within the segment. With each node's `links` to every segment kept up to date,
a move is judged exactly in O(K). No move raises the cut or empties a segment.
"""

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels, kernel

from .stencil import Stencil

# Smaller gains may be rounding error.
_LEAST_GAIN = 1e-8
# A pixel with this share of its affinity in its own segment is not worth trying elsewhere.
_SETTLED = 0.9
_VOLUME, _INNER, _SIZE = range(3)


def cut_value(affinities: Stencil, labels: Labels) -> float:
    """The sum over segments of the share of their affinity that leaves them."""
    between = affinities.between_groups(labels)
    volumes = between.sum(axis=1)
    return float(((volumes - between.diagonal()) / np.maximum(volumes, 1)).sum())


def descend_on_patches(affinities: NDArray[np.float32], starts: NDArray[np.intp], sweeps: int) -> NDArray[np.int32]:
    """The lowest cut reached from any row of `starts`, over the nodes of a dense matrix."""
    matrix, labels = affinities.astype(np.float64), starts.astype(np.int32)
    segments = np.arange(int(labels.max()) + 1)
    links = (labels[:, None] == segments[:, None]) @ matrix
    degrees, loops = matrix.sum(axis=1), matrix.diagonal().copy()
    scores = [_move_patches(matrix, degrees, loops, *start, sweeps) for start in zip(labels, links, strict=True)]
    return np.asarray(labels[np.argmax(scores)])


def descend_on_pixels(affinities: Stencil, labels: Labels, sweeps: int) -> Labels:
    """`labels` after at most `sweeps` passes over the pixels."""
    padded = np.full(affinities.length, -1, np.int32)
    affinities.pixels(padded)[:] = labels
    links = affinities.multiply((padded == np.arange(labels.max() + 1)[:, None]).astype(np.float32))
    _move_pixels(affinities.weights, affinities.shifts, links.sum(axis=0), padded, links, sweeps)
    return affinities.pixels(padded).copy()


@kernel
def _move_patches(
    matrix: NDArray[np.float64],
    degrees: NDArray[np.float64],
    loops: NDArray[np.float64],
    labels: NDArray[np.int32],
    links: NDArray[np.float64],
    sweeps: int,
) -> float:
    """Gives Σ inner/volume, which unlike the cut does not reward an empty segment."""
    totals = _totals(degrees, labels, links)
    for _ in range(sweeps):
        moved = False
        for patch in range(len(labels)):
            old = labels[patch]
            new = _move(patch, degrees[patch], loops[patch], labels, links, totals)
            if new != old:
                moved = True
                for other in range(len(labels)):
                    links[old, other] -= matrix[patch, other]
                    links[new, other] += matrix[patch, other]
        if not moved:
            break
    score = 0.0
    for segment in range(len(totals)):
        score += totals[segment, _INNER] / max(totals[segment, _VOLUME], 1)
    return score


@kernel
def _move_pixels(
    weights: NDArray[np.float32],
    shifts: NDArray[np.int64],
    degrees: NDArray[np.float32],
    labels: NDArray[np.int32],
    links: NDArray[np.float32],
    sweeps: int,
) -> None:
    totals = _totals(degrees, labels, links)
    for _ in range(sweeps):
        moved = False
        for place in range(len(labels)):
            old = labels[place]
            if old < 0 or links[old, place] - 1 > _SETTLED * (degrees[place] - 1):
                continue
            new = _move(place, degrees[place], 1.0, labels, links, totals)
            if new != old:
                moved = True
                links[old, place] -= 1
                links[new, place] += 1
                for s in range(len(shifts)):
                    after, before = np.uint64(place + shifts[s]), np.uint64(place - shifts[s])
                    links[old, after] -= weights[s, place]
                    links[new, after] += weights[s, place]
                    links[old, before] -= weights[s, before]
                    links[new, before] += weights[s, before]
        if not moved:
            break


@kernel
def _totals(
    degrees: NDArray[np.floating], labels: NDArray[np.int32], links: NDArray[np.floating]
) -> NDArray[np.float64]:
    totals = np.zeros((len(links), 3))
    for node, segment in enumerate(labels):
        if segment >= 0:
            totals[segment, _VOLUME] += degrees[node]
            totals[segment, _INNER] += links[segment, node]
            totals[segment, _SIZE] += 1
    return totals


@kernel
def _move(
    node: int,
    degree: float,
    loop: float,
    labels: NDArray[np.int32],
    links: NDArray[np.floating],
    totals: NDArray[np.float64],
) -> int:
    """Puts `node` in its best segment, which it gives. The caller updates `links`."""
    old: int = labels[node]
    if totals[old, _SIZE] == 1:
        return old
    left = totals[old, _INNER] - 2 * links[old, node] + loop
    best = totals[old, _INNER] / totals[old, _VOLUME] - left / (totals[old, _VOLUME] - degree) + _LEAST_GAIN
    new = old
    for segment in range(len(totals)):
        if segment != old and links[segment, node] > 0 and totals[segment, _SIZE] > 0:
            inner, volume = totals[segment, _INNER], totals[segment, _VOLUME]
            gain = (inner + 2 * links[segment, node] + loop) / (volume + degree) - inner / volume
            if gain > best:
                best, new = gain, segment
    if new != old:
        labels[node] = new
        totals[old, _INNER] = left
        totals[new, _INNER] += 2 * links[new, node] + loop
        totals[old, _VOLUME] -= degree
        totals[new, _VOLUME] += degree
        totals[old, _SIZE] -= 1
        totals[new, _SIZE] += 1
    return new
