"""The paper's ranking, which pools the trees by chance and by height."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, node
from sightgraph_plugins.boxes import distinct_rows

from .tree import Tree, largest_shape, pooled_corners, wide_enough


@node
def rank(
    trees: Many[Tree],
    random: np.random.Generator,
    *,
    min_side: Annotated[int, Field(ge=0)] = 20,
    limit: Annotated[int, Field(ge=0)] | None = None,
) -> Boxes:
    """The distinct boxes of all the trees' regions. Those high in a tree, or in many, tend to come first.

    A region's position is 1 at the root, 2 for the merge before it, and so on. Regions are sorted by rising
    v = position × a uniform draw from 0..1, and a box keeps its first place. Its score is 1/(1 + v). Where
    the trees' images differ in size, boxes are in the pixels of the largest.

    Parameters
    ----------
    min_side
        Boxes narrower or lower than this many pixels are dropped.
    limit
        The most boxes to keep.

    Notes
    -----
    Leaves draw once in each tree. The authors' program lets them draw once for each segmentation.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """
    forest = list(trees.values())
    if not forest:
        return Boxes()
    corners = pooled_corners(forest, largest_shape(forest))
    order, scores = lottery(forest, random)
    order = order[wide_enough(corners, min_side)[order]]
    first, _ = distinct_rows(corners[order])
    rows = order[np.sort(first)[:limit]]
    return Boxes(corners[rows], scores[rows])


def lottery(forest: Sequence[Tree], random: np.random.Generator) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The paper's order of all the trees' nodes, laid end to end, and each node's score."""
    positions = np.concatenate([tree.positions() for tree in forest])
    draws = positions * random.random(len(positions))
    return np.argsort(draws), 1 / (1 + draws)
