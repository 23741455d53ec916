"""The contours on which many trees agree."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import Many, Map, kernel, node
from sightgraph_plugins.image import resample

from .tree import Tree, largest_shape


@node
def contours(trees: Many[Tree]) -> Map:
    """How long the border at each pixel lasts in the trees, on average: from 0 to 1.

    A border that is erased by the merge at position p, counted from the root, has strength 1/√p. Where the
    trees' images differ in size, the map has the size of the largest.
    """
    forest = list(trees.values())
    if not forest:
        raise ValueError("contours need at least one tree")
    sums = {tree.shape: np.zeros(tree.shape, np.float32) for tree in forest}
    for tree in forest:
        # A pixel can have a border to its right and another below it, so each counts a half.
        strengths = (0.5 / np.sqrt(tree.positions()[tree.meetings()])).astype(np.float32)
        _add_borders(sums[tree.shape].ravel(), tree.leaves.border_pixels, tree.leaves.border_pairs, strengths)
    total = np.sum([resample(part, largest_shape(forest)) for part in sums.values()], axis=0)
    return np.asarray(total / len(forest), np.float32)


@kernel
def _add_borders(
    sums: NDArray[np.float32], pixels: NDArray[np.int32], pairs: NDArray[np.int32], strengths: NDArray[np.float32]
) -> None:
    """`numpy.add.at` would hold the GIL."""
    for i in range(len(pixels)):
        sums[pixels[i]] += strengths[pairs[i]]
