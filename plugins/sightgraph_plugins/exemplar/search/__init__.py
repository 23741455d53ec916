"""Searching a collection with one example: the index, the Exemplar-SVM and the scanner."""

from .background import Background, Covariance, estimate_background, estimate_separable_background
from .correlation import correlate
from .doodles import discount_style, draw_doodles
from .exemplar_svm import train_svm
from .expansion import expand_query
from .framing import Exemplar, Frame, collect_views, frame_query, jitter_views, query_box
from .indexing import Entry, Index, build_index, index_entry
from .levels import level_table, sampled_grids
from .pictures import draw_matches, draw_weights, uniqueness_map
from .rescoring import rescore_hits
from .scanning import Hits, rank_hits, scan_index, scan_levels, window_features
from .sketches import clean_sketch, relax_sketch
from .templates import Template, plain_template, whitened_template

__all__ = [
    "Background",
    "Covariance",
    "Entry",
    "Exemplar",
    "Frame",
    "Hits",
    "Index",
    "Template",
    "build_index",
    "clean_sketch",
    "collect_views",
    "correlate",
    "discount_style",
    "draw_doodles",
    "draw_matches",
    "draw_weights",
    "estimate_background",
    "estimate_separable_background",
    "expand_query",
    "frame_query",
    "index_entry",
    "jitter_views",
    "level_table",
    "plain_template",
    "query_box",
    "rank_hits",
    "relax_sketch",
    "rescore_hits",
    "sampled_grids",
    "scan_index",
    "scan_levels",
    "train_svm",
    "uniqueness_map",
    "whitened_template",
    "window_features",
]
