"""Proposals as masks."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, Labels, Many, Segments, node
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.image import resample

from .ranking import lottery
from .tree import Tree, pooled_corners

_FILL_BONUS = 0.2


@node
def masks(
    image: Image,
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
    columns: dict[int, _ColumnRuns] = {}
    found: dict[bytes, float] = {}
    for row, score in ranked:
        if len(found) >= limit:
            break
        index = int(np.searchsorted(starts, row, side="right")) - 1
        tree, region = forest[index], int(row - starts[index])
        if index not in columns:
            columns[index] = _ColumnRuns(tree.leaves.labels, image.shape)
        found.setdefault(columns[index].of(tree.cut(region) == region).tobytes(), float(score))
    runs = (np.frombuffer(mask, np.int32) for mask in found)
    return Segments.from_runs(runs, image.shape[:2], scores=list(found.values()))


class _ColumnRuns:
    """A label image's runs down its columns, from which any union of labels is encoded without its pixels."""

    def __init__(self, labels: Labels, shape: tuple[int, ...]) -> None:
        flat = resample(np.ascontiguousarray(labels.T), (shape[1], shape[0]), nearest=True).ravel()
        self._starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
        self._labels = flat[self._starts]
        self._size = flat.size

    def of(self, chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
        changes = self._starts[np.diff(chosen[self._labels], prepend=False)]
        return np.asarray(np.diff(changes, prepend=0, append=self._size), np.int32)
