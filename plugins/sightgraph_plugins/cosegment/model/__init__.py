"""The layered graph, its energy and its moves."""

from .bottom_up import build_layers, first_layer
from .candidates import FlowCandidates, flow_candidates
from .descriptors import Descriptors, describe_pair
from .energy import label_energy
from .layers import EnergyWeights, LayeredGraph
from .matches import MatchTable, match_table
from .mirroring import mirror_flows, mirror_test
from .pictures import draw_layers
from .pixels import pixel_flow, polish_flow
from .settling import settle_flows, settle_on_patches
from .sizing import working_size
from .top_down import alpha_map, refine_layers

__all__ = [
    "Descriptors",
    "EnergyWeights",
    "FlowCandidates",
    "LayeredGraph",
    "MatchTable",
    "alpha_map",
    "build_layers",
    "describe_pair",
    "draw_layers",
    "first_layer",
    "flow_candidates",
    "label_energy",
    "match_table",
    "mirror_flows",
    "mirror_test",
    "pixel_flow",
    "polish_flow",
    "refine_layers",
    "settle_flows",
    "settle_on_patches",
    "working_size",
]
