"""Cutting an image into regions, finding which regions touch, and finding edges."""

from .averages import group_sums, region_means
from .contours import ContourEnergy, contour_affinities, contour_energy
from .contraction import merged_pairs
from .cut_descent import cut_value
from .edges import Edges, edge_map, local_edges
from .graph_based import felzenszwalb
from .objects import components, keep_regions, peaks, trim, watershed
from .pixel_edges import PixelGraph, pixel_graph
from .regions import RegionGraph, label_count, region_graph
from .runs import ColumnRuns
from .spectral_cuts import normalized_cuts
from .spectrum import CutSpectrum, cut_spectrum
from .stencil import Stencil
from .superpixels import slic
from .union_find import find_root

__all__ = [
    "ColumnRuns",
    "ContourEnergy",
    "CutSpectrum",
    "Edges",
    "PixelGraph",
    "RegionGraph",
    "Stencil",
    "components",
    "contour_affinities",
    "contour_energy",
    "cut_spectrum",
    "cut_value",
    "edge_map",
    "felzenszwalb",
    "find_root",
    "group_sums",
    "keep_regions",
    "label_count",
    "local_edges",
    "merged_pairs",
    "normalized_cuts",
    "peaks",
    "pixel_graph",
    "region_graph",
    "region_means",
    "slic",
    "trim",
    "watershed",
]
