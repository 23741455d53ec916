"""Whether each detection is a hit, by the rules of PASCAL VOC and of COCO."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

MISS, HIT, IGNORED = 0, 1, 2
PLAIN, DIFFICULT, CROWD = 0, 1, 2

COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10)
COCO_MOST = 100  # Detections of one class in one image.


class Rows(NamedTuple):
    """Boxes of many images: x, y, width, height and score, and the number of each one's image and class."""

    numbers: NDArray[np.float64]
    images: NDArray[np.intp]
    classes: NDArray[np.intp]


def verdicts(found: Rows, objects: Rows, kinds: NDArray[np.int8], threshold: float) -> NDArray[np.int8]:
    """A row for each detection: its verdict by VOC's rule at `threshold`, then by COCO's at each of its thresholds.

    `kinds` says whether each object is plain, difficult or a crowd. Of equal scores, the earlier row goes first.
    """
    count = 1 + max(found.images.max(initial=0), objects.images.max(initial=0))
    groups, true_groups = (rows.classes * count + rows.images for rows in (found, objects))
    order, true_order = np.lexsort((-found.numbers[:, 4], groups)), np.lexsort((kinds != PLAIN, true_groups))
    groups, true_groups = groups[order], true_groups[true_order]
    judged = np.empty((len(order), 1 + len(COCO_THRESHOLDS)), np.int8)
    judged[order] = _judged(
        found.numbers[order],
        np.arange(len(groups)) - np.searchsorted(groups, groups),
        np.searchsorted(true_groups, groups),
        np.searchsorted(true_groups, groups, "right"),
        objects.numbers[true_order],
        kinds[true_order],
        true_order,
        float(threshold),
    )
    return judged


@kernel
def _judged(
    found: NDArray[np.float64],
    ranks: NDArray[np.intp],
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    objects: NDArray[np.float64],
    kinds: NDArray[np.int8],
    places: NDArray[np.intp],
    threshold: float,
) -> NDArray[np.int8]:
    """Each detection meets the objects from its start to its end, of which the plain ones come first."""
    judged = np.empty((len(found), 1 + len(COCO_THRESHOLDS)), np.int8)
    taken = np.zeros((1 + len(COCO_THRESHOLDS), len(objects)), np.bool_)
    overlaps = np.empty(len(objects))
    for row in range(len(found)):
        start, end = starts[row], ends[row]
        for j in range(start, end):
            overlaps[j] = _overlap(found[row], objects[j], kinds[j] == CROWD)
        judged[row, 0] = _voc_verdict(overlaps, kinds, places, taken[0], start, end, threshold)
        for level in range(1, len(taken)):
            judged[row, level] = IGNORED
            if ranks[row] < COCO_MOST:
                least = COCO_THRESHOLDS[level - 1]
                judged[row, level] = _coco_verdict(overlaps, kinds, taken[level], start, end, least)
    return judged


@kernel
def _overlap(box: NDArray[np.float64], true: NDArray[np.float64], crowd: bool) -> float:
    """IoU, or the share of `box` inside a crowd. Any other order of these sums moves overlaps across thresholds."""
    width = min(box[0] + box[2], true[0] + true[2]) - max(box[0], true[0])
    height = min(box[1] + box[3], true[1] + true[3]) - max(box[1], true[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared, area = width * height, box[2] * box[3]
    return float(shared / (area if crowd else area + true[2] * true[3] - shared))


@kernel
def _voc_verdict(
    overlaps: NDArray[np.float64],
    kinds: NDArray[np.int8],
    places: NDArray[np.intp],
    taken: NDArray[np.bool_],
    start: int,
    end: int,
    least: float,
) -> int:
    """It goes to the object that it overlaps most, taken or not; of equal ones, to the first in the file."""
    best, otherwise = -1, MISS
    for j in range(start, end):
        if overlaps[j] < least:
            continue
        if kinds[j] == CROWD:
            otherwise = IGNORED
        elif best < 0 or overlaps[j] > overlaps[best] or (overlaps[j] == overlaps[best] and places[j] < places[best]):
            best = j
    if best < 0 or taken[best]:
        return otherwise
    taken[best] = kinds[best] == PLAIN
    return HIT if taken[best] else IGNORED


@kernel
def _coco_verdict(
    overlaps: NDArray[np.float64], kinds: NDArray[np.int8], taken: NDArray[np.bool_], start: int, end: int, least: float
) -> int:
    """It goes to the free object that it overlaps most, or of equal ones the last; to a plain one if it can."""
    best = -1
    for j in range(start, end):
        if best >= 0 and kinds[best] == PLAIN and kinds[j] != PLAIN:
            break
        if overlaps[j] >= least and not taken[j]:
            best, least = j, overlaps[j]
    if best < 0:
        return MISS
    taken[best] = kinds[best] != CROWD
    return HIT if kinds[best] == PLAIN else IGNORED
