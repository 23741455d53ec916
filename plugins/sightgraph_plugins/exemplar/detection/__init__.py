"""Detecting objects with an ensemble of Exemplar-SVMs, and carrying each exemplar's labels over to what it finds."""

from .aspects import Framing, frame_exemplars
from .calibration import Cooccurrence, Sigmoids, count_cooccurrence, fit_sigmoids
from .detecting import (
    Detector,
    Evidence,
    Matches,
    Shortlist,
    build_detector,
    detector_classes,
    rescore_windows,
    score_windows,
    screen_windows,
    select_detections,
)
from .examples import TrainingPhoto, TrainingSet, check_classes, gather_training, training_photo
from .firing import Trials, try_exemplars
from .grids import working_copy
from .mining import Ensemble, train_aspects, train_exemplars
from .pictures import draw_pairs
from .screening import Pool, Screens, fit_screens, pool_windows
from .transfer import best_matches, name_exemplars, transfer_masks, transfer_related

__all__ = [
    "Cooccurrence",
    "Detector",
    "Ensemble",
    "Evidence",
    "Framing",
    "Matches",
    "Pool",
    "Screens",
    "Shortlist",
    "Sigmoids",
    "TrainingPhoto",
    "TrainingSet",
    "Trials",
    "best_matches",
    "build_detector",
    "check_classes",
    "count_cooccurrence",
    "detector_classes",
    "draw_pairs",
    "fit_screens",
    "fit_sigmoids",
    "frame_exemplars",
    "gather_training",
    "name_exemplars",
    "pool_windows",
    "rescore_windows",
    "score_windows",
    "screen_windows",
    "select_detections",
    "train_aspects",
    "train_exemplars",
    "training_photo",
    "transfer_masks",
    "transfer_related",
    "try_exemplars",
    "working_copy",
]
