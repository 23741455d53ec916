"""How well proposals cover the objects in their images."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, Table, node
from sightgraph_plugins.boxes import iou

from .pairing import paired_boxes


class Coverage(NamedTuple):
    """`summary` has a row for each cut (`first`, `boxes`, `mabo`, `recall`), and `abo` for each class."""

    summary: Table
    abo: Table


@node
def proposals(
    proposals: Many[Boxes | None],
    truth: Many[Boxes],
    *,
    first: Sequence[Annotated[int, Field(ge=1)]] = (100, 1000, 2000),
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5,
) -> Coverage:
    """Average best overlap (ABO) of each class, its mean over the classes (MABO), and recall.

    An object's best overlap is its highest IoU with a proposal in its image. Objects flagged `ignore` are
    left out. `boxes` is the mean number of proposals an image that were scored. A photo with no result has its
    objects missed.

    Parameters
    ----------
    first
        Score only this many of each image's proposals. The whole list is always scored too, as `all`.
    threshold
        Recall is the share of objects whose best overlap is above this.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """
    budgets = [*sorted(set(first)), None]
    pairing = paired_boxes("proposals", proposals, truth)
    best, labels, counts, missing = [], [], [], 0
    for found, objects in zip(pairing.found, truth.values(), strict=True):
        wanted = objects[~objects.ignore]
        if found is None:
            found, missing = Boxes(), missing + 1
        best.append(best_overlaps(found, wanted, budgets))
        labels.append(wanted.labels)
        counts.append([len(found.scores[:budget]) for budget in budgets])
    if not any(map(len, labels)):
        raise ValueError("the ground truth holds no objects to score")

    overlaps = np.concatenate(best)
    classes, members, sizes = np.unique(np.concatenate(labels), return_inverse=True, return_counts=True)
    abo = np.array([np.bincount(members, column) / sizes for column in overlaps.T])
    names = [str(budget or "all") for budget in budgets]
    summary = {
        "first": names,
        "boxes": np.mean(counts, axis=0),
        "mabo": abo.mean(axis=1),
        "recall": np.mean(overlaps > threshold, axis=0),
        "images": [len(truth)] * len(names),
        "missing": [missing] * len(names),
        "without_truth": [pairing.without_truth] * len(names),
    }
    by_class = {f"abo@{name}": column for name, column in zip(names, abo, strict=True)}
    return Coverage(Table(summary), Table({"label": classes, "objects": sizes, **by_class}))


def best_overlaps(found: Boxes, objects: Boxes, budgets: Sequence[int | None]) -> NDArray[np.float32]:
    """For each object (a row) and budget (a column), the highest IoU among that many first boxes."""
    overlaps = iou(objects.corners, found.corners)
    return np.stack([overlaps[:, :budget].max(axis=1, initial=0) for budget in budgets], axis=1)
