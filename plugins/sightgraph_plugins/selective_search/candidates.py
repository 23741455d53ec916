"""The distinct boxes of many trees, each with the cues from which a ranker judges it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, Map, kernel, node
from sightgraph_plugins.boxes import distinct_rows
from sightgraph_plugins.image import convert, gradient_magnitude, resample

from .region_cues import region_cues
from .tree import Tree, pooled_corners, wide_enough


@dataclass(frozen=True, eq=False)
class Candidates:
    """Boxes in an image of `height` × `width` pixels, with a row of `cues` for each."""

    corners: NDArray[np.int32]
    cues: NDArray[np.float32]
    height: int
    width: int


@node
def describe(
    image: Image, trees: Many[Tree], contours: Map, *, min_side: Annotated[int, Field(ge=0)] = 6
) -> Candidates:
    """The distinct boxes of all the trees' regions, each with the cues that `selective_search.score` reads.

    The cues are how many trees found the box and how high; the shape, outline strength and lifetime of its
    regions; and its place in the image.

    Parameters
    ----------
    image
        The RGB photo. The boxes are in its pixels.
    contours
        The trees' `selective_search.contours`.
    min_side
        Boxes narrower or lower than this many pixels are dropped.

    References
    ----------
    Arbeláez, Pont-Tuset, Barron, Marques and Malik, "Multiscale Combinatorial Grouping", CVPR 2014.
    """
    forest = list(trees.values())
    if not forest:
        raise ValueError("candidates need at least one tree")
    gradient = gradient_magnitude(convert(image, space="lab"))
    # Square roots even out the long tails of both maps.
    edge_maps = [np.sqrt(resample(contours, image.shape)), np.sqrt(gradient)]

    corners = pooled_corners(forest, image.shape)
    kept = np.flatnonzero(wide_enough(corners, min_side))
    first, copies = distinct_rows(corners[kept])
    corners = corners[kept[first]]

    # Regions with the same box pool their cues, and those high in a tree count for more.
    weights = np.concatenate([tree.positions() for tree in forest])[kept] ** -0.5
    by_region = np.concatenate([region_cues(tree, edge_maps) for tree in forest])
    support = np.bincount(copies, weights)
    pooled = np.zeros((len(corners), by_region.shape[1]), np.float32)
    _add_rows(by_region, kept, weights / support[copies], copies, pooled)
    votes = np.log(np.array([np.bincount(copies), support]) / len(forest))

    cues = np.hstack([votes.T, pooled, _placement_cues(corners, image.shape).T], dtype=np.float32)
    return Candidates(corners, cues, *image.shape[:2])


@kernel
def _add_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.intp],
    weights: NDArray[np.float64],
    targets: NDArray[np.intp],
    sums: NDArray[np.float32],
) -> None:
    for i in range(len(rows)):
        for column in range(table.shape[1]):
            sums[targets[i], column] += weights[i] * table[rows[i], column]


def _placement_cues(corners: NDArray[np.int32], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """A column for each box: its place, size and proportions, and which rims of the image it touches."""
    height, width = shape[:2]
    x0, y0, x1, y1 = sides = corners.T / np.array([[width], [height]] * 2)
    across, down = x1 - x0, y1 - y0
    rims = np.abs(sides - np.array([[0], [0], [1], [1]])) < 0.01
    aspect = np.log(across * width / (down * height))
    return np.array([*sides, *rims, across, down, np.log(across), np.log(down), aspect])
