"""Comparing, thinning, rescaling and drawing boxes."""

from .drawing import draw
from .geometry import distinct_rows, rescale, scaled_corners
from .overlap import iou, suppress

__all__ = ["distinct_rows", "draw", "iou", "rescale", "scaled_corners", "suppress"]
