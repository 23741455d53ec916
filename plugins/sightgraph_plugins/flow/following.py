"""Following a flow to fetch what lies at its far end."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Flow, Labels, Map, node
from sightgraph_plugins.image import AnyImage, magnitude

from .fields import KNOWN_BELOW, known
from .sampling import antialiased, far_ends, sample, within


@node
def warp(image: AnyImage, flow: Flow) -> AnyImage:
    """The image that the flow points into, shown on the flow's grid.

    Colours are interpolated, and averaged first along a side that the flow as a whole shrinks. Where the flow is
    unknown or leaves the image, the result is black.
    """
    result = np.zeros((*flow.shape[:2], 3), np.uint8)
    _blend(image, flow, result)
    return cast(AnyImage, result)


@node
def warp_map(values: Map, flow: Flow, *, fill: float = 0.0) -> Map:
    """A map of the image that the flow points into, interpolated on the flow's grid.

    Parameters
    ----------
    fill
        The value where the flow is unknown or leaves the image.
    """
    result = np.full(flow.shape[:2], fill, np.float32)
    _blend(values, flow, result)
    return result


@node
def carry_labels(labels: Labels, flow: Flow, *, fill: int = 0) -> Labels:
    """The labels of the image that the flow points into, on the flow's grid. Each pixel takes the nearest.

    So the flow from image 1 to image 2 brings image 2's labels to image 1, and leaves no holes between them.

    Parameters
    ----------
    fill
        The label where the flow is unknown or leaves the image.
    """
    source, result = np.ascontiguousarray(labels, np.int32), np.empty(flow.shape[:2], np.int32)
    for tile, ends in far_ends(flow, 0.5):  # OpenCV would round halves to even, and so skip every other pixel.
        result[tile] = sample(source, np.floor(ends, out=ends), cv2.INTER_NEAREST, fill)
    return result


@node
def round_trip(flow: Flow, back: Flow) -> Map:
    """How many pixels from its start each pixel ends, after following `flow` and then `back`.

    A pixel that leaves the other image comes back from the nearest point within it. The error is infinite where
    either flow is unknown. Write it as `tiff`, since it is not within 0..1.
    """
    errors, gaps = np.empty(flow.shape[:2], np.float32), None
    if not (back.min() > -KNOWN_BELOW and back.max() < KNOWN_BELOW):
        gaps = (~known(back)).astype(np.float32)
        back = np.where(gaps[..., None], 0, back)
    parts = cv2.split(np.asarray(back, np.float32))  # With two channels, `remap` rounds places to 1/32 of a pixel.
    lasts = np.tile(np.array(back.shape[1::-1], np.float32) - 1, (flow.shape[1], 1))
    for tile, ends in far_ends(flow):
        reached = np.minimum(np.maximum(ends, 0), lasts[tile[1]])
        moved = cv2.split(cv2.add(cv2.subtract(reached, ends), np.asarray(flow[tile], np.float32)))
        errors[tile] = magnitude(moved[0] + sample(parts[0], reached), moved[1] + sample(parts[1], reached))
        if not (ends.min() > -KNOWN_BELOW and ends.max() < KNOWN_BELOW):
            errors[tile][~known(flow[tile])] = np.inf
        if gaps is not None:
            errors[tile][sample(gaps, reached) > 0] = np.inf
    return errors


def _blend(source: NDArray[Any], flow: Flow, result: NDArray[Any]) -> None:
    """Fills in `result` wherever the flow ends within `source`."""
    source = antialiased(np.ascontiguousarray(source, result.dtype), flow)
    for tile, ends in far_ends(flow):
        cv2.copyTo(sample(source, ends), within(ends, source.shape), result[tile])
