"""Moving boxes between the sizes of one image."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Boxes, Channels, Image, node
from sightgraph_plugins.image import Size

from .classes import crowds


@node
def rescale(boxes: Boxes, source: Image | Channels | Size, target: Image | Channels | Size) -> Boxes:
    """Boxes found in `source`, on the nearest whole pixels of `target`: the same picture at another size."""
    return replace(boxes, corners=scaled_corners(boxes.corners, source.shape, target.shape))


def scaled_corners(corners: NDArray[Any], source: tuple[int, ...], target: tuple[int, ...]) -> NDArray[Any]:
    """Corners in an image of shape `source`, as int32 in one of shape `target`.

    Each box stays inside the image, and at least a pixel wide and high.
    """
    limits = np.array([target[1], target[0]] * 2, np.int32)
    scaled: NDArray[np.int32] = np.rint(corners * (limits / ([source[1], source[0]] * 2))).astype(np.int32)
    for start, end in ((0, 2), (1, 3)):
        scaled[:, start] = scaled[:, start].clip(0, limits[start] - 1)
        scaled[:, end] = scaled[:, end].clip(scaled[:, start] + 1, limits[end])
    return scaled


def join_boxes(parts: list[Boxes]) -> Boxes:
    """All rows, one part after another."""
    parts = [Boxes(), *parts]
    corners, scores, labels, ignore = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("corners", "scores", "labels", "ignore")
    )
    return Boxes(corners, scores, labels, ignore, np.concatenate([crowds(part) for part in parts]))


def distinct_rows(corners: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each distinct box, and for every row which of those it repeats."""
    keys = np.ascontiguousarray(corners).view(f"V{4 * corners.itemsize}").ravel()
    if corners.size and np.array_equal(corners, short := corners.clip(0, 65535).astype(np.uint16, order="C")):
        keys = short.view(np.uint64).ravel()  # Integers sort several times faster than bytes.
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return first, copies
