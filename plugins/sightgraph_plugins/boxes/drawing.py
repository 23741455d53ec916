"""Boxes over their photo."""

from typing import Annotated

import cv2
from pydantic import Field

from sightgraph import Boxes, Image, node
from sightgraph_plugins.image import color_of, resize, text_size, write_text

from .cropping import best
from .geometry import scaled_corners

_INK = (0, 0, 0)
_BEST = 6


@node
def draw(
    image: Image,
    boxes: Boxes,
    *,
    count: Annotated[int, Field(ge=0)] | None = None,
    longest: Annotated[int, Field(ge=1)] = 640,
) -> Image:
    """The boxes over the image, each tagged with its label, or else with its rank.

    A label has the same colour in every picture. Boxes without one are coloured by rank.

    Parameters
    ----------
    count
        Draw only the first so many. By default all are drawn, or the six best if their scores differ.
    longest
        The most pixels along either side of the picture.
    """
    if count is None and (boxes.scores != boxes.scores[:1]).any():
        boxes = best(boxes, count=_BEST)
    picture = resize(image, longest=longest).copy()
    corners = scaled_corners(boxes.corners[:count], image.shape, picture.shape).tolist()
    for rank, (x0, y0, x1, y1) in reversed(list(enumerate(corners))):  # The best box ends up on top.
        label = str(boxes.labels[rank])
        color, tag = color_of(label or rank), label or str(rank + 1)
        width, height = text_size(tag)
        cv2.rectangle(picture, (x0, y0), (x1 - 1, y1 - 1), color, 2)
        cv2.rectangle(picture, (x0, y0), (x0 + width + 5, y0 + height + 5), color, cv2.FILLED)
        write_text(picture, tag, (x0 + 3, y0 + height + 1), _INK)
    return picture
