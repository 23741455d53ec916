"""Flow fields themselves: their unknown pixels, and their size."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import Channels, Flow, Image, Mask, node
from sightgraph_plugins.image import resample

UNKNOWN = 1e10  # What Middlebury files hold where there is no flow.
KNOWN_BELOW = 1e9


def known(flow: NDArray[np.floating]) -> Mask:
    """Where there is flow: both parts are numbers under 1e9 in size."""
    small = (flow < KNOWN_BELOW) & (flow > -KNOWN_BELOW)
    return small[..., 0] & small[..., 1]


@node
def restore(
    flow: Flow, target: Image | Channels, original: Image | Channels, target_original: Image | Channels
) -> Flow:
    """A flow between two resized images, as the flow between their originals.

    Both ends of each vector are moved, each by its own image's factors, so the two may differ in size and shape.
    A pixel that would be interpolated from unknown flow is unknown.

    Parameters
    ----------
    flow
        It spans the whole of `original`, at any size.
    target
        The image that `flow` points into.
    original, target_original
        The images that the result lies on, and points into.
    """
    return rescale(flow, target.shape, original.shape, target_original.shape)


def rescale(flow: Flow, target: tuple[int, ...], shape: tuple[int, ...], new_target: tuple[int, ...]) -> Flow:
    """`restore`, given only the images' shapes."""
    valid = known(flow)
    gains = np.divide(new_target[1::-1], target[1::-1], dtype=np.float32)
    result: Flow = resample(np.where(valid[..., None], flow, np.float32(0)) * gains, shape)
    for part, axis in enumerate((1, 0)):
        stretch = (new_target[axis] * flow.shape[axis]) / (target[axis] * shape[axis]) - 1
        if stretch:
            drift = ((np.arange(shape[axis]) + 0.5) * stretch).astype(np.float32)
            result[..., part] += np.expand_dims(drift, 1 - axis)
    if not valid.all():
        result[resample((~valid).astype(np.float32), shape) > 0] = UNKNOWN
    return result
