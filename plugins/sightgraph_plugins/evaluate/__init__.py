"""Scoring results against ground truth."""

from .coco import coco_results
from .contours import BoundaryScores, boundaries, bsds_boundaries
from .coverage import Coverage, best_overlaps, proposals
from .curves import plot_precision_recall
from .detection import DetectionScores, detections
from .drawings import Drawings, sightgraph_formats
from .regions import CoveringScores, covering

__all__ = [
    "BoundaryScores",
    "Coverage",
    "CoveringScores",
    "DetectionScores",
    "Drawings",
    "best_overlaps",
    "boundaries",
    "bsds_boundaries",
    "coco_results",
    "covering",
    "detections",
    "plot_precision_recall",
    "proposals",
    "sightgraph_formats",
]
