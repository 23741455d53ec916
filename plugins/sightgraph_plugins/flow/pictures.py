"""Flow as colours."""

import math
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Flow, Image, Mask, node
from sightgraph_plugins.image import resample_mask

from .fields import known


@node
def draw(
    flow: Flow,
    mask: Mask | None = None,
    *,
    reach: Annotated[float, Field(gt=0)] | None = None,
    longest: Annotated[int, Field(ge=1)] = 640,
) -> Image:
    """The flow's direction as a hue, and its length as the colour's strength.

    Right is red, down is yellow-green, left is cyan and up is violet. No motion is white, and unknown flow black.

    Parameters
    ----------
    mask
        What lies outside it is dimmed. It is stretched over the flow if its size differs.
    reach
        The length in pixels that gets the full colour. By default it is the 99th percentile within the mask, and
        at least 1. Set it to compare pictures.
    longest
        The most pixels along either side of the picture.
    """
    step = math.ceil(max(flow.shape[:2]) / longest)
    small = flow[::step, ::step]
    valid = known(small)
    dx, dy = np.where(valid[..., None], small, 0).transpose(2, 0, 1)
    lengths = np.hypot(dx, dy)
    inside = valid if mask is None else valid & resample_mask(mask, small.shape)
    reach = reach or max(1.0, float(np.percentile(lengths[inside], 99)) if inside.any() else 0)
    hsv = np.dstack([np.degrees(np.arctan2(dy, dx)) % 360, (lengths / reach).clip(0, 1), 0.4 * valid + 0.6 * inside])
    return np.asarray(np.rint(255 * cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB)), np.uint8)
