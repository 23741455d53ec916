"""Rephotography: aligning an old picture with the photos that a search found, and blending it with the best."""

from .alignment import Alignment, check_alignment, coarse_alignments, framed_part, refine_alignment, shortlist_length
from .pictures import draw_overlay, draw_then_and_now
from .ranking import Placement, rank_alignments

__all__ = [
    "Alignment",
    "Placement",
    "check_alignment",
    "coarse_alignments",
    "draw_overlay",
    "draw_then_and_now",
    "framed_part",
    "rank_alignments",
    "refine_alignment",
    "shortlist_length",
]
