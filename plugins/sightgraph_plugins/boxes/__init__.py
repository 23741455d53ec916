"""Comparing, thinning, rescaling and drawing boxes."""

from .classes import known_classes
from .drawing import draw
from .geometry import distinct_rows, join_boxes, rescale, scaled_corners
from .overlap import iou, suppress, surviving_rows

__all__ = [
    "distinct_rows",
    "draw",
    "iou",
    "join_boxes",
    "known_classes",
    "rescale",
    "scaled_corners",
    "suppress",
    "surviving_rows",
]
