"""Proposals as masks."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Boxes, Channels, Image, Many, Segments, node
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.segment import ColumnRuns

from .ranking import lottery
from .tree import Tree, pooled_corners

_FILL_BONUS = 0.2


@node
def masks(
    image: Image | Channels,
    trees: Many[Tree],
    random: np.random.Generator,
    boxes: Boxes | None = None,
    *,
    limit: Annotated[int, Field(ge=0)] = 100,
) -> Segments:
    """The distinct masks of the trees' regions, best first.

    Parameters
    ----------
    image
        The photo at the size that the masks should have.
    boxes
        Ranked boxes in the pixels of `image`. Each gives its score to the region whose box is most like it,
        solid regions before hollow ones. Left out, regions are ranked as by `selective_search.rank`.
    limit
        The most masks to keep.
    """
    forest = list(trees.values())
    if not forest:
        return Segments()
    ranked: Iterable[tuple[np.intp, np.floating]]
    if boxes is None:
        order, scores = lottery(forest, random)
        ranked = zip(order, scores[order], strict=True)
    else:
        corners = pooled_corners(forest, image.shape)
        # The blurred rim of an object is often a region of its own, with nearly the object's box.
        fills = np.concatenate([tree.fills() for tree in forest])
        nearest = (np.argmax(iou(box, corners) + _FILL_BONUS * fills) for box in boxes.corners)
        ranked = zip(nearest, boxes.scores, strict=True)

    starts = np.cumsum([0, *map(len, forest)])
    columns: dict[int, ColumnRuns] = {}
    found: dict[bytes, float] = {}
    for row, score in ranked:
        if len(found) >= limit:
            break
        index = int(np.searchsorted(starts, row, side="right")) - 1
        tree, region = forest[index], int(row - starts[index])
        if index not in columns:
            columns[index] = ColumnRuns(tree.leaves.labels, image.shape)
        found.setdefault(columns[index].of(tree.cut(region) == region).tobytes(), float(score))
    runs = (np.frombuffer(mask, np.int32) for mask in found)
    return Segments.from_runs(runs, image.shape[:2], scores=list(found.values()))
