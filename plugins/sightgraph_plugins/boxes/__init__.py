"""Comparing, thinning, rescaling, cropping to and drawing boxes."""

from .classes import crowds, known_classes
from .cropping import best, crop, crop_map
from .drawing import draw
from .geometry import distinct_rows, join_boxes, rescale, scaled_corners
from .overlap import iou, suppress, surviving_rows
from .tabular import CORNERS, from_table, to_table

__all__ = [
    "CORNERS",
    "best",
    "crop",
    "crop_map",
    "crowds",
    "distinct_rows",
    "draw",
    "from_table",
    "iou",
    "join_boxes",
    "known_classes",
    "rescale",
    "scaled_corners",
    "suppress",
    "surviving_rows",
    "to_table",
]
