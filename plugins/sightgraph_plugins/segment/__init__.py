"""Cutting an image into regions, finding which regions touch, and finding edges."""

from .edges import Edges, edge_map, local_edges
from .graph_based import felzenszwalb
from .pixel_edges import PixelGraph, pixel_graph
from .regions import RegionGraph, label_count, region_graph
from .union_find import find_root

__all__ = [
    "Edges",
    "PixelGraph",
    "RegionGraph",
    "edge_map",
    "felzenszwalb",
    "find_root",
    "label_count",
    "local_edges",
    "pixel_graph",
    "region_graph",
]
