"""Scoring results against ground truth."""

from .coco import coco_results
from .contours import BoundaryScores, boundaries, bsds_boundaries
from .correspondence import flow_accuracy, mask_iou, pck
from .coverage import Coverage, best_overlaps, proposals
from .curves import plot_precision_recall
from .detection import DetectionScores, detections
from .drawings import Drawings, sightgraph_formats
from .pairs import PairScores, pair_flows, pair_keypoints, pair_masks
from .regions import CoveringScores, covering
from .topics import DiscoveryScores, TrueClasses, discovery, topic_overlap, topic_retrieval, true_classes

__all__ = [
    "BoundaryScores",
    "Coverage",
    "CoveringScores",
    "DetectionScores",
    "DiscoveryScores",
    "Drawings",
    "PairScores",
    "TrueClasses",
    "best_overlaps",
    "boundaries",
    "bsds_boundaries",
    "coco_results",
    "covering",
    "detections",
    "discovery",
    "flow_accuracy",
    "mask_iou",
    "pair_flows",
    "pair_keypoints",
    "pair_masks",
    "pck",
    "plot_precision_recall",
    "proposals",
    "sightgraph_formats",
    "topic_overlap",
    "topic_retrieval",
    "true_classes",
]
