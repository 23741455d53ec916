"""Grouping pixels into a bounded number of small patches that no contour crosses."""

import math

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels, kernel

from .stencil import Stencil
from .union_find import find_root

_ALIKE = 0.8


def aggregates(affinities: Stencil, most: int) -> Labels:
    """At most `most` patches, numbered from 0. Each pixel is its own if there are no more than that.

    Contours cut square tiles into pieces. The largest pieces grow over the others, by the strongest links first.
    """
    height, width = affinities.height, affinities.width
    pixels = np.arange(height * width, dtype=np.uint32).reshape(height, width)
    if pixels.size <= most:
        return pixels.astype(np.int32)
    side = 1
    while math.ceil(height / side) * math.ceil(width / side) > most // 2:
        side += 1
    right, down = affinities.pixels(affinities.weights[:2])
    first = np.concatenate([pixels[:, :-1], pixels[:-1]], axis=None)
    second = np.concatenate([pixels[:, 1:], pixels[1:]], axis=None)
    strengths = np.concatenate([right[:, :-1], down[:-1]], axis=None)
    tiles = np.add.outer(np.arange(height) // side * width, np.arange(width) // side).ravel()
    inner = (strengths > _ALIKE) & (tiles[first] == tiles[second])

    parents, kept = pixels.flatten(), np.zeros(pixels.size, bool)
    _join_unless_kept(first, second, np.flatnonzero(inner), kept, parents)
    sizes = np.bincount(parents)
    roots = np.flatnonzero(sizes)
    kept[roots[np.argsort(-sizes[roots], kind="stable")[:most]]] = True
    outer = np.flatnonzero(~inner)
    _join_unless_kept(first, second, outer[np.argsort(-strengths[outer], kind="stable")], kept, parents)
    return (np.cumsum(kept, dtype=np.int32) - 1)[parents].reshape(height, width)


@kernel
def _join_unless_kept(
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    links: NDArray[np.intp],
    kept: NDArray[np.bool_],
    parents: NDArray[np.uint32],
) -> None:
    """Joins the ends of `links` in turn, such that `kept` roots stay roots. Leaves each pixel's root in `parents`."""
    for link in links:
        a, b = find_root(parents, first[link]), find_root(parents, second[link])
        if not kept[b]:
            parents[b] = a
        elif not kept[a]:
            parents[a] = b
    for pixel in range(len(parents)):
        parents[pixel] = find_root(parents, np.uint32(pixel))
