"""Boxes in units of another box, so that they can move and mirror with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def relative(boxes: NDArray[Any], frames: NDArray[Any]) -> NDArray[np.float32]:
    """Corners in units in which each frame runs from 0 to 1."""
    origins = frames[..., [0, 1, 0, 1]]
    return np.asarray((boxes - origins) / (frames[..., [2, 3, 2, 3]] - origins), np.float32)


def placed(boxes: NDArray[Any], frames: NDArray[Any], flipped: NDArray[Any]) -> NDArray[np.float32]:
    """`relative` corners laid over other frames, and mirrored inside those that are `flipped`."""
    boxes = np.where(flipped[..., None], boxes[..., [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0], boxes)
    origins = frames[..., [0, 1, 0, 1]]
    return np.asarray(origins + boxes * (frames[..., [2, 3, 2, 3]] - origins), np.float32)
