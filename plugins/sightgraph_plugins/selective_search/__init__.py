"""Selective search: object proposals from hierarchies of merged regions."""

from .candidates import Candidates, describe
from .consensus import contours
from .grouping import merge
from .outlines import masks
from .pairing import add_pairs
from .pictures import draw_levels
from .ranker import score
from .ranking import rank
from .tree import Tree

__all__ = [
    "Candidates",
    "Tree",
    "add_pairs",
    "contours",
    "describe",
    "draw_levels",
    "masks",
    "merge",
    "rank",
    "score",
]
