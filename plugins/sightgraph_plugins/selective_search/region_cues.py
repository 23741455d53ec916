"""What a tree tells about each of its regions: its shape, its outline, and how long it lasts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sightgraph import Map, kernel
from sightgraph_plugins.image import resample

from .tree import Tree

_SHAPE_CUES = 11


def region_cues(tree: Tree, edge_maps: Sequence[Map]) -> NDArray[np.float32]:
    """A row for each node, and a column for each cue."""
    cues = np.empty((len(tree), _SHAPE_CUES + 4 * len(edge_maps)), np.float32)
    sums = border_sums(tree, edge_maps)
    _fill_cues(sums, tree.children, tree.parents(), tree.positions(), tree.sizes, tree.corners, cues)
    return cues


def border_sums(tree: Tree, edge_maps: Sequence[Map]) -> NDArray[np.float64]:
    """Sums along each node's outline, the seam between its two parts, and all the borders inside it.

    In each of the three, a node's row holds the length and then the sum of each map. The image's rim is left out.
    """
    leaves = tree.leaves
    maps = tuple(resample(edges, tree.shape).ravel() for edges in edge_maps)
    by_pair, sums = np.zeros((len(leaves.pairs), 1 + len(maps))), np.zeros((3, len(tree), 1 + len(maps)))
    _sum_borders(maps, leaves.border_pixels, leaves.border_pairs, by_pair)
    _sum_upwards(by_pair, leaves.pairs, tree.meetings(), tree.parents(), sums)
    return sums


@kernel
def _sum_borders(
    maps: tuple[NDArray[np.float32], ...], pixels: NDArray[np.int32], rows: NDArray[np.int32], sums: NDArray[np.float64]
) -> None:
    for i in range(len(pixels)):
        sums[rows[i], 0] += 1
        for column in range(len(maps)):
            sums[rows[i], 1 + column] += maps[column][pixels[i]]


@kernel
def _sum_upwards(
    by_pair: NDArray[np.float64],
    pairs: NDArray[np.int32],
    meetings: NDArray[np.int64],
    parents: NDArray[np.int64],
    sums: NDArray[np.float64],
) -> None:
    """A parent's outline is those of its children, less twice the seam between them."""
    outlines, seams, interiors = sums[0], sums[1], sums[2]
    for column in range(by_pair.shape[1]):
        for pair in range(len(pairs)):
            outlines[pairs[pair, 0], column] += by_pair[pair, column]
            outlines[pairs[pair, 1], column] += by_pair[pair, column]
            seams[meetings[pair], column] += by_pair[pair, column]
        for node in range(len(parents)):
            outlines[node, column] -= 2 * seams[node, column]
            interiors[node, column] += seams[node, column]
            if parents[node] != node:
                outlines[parents[node], column] += outlines[node, column]
                interiors[parents[node], column] += interiors[node, column]


@kernel
def _fill_cues(
    sums: NDArray[np.float64],
    children: NDArray[np.int64],
    parents: NDArray[np.int64],
    positions: NDArray[np.int64],
    sizes: NDArray[np.int64],
    corners: NDArray[np.int32],
    cues: NDArray[np.float32],
) -> None:
    outlines, seams, interiors = sums[0], sums[1], sums[2]
    leaves, maps = len(children) + 1, sums.shape[2] - 1
    for node in range(len(sizes)):
        parent, size, perimeter = parents[node], sizes[node], outlines[node, 0]
        width, height = corners[node, 2] - corners[node, 0], corners[node, 3] - corners[node, 1]
        larger_part = size
        if node >= leaves:
            larger_part = max(sizes[children[node - leaves, 0]], sizes[children[node - leaves, 1]])
        cues[node, 0] = math.log(positions[node])
        cues[node, 1] = math.log(positions[node] / positions[parent])
        cues[node, 2] = math.log(sizes[parent] / size)
        cues[node, 3] = math.log(size / larger_part)
        cues[node, 4] = node < leaves
        cues[node, 5] = size / (width * height)
        cues[node, 6] = math.log(1 + perimeter / math.sqrt(size))
        cues[node, 7] = math.log(1 + perimeter / (width + height))
        cues[node, 8] = math.sqrt(interiors[node, 0] / size)
        cues[node, 9] = seams[node, 0] / (seams[node, 0] + perimeter + 1)
        cues[node, 10] = seams[parent, 0] / (perimeter + 1)
        for kind in range(4):  # The mean of each map on the outline, the seam, the parent's seam and the interior.
            border, row = (0, 1, 1, 2)[kind], parent if kind == 2 else node
            for column in range(maps):
                mean = sums[border, row, 1 + column] / (sums[border, row, 0] + 1)
                cues[node, _SHAPE_CUES + kind * maps + column] = mean
