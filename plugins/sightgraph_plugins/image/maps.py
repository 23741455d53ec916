"""From an image to one channel at full depth, and back."""

from typing import Annotated, Any, Literal, TypeAlias

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Channels, Image, Map, node

Channel: TypeAlias = Literal["grey", "red", "green", "blue", 1, 2, 3]

_NUMBERS = {"red": 1, "green": 2, "blue": 3}


def _check_channel(image: set[Any], channel: Channel) -> Any:
    if Channels in image and isinstance(channel, str):
        raise ValueError(f"Channels are not RGB, so they have no `{channel}`\npick one by number, as in `channel: 1`")
    if image == {Map} and channel not in ("grey", 1):
        raise ValueError(f"a Map has one channel, and so no `{channel}`\ndeclare the graph's input as an Image")
    return Map


@node(returns=_check_channel)
def to_map(image: Image | Channels | Map, *, channel: Channel = "grey") -> Map:
    """The image's brightness, or one `channel` of it, from 0 to 1. A map is left as it is.

    An `Image` has 8 bits. To keep all 16 of a file, declare the graph's input as a `Map` instead.

    Parameters
    ----------
    channel
        A name or a number. `Channels` have only numbers: in HSV, 1 is the hue.
    """
    if image.ndim == 2:
        if not np.isfinite(image).all():
            raise ValueError("the map holds values that are not finite")
        return np.asarray(image, np.float32)
    if channel == "grey":
        plane = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    else:
        plane = image[..., (_NUMBERS[channel] if isinstance(channel, str) else channel) - 1]
    return np.divide(plane, 255, dtype=np.float32)


@node
def to_image(values: Map, *, stretch: bool = True, saturate: Annotated[float, Field(ge=0, lt=0.5)] = 0.001) -> Image:
    """The map in grey, to be looked at or drawn on.

    Parameters
    ----------
    stretch
        Spread the map's own range from black to white. Otherwise 0 is black and 1 is white.
    saturate
        The share of pixels at each end that stretching passes over, so that a hot pixel does not darken the rest.
    """
    values, low, high = to_map(values), 0.0, 1.0
    if stretch and values.min() < values.max():
        low, high = np.quantile(values, [saturate, 1 - saturate]).tolist()
        if low == high:
            low, high = float(values.min()), float(values.max())
    grey = np.rint(((values - low) / (high - low)).clip(0, 1) * 255).astype(np.uint8)
    return np.dstack([grey] * 3)
