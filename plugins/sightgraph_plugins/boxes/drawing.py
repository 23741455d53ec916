"""Boxes over their photo."""

from typing import Annotated

import cv2
from pydantic import Field

from sightgraph import Boxes, Image, node
from sightgraph_plugins.image import resize

from .geometry import scaled_corners

_PALETTE = [
    (255, 214, 10),
    (0, 229, 255),
    (255, 64, 129),
    (118, 255, 3),
    (255, 145, 0),
    (179, 136, 255),
    (255, 255, 255),
    (68, 138, 255),
]
_INK = (0, 0, 0)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45


@node
def draw(
    image: Image,
    boxes: Boxes,
    *,
    count: Annotated[int, Field(ge=0)] = 6,
    longest: Annotated[int, Field(ge=1)] = 640,
) -> Image:
    """The first boxes over the image, each tagged with its label, or else with its rank.

    Parameters
    ----------
    count
        How many boxes to draw.
    longest
        The most pixels along either side of the picture.
    """
    picture = resize(image, longest=longest).copy()
    corners = scaled_corners(boxes.corners[:count], image.shape, picture.shape).tolist()
    for rank, (x0, y0, x1, y1) in reversed(list(enumerate(corners))):  # The best box ends up on top.
        color, tag = _PALETTE[rank % len(_PALETTE)], str(boxes.labels[rank] or rank + 1)
        (width, height), _ = cv2.getTextSize(tag, _FONT, _FONT_SCALE, 1)
        cv2.rectangle(picture, (x0, y0), (x1 - 1, y1 - 1), color, 2)
        cv2.rectangle(picture, (x0, y0), (x0 + width + 5, y0 + height + 5), color, cv2.FILLED)
        cv2.putText(picture, tag, (x0 + 3, y0 + height + 1), _FONT, _FONT_SCALE, _INK, 1, cv2.LINE_AA)
    return picture
