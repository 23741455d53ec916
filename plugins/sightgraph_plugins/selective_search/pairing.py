"""Boxes around two promising boxes, for objects whose parts no tree joined."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Boxes, node
from sightgraph_plugins.boxes import distinct_rows, iou, suppress


@node
def add_pairs(
    boxes: Boxes,
    *,
    parts: Annotated[int, Field(ge=0, le=5000)] = 200,
    overlap: Annotated[float, Field(ge=0, le=1)] = 0.6,
    discount: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0,
    limit: Annotated[int, Field(ge=0)] = 2000,
) -> Boxes:
    """The boxes, together with the box around each two of the best that intersect, best first.

    A person's shirt and trousers may each merge with the background before they meet. This finds the person.

    Parameters
    ----------
    parts
        How many of the best boxes to pair up.
    overlap
        A box is not used as a part if its IoU with a better part is above this.
    discount
        A pair scores the mean of its parts' scores, less this.
    limit
        The most boxes to add.

    References
    ----------
    Arbeláez, Pont-Tuset, Barron, Marques and Malik, "Multiscale Combinatorial Grouping", CVPR 2014.
    """
    best = suppress(boxes, overlap=overlap, limit=parts)
    i, j = np.nonzero(np.triu(iou(best.corners, best.corners), 1))
    a, b = best.corners[i], best.corners[j]
    around = np.hstack([np.minimum(a, b)[:, :2], np.maximum(a, b)[:, 2:]])
    scores = (best.scores[i] + best.scores[j]) / 2 - discount

    order = np.argsort(-scores, kind="stable")
    first, _ = distinct_rows(np.vstack([boxes.corners, around[order]]))
    added = order[np.sort(first[first >= len(boxes)])[:limit] - len(boxes)]
    joint = Boxes(np.vstack([boxes.corners, around[added]]), np.concatenate([boxes.scores, scores[added]]))
    return joint[np.argsort(-joint.scores, kind="stable")]
