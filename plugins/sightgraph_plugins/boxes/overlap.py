"""Intersection over union, and the suppression of overlapping boxes."""

import heapq
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sightgraph import Boxes, kernel, node


def iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float32]:
    """The N×M intersections over union of N×4 and M×4 corners. An empty box overlaps nothing."""
    rows = np.array(first, np.float32, order="C").reshape(-1, 4)
    sides = np.array(np.reshape(second, (-1, 4)).T, np.float32, order="C")
    overlaps = np.empty((len(rows), sides.shape[1]), np.float32)
    _all_overlaps(rows, sides, overlaps)
    return overlaps


@node
def suppress(
    boxes: Boxes,
    *,
    overlap: Annotated[float, Field(ge=0, le=1)] = 0.5,
    penalty: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0,
    limit: Annotated[int, Field(ge=0)] | None = None,
    over: Literal["union", "weaker"] = "union",
) -> Boxes:
    """Greedy non-maximum suppression: take the best box, drop or demote those like it, and repeat.

    Boxes with different labels do not affect each other. Of equal scores, the earlier box goes first.

    Parameters
    ----------
    overlap
        A box is dropped if its IoU with one already taken is above this.
    penalty
        A box's score falls by this times the square of its highest IoU with one already taken. This puts
        varied boxes first and keeps near copies for later. The result holds the lowered scores.
    limit
        The most boxes to keep.
    over
        What an intersection is divided by. `weaker` takes the area of the box with the lower score in place of the
        union, and so also drops a small box inside a better one.
    """
    rows, scores = surviving_rows(boxes, overlap, penalty, limit, over)
    return replace(boxes[rows], scores=scores)


def surviving_rows(
    boxes: Boxes,
    overlap: float,
    penalty: float = 0.0,
    limit: int | None = None,
    over: Literal["union", "weaker"] = "union",
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The rows that `suppress` keeps, best first, and their scores."""
    if np.isnan(boxes.scores).any():
        raise ValueError("boxes cannot be ranked: a score is NaN")
    limit = len(boxes) if limit is None else min(limit, len(boxes))
    rows, scores = [np.empty(0, np.int64)], [np.empty(0)]
    for label in set(boxes.labels.tolist()):
        group = np.flatnonzero(boxes.labels == label)
        taken, lowered = _take_greedily(
            boxes.corners[group],
            boxes.scores[group].astype(float),
            np.float32(overlap),
            float(penalty),
            limit,
            over == "weaker",
        )
        rows.append(group[taken])
        scores.append(lowered)
    all_rows, all_scores = np.concatenate(rows), np.concatenate(scores)
    order = np.lexsort((all_rows, -all_scores))[:limit]
    return all_rows[order], all_scores[order].astype(np.float32)


@kernel
def _all_overlaps(rows: NDArray[np.float32], sides: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    for row in range(len(rows)):
        _overlaps(rows[row], sides, 0, False, out[row])


@kernel
def _overlaps(
    box: NDArray[np.float32], sides: NDArray[np.float32], start: int, own: bool, out: NDArray[np.float32]
) -> None:
    """Fills `out` with the IoU of `box` and each column of `sides` from `start` on.

    With `own`, the intersection is divided by the area of `box` alone.
    """
    x0, y0, x1, y1 = box[0], box[1], box[2], box[3]
    area, zero = (x1 - x0) * (y1 - y0), np.float32(0)
    for i in range(len(out)):
        j = np.uint64(start + i)
        left, top, right, bottom = sides[0, j], sides[1, j], sides[2, j], sides[3, j]
        shared = max(min(x1, right) - max(x0, left), zero) * max(min(y1, bottom) - max(y0, top), zero)
        whole = area if own else area + (right - left) * (bottom - top) - shared
        out[i] = shared / max(whole, np.float32(1e-30))


@kernel
def _take_greedily(
    corners: NDArray[np.float32],
    scores: NDArray[np.float64],
    overlap: np.float32,
    penalty: float,
    limit: int,
    own: bool,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Scores only fall, so a box need not meet those taken since its last turn until it leads again."""
    taken, lowered = np.empty(limit, np.int64), np.empty(limit, np.float64)
    sides, overlaps = np.empty((4, limit), np.float32), np.empty(limit, np.float32)
    bits = overlaps.view(np.int32)  # They order as the floats do, and their maximum vectorizes.
    queue = [(-scores[row], row, 0, np.float32(0)) for row in range(len(scores))]
    heapq.heapify(queue)
    count = 0
    while queue and count < limit:
        _, row, met, closest = heapq.heappop(queue)
        _overlaps(corners[row], sides, met, own, overlaps[: count - met])
        highest = np.int32(0)
        for i in range(count - met):
            highest = max(highest, bits[i])
        closest = max(closest, np.int32(highest).view(np.float32))
        if closest > overlap:
            continue
        score = scores[row] - penalty * closest * closest
        if queue and (-score, row) > (queue[0][0], queue[0][1]):
            heapq.heappush(queue, (-score, row, count, closest))
            continue
        taken[count], lowered[count] = row, score
        for side in range(4):
            sides[side, count] = corners[row, side]
        count += 1
    return taken[:count], lowered[:count]
