"""Candidate segments by merging superpixels.

The cheapest border goes first. Between regions that cover the shares a and b of the photo, it costs

    (edge + ε) ^ edge_power · (1 − likeness + ε) · (ab / (a + b)) ^ size_power

where `edge` is the mean edge strength along it, and `likeness` the dot product of the regions' rooted tallies.
"""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import kernel, node
from sightgraph_plugins.segment import Edges, RegionGraph

from .pool import Pool
from .tallies import Appearance, tally

_FLOOR = 0.02
_MOST_REGIONS = 5000  # Time and memory grow with their square.


@node
def merge_regions(
    regions: RegionGraph,
    edges: Edges,
    color: Appearance,
    texture: Appearance,
    *,
    color_share: Annotated[float, Field(ge=0, le=1)] = 0.5,
    edge_power: Annotated[float, Field(ge=0, le=4)] = 0.7,
    size_power: Annotated[float, Field(ge=0, le=4)] = 0.5,
) -> Pool:
    """Every region that arises as neighbours are merged, the most alike first, until one is left.

    Parameters
    ----------
    regions
        Superpixels, at most 5,000.
    color_share
        How much of two regions' likeness comes from `color`. The rest comes from `texture`.
    edge_power, size_power
        Raise them to respect edges more, or to keep the regions more even in size.
    """
    count = len(regions)
    if count > _MOST_REGIONS:
        raise ValueError(f"{count} superpixels are over the limit of {_MOST_REGIONS}: shrink the photo first")
    parts = [(tally(regions.labels, color), color_share), (tally(regions.labels, texture), 1 - color_share)]
    tallies = np.hstack(
        [part[:, part.any(axis=0)] * np.float32(share / (abs(part).sum() or 1)) for part, share in parts]
    )
    members = np.eye(2 * count - 1, count, dtype=bool)
    _merge(
        regions.pairs.astype(np.int64),
        border_totals(regions, edges),
        regions.sizes / regions.labels.size,
        np.ascontiguousarray(tallies),
        edge_power,
        size_power,
        members,
    )
    return Pool.unjudged(regions.labels, members)


def border_totals(regions: RegionGraph, edges: Edges) -> NDArray[np.float64]:
    """For each touching pair, the length of its border and the sum of the edge strength beside it."""
    if edges.soft.shape != regions.labels.shape:
        raise ValueError("the edges and the regions must come from images of one size")
    beside = cv2.dilate(edges.soft, np.ones((3, 3), np.uint8)).ravel()[regions.border_pixels]
    totals = [np.bincount(regions.border_pairs, weights, len(regions.pairs)) for weights in (None, beside)]
    return np.column_stack(totals).astype(np.float64)


@kernel(fastmath=True)
def _merge(
    pairs: NDArray[np.int64],
    borders: NDArray[np.float64],
    sizes: NDArray[np.float64],
    tallies: NDArray[np.float32],
    edge_power: float,
    size_power: float,
    members: NDArray[np.bool_],
) -> None:
    """A merged region takes the row of its first part. Its members go to the next free row of `members`."""
    count, gone, unknown = len(sizes), 1e30, -1.0
    roots, segments, costs = np.empty_like(tallies), np.arange(count), np.full(len(pairs), unknown)
    for region in range(count):
        _root(tallies[region], roots[region])
    for made in range(count, 2 * count - 1):
        best = 0
        for row in range(len(pairs)):
            if costs[row] == unknown:
                a, b, likeness = pairs[row, 0], pairs[row, 1], np.float32(0)
                for i in range(roots.shape[1]):
                    likeness += roots[a, i] * roots[b, i]
                edge, size = borders[row, 1] / borders[row, 0], sizes[a] * sizes[b] / (sizes[a] + sizes[b])
                costs[row] = (edge + _FLOOR) ** edge_power * (1 - likeness + _FLOOR) * size**size_power
            if costs[row] < costs[best]:
                best = row
        kept, lost, costs[best] = pairs[best, 0], pairs[best, 1], gone
        for atom in range(count):
            members[made, atom] = members[segments[kept], atom] or members[segments[lost], atom]
        segments[kept], sizes[kept] = made, sizes[kept] + sizes[lost]
        for i in range(tallies.shape[1]):
            tallies[kept, i] += tallies[lost, i]
        _root(tallies[kept], roots[kept])

        border_with = np.full(count, -1)
        for row in range(len(pairs)):
            a = kept if pairs[row, 0] == lost else pairs[row, 0]
            b = kept if pairs[row, 1] == lost else pairs[row, 1]
            if (a == kept) != (b == kept) and costs[row] != gone:
                other = a + b - kept
                if border_with[other] < 0:
                    border_with[other], pairs[row, 0], pairs[row, 1], costs[row] = row, kept, other, unknown
                else:
                    borders[border_with[other], 0] += borders[row, 0]
                    borders[border_with[other], 1] += borders[row, 1]
                    costs[row] = gone


@kernel(fastmath=True)
def _root(values: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    total = np.float32(1e-30)
    for i in range(len(values)):
        total += abs(values[i])
    for i in range(len(values)):
        out[i] = np.copysign(np.sqrt(abs(values[i]) / total), values[i])
