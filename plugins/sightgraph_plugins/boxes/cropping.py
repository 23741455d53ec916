"""Choosing boxes, and cutting them out."""

from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, Map, node
from sightgraph_plugins.image import AnyImage

Margin = Annotated[int, Field(ge=0)]


@node
def best(boxes: Boxes, *, count: Annotated[int, Field(ge=0)] | None = None, min_score: float | None = None) -> Boxes:
    """The boxes with the highest scores, best first: up to `count` of those that reach `min_score`."""
    ranked = boxes[np.argsort(-boxes.scores, kind="stable")[:count]]
    return ranked if min_score is None else ranked[ranked.scores >= min_score]


@node
def crop(image: AnyImage, boxes: Boxes, *, margin: Margin = 0) -> Many[AnyImage]:
    """The pixels of each box, keyed by its place from 1. A box with no pixel in the image has no crop.

    Parameters
    ----------
    margin
        Pixels to add on every side, as far as the image goes.
    """
    return cast(Many[AnyImage], Many(_crops(image, boxes, margin)))


@node
def crop_map(values: Map, boxes: Boxes, *, margin: Margin = 0) -> Many[Map]:
    """As `boxes.crop`, for a map at full depth."""
    return Many(_crops(values, boxes, margin))


def _crops(pixels: NDArray[Any], boxes: Boxes, margin: int) -> dict[str, NDArray[Any]]:
    if not np.isfinite(boxes.corners).all():
        raise ValueError("a box has a corner that is not finite")
    outer = np.hstack([np.floor(boxes.corners[:, :2]) - margin, np.ceil(boxes.corners[:, 2:]) + margin])
    corners = outer.clip(0, pixels.shape[1::-1] * 2).astype(int).tolist()
    digits = len(str(len(boxes)))  # So that the files sort in order.
    return {
        f"{place:0{digits}}": pixels[y0:y1, x0:x1]
        for place, (x0, y0, x1, y1) in enumerate(corners, 1)
        if x0 < x1 and y0 < y1
    }
