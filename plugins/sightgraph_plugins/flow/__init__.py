"""Dense flow between two images: warping, carrying, checking and drawing; and SIFT flow."""

from .fields import UNKNOWN, known, rescale, restore
from .following import carry_labels, round_trip, warp, warp_map
from .pictures import draw
from .points import carry_points, positions
from .sift_flow import Pair, SiftLevels, common_size, match_sift, sift_levels

__all__ = [
    "UNKNOWN",
    "Pair",
    "SiftLevels",
    "carry_labels",
    "carry_points",
    "common_size",
    "draw",
    "known",
    "match_sift",
    "positions",
    "rescale",
    "restore",
    "round_trip",
    "sift_levels",
    "warp",
    "warp_map",
]
