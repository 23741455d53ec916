"""A hierarchy of regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel
from sightgraph_plugins.boxes import scaled_corners
from sightgraph_plugins.segment import RegionGraph


@dataclass(frozen=True, eq=False)
class Tree:
    """N regions and their N − 1 merges. Nodes are numbered leaves first, then as they were made.

    Attributes
    ----------
    leaves : RegionGraph
    children : (N − 1)×2 int64
        Row `i` holds the two nodes that became node N + `i`.
    sizes : 2N − 1 int64
        Pixel counts.
    corners : (2N − 1)×4 int32
        Tight boxes: x0, y0, x1, y1, with exclusive ends.
    """

    leaves: RegionGraph
    children: NDArray[np.int64]
    sizes: NDArray[np.int64]
    corners: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def shape(self) -> tuple[int, ...]:
        """Height and width of the image."""
        return self.leaves.labels.shape

    def positions(self) -> NDArray[np.int64]:
        """1 for the root, 2 for the merge before it, and so on down to N for every leaf."""
        return np.minimum(np.arange(len(self), 0, -1), len(self.leaves))

    def fills(self) -> NDArray[np.float64]:
        """The share of its box that each node covers."""
        x0, y0, x1, y1 = self.corners.T
        return np.asarray(self.sizes / ((x1 - x0) * (y1 - y0)))

    def parents(self) -> NDArray[np.int64]:
        """The node that each was merged into. The root is its own parent."""
        parents = np.full(len(self), len(self) - 1)
        parents[self.children] = np.arange(len(self.leaves), len(self))[:, None]
        return parents

    def cut(self, last: int) -> NDArray[np.int64]:
        """For each leaf, the node that it belonged to just after node `last` was made."""
        parents = self.parents()
        owners = np.where(parents <= last, parents, np.arange(len(self)))
        for _ in range(len(self).bit_length()):  # Each round doubles the length of the jumps.
            owners = owners[owners]
        return owners[: len(self.leaves)]

    def meetings(self) -> NDArray[np.int64]:
        """For each touching pair of leaves, the merge that erased the border between them."""
        nodes = self.leaves.pairs.astype(np.int64)
        _climb_until_equal(nodes, self.parents())
        return nodes[:, 0]


def largest_shape(forest: Sequence[Tree]) -> tuple[int, ...]:
    return max(tree.shape for tree in forest)


def pooled_corners(forest: Sequence[Tree], shape: tuple[int, ...]) -> NDArray[np.int32]:
    """The boxes of all the trees' nodes, laid end to end, in an image of `shape`."""
    return np.concatenate(
        [
            tree.corners if tree.shape == shape[:2] else scaled_corners(tree.corners, tree.shape, shape)
            for tree in forest
        ]
    )


def wide_enough(corners: NDArray[np.int32], min_side: int) -> NDArray[np.bool_]:
    x0, y0, x1, y1 = corners.T
    return np.asarray(np.minimum(x1 - x0, y1 - y0) >= min_side)


@kernel
def _climb_until_equal(pairs: NDArray[np.int64], parents: NDArray[np.int64]) -> None:
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        while a != b:
            a, b = parents[min(a, b)], max(a, b)  # The older node cannot be an ancestor of the newer.
        pairs[i, 0] = pairs[i, 1] = a
