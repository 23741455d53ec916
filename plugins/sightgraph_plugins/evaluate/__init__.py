"""Scoring results against ground truth."""

from .coco import coco_results
from .coverage import Coverage, best_overlaps, proposals
from .curves import plot_precision_recall
from .detection import DetectionScores, detections

__all__ = [
    "Coverage",
    "DetectionScores",
    "best_overlaps",
    "coco_results",
    "detections",
    "plot_precision_recall",
    "proposals",
]
