"""Scoring results against ground truth."""

from .coverage import Coverage, best_overlaps, proposals

__all__ = ["Coverage", "best_overlaps", "proposals"]
