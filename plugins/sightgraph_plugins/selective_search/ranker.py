"""The fitted ranker: a small neural network that judges a box from its cues."""

from functools import cache
from pathlib import Path

import numpy as np

from sightgraph import Boxes, node
from sightgraph_plugins.learn import Perceptron

from .candidates import Candidates

WEIGHTS = Path(__file__).with_name("ranker.npz")


@node
def score(candidates: Candidates) -> Boxes:
    """The candidates, best first, as judged by a ranker fitted on PASCAL VOC 2007 photos.

    A score is the logarithm of how well the box is expected to fit an object: 0 for an average candidate,
    and 1 more for one that is e times as promising. Near copies score alike, so follow this with
    `boxes.suppress`.
    """
    scores = _shipped().scores(candidates.cues)
    return Boxes(candidates.corners, scores)[np.argsort(-scores, kind="stable")]


@cache
def _shipped() -> Perceptron:
    return Perceptron.load(WEIGHTS)
