"""Rephotography: aligning an old picture with the photos that a search found, and blending it with the best."""

from .alignment import Alignment, check_alignment, coarse_alignment, refine_alignment
from .candidates import Placement, framed_part, rank_alignments, shortlisted_photos
from .pictures import draw_overlay, draw_then_and_now

__all__ = [
    "Alignment",
    "Placement",
    "check_alignment",
    "coarse_alignment",
    "draw_overlay",
    "draw_then_and_now",
    "framed_part",
    "rank_alignments",
    "refine_alignment",
    "shortlisted_photos",
]
