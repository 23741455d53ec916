"""Cutting an image into regions, and finding which regions touch."""

from .graph_based import felzenszwalb
from .pixel_edges import PixelGraph, pixel_graph
from .regions import RegionGraph, label_count, region_graph
from .union_find import find_root

__all__ = [
    "PixelGraph",
    "RegionGraph",
    "felzenszwalb",
    "find_root",
    "label_count",
    "pixel_graph",
    "region_graph",
]
