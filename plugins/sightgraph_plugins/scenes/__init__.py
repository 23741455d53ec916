"""Segmenting a scene by matching its parts against a collection of photos."""

from .boundary_process import side_contrast, weigh_edges
from .composites import stitch_composite
from .indexing import Scene, SceneIndex, build_index, describe_scene, gist_cells, project_scene
from .labelling import cut_segments, label_regions
from .matching import match_segments
from .merging import Hierarchy, draw_boundaries, merge_regions
from .patchwork import Patchwork, measure_regions
from .pictures import draw_comparison
from .region_process import Groups, group_patches, heat_maps
from .stacks import Stack, retrieve_stack, unit_ranks
from .transfer import transfer_labels

__all__ = [
    "Groups",
    "Hierarchy",
    "Patchwork",
    "Scene",
    "SceneIndex",
    "Stack",
    "build_index",
    "cut_segments",
    "describe_scene",
    "draw_boundaries",
    "draw_comparison",
    "gist_cells",
    "group_patches",
    "heat_maps",
    "label_regions",
    "match_segments",
    "measure_regions",
    "merge_regions",
    "project_scene",
    "retrieve_stack",
    "side_contrast",
    "stitch_composite",
    "transfer_labels",
    "unit_ranks",
    "weigh_edges",
]
