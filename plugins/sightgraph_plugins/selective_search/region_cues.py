"""What a tree tells about each of its regions: its shape, its outline, and how long it lasts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sightgraph import Map
from sightgraph_plugins.image import resample

from .tree import Tree


def region_cues(tree: Tree, edge_maps: Sequence[Map]) -> NDArray[np.float32]:
    """A row for each cue, and a column for each node."""
    leaves, parents = tree.leaves, tree.parents()
    outlines, seams, interiors = border_sums(tree, edge_maps)
    perimeters, sizes, positions = outlines[0], tree.sizes, tree.positions()
    x0, y0, x1, y1 = tree.corners.T
    larger_part = np.concatenate([leaves.sizes, sizes[tree.children].max(axis=1)])
    cues = [
        np.log(positions),
        np.log(positions / positions[parents]),
        np.log(sizes[parents] / sizes),
        np.log(sizes / larger_part),
        np.arange(len(tree)) < len(leaves),
        tree.fills(),
        np.log1p(perimeters / np.sqrt(sizes)),
        np.log1p(perimeters / (x1 - x0 + y1 - y0)),
        np.sqrt(interiors[0] / sizes),
        seams[0] / (seams[0] + perimeters + 1),
        seams[0][parents] / (perimeters + 1),
    ]
    for sums in (outlines, seams, seams[:, parents], interiors):
        cues.extend(sums[1:] / (sums[0] + 1))
    return np.array(cues, np.float32)


def border_sums(tree: Tree, edge_maps: Sequence[Map]) -> tuple[NDArray[np.float64], ...]:
    """Sums along each node's outline, the seam between its two parts, and all the borders inside it.

    Row 0 of each is the length, and the others are the sums of the maps. The image's own rim is left out.
    """
    leaves, meetings = tree.leaves, tree.meetings()
    rows, pixels = leaves.border_pairs.astype(np.intp), leaves.border_pixels.astype(np.intp)
    along = [None, *(resample(edges, tree.shape).ravel()[pixels] for edges in edge_maps)]
    by_pair = [np.bincount(rows, values, len(meetings)) for values in along]
    seams = np.array([np.bincount(meetings, sums, len(tree)) for sums in by_pair], float)
    around = np.array([np.bincount(leaves.pairs.ravel(), sums.repeat(2), len(tree)) for sums in by_pair], float)
    all_around, interiors = np.split(tree.totals(np.vstack([around, seams]).T).T, 2)
    return all_around - 2 * interiors, seams, interiors
