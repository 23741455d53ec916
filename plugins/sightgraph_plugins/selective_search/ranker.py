"""The fitted ranker: a small neural network that judges a box from its cues."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightgraph import Boxes, node

from .candidates import Candidates

WEIGHTS = Path(__file__).with_name("ranker.npz")


@dataclass(frozen=True, eq=False)
class Ranker:
    """A perceptron with two hidden layers of rectified units. The last row of each matrix is its bias."""

    first: NDArray[np.float32]
    second: NDArray[np.float32]
    output: NDArray[np.float32]

    def predict(self, cues: NDArray[np.float32]) -> NDArray[np.float32]:
        """A score for each row of `cues`."""
        for layer in (self.first, self.second):
            cues = np.maximum(cues @ layer[:-1] + layer[-1], 0)
        return np.ravel(cues @ self.output[:-1] + self.output[-1])


@node
def score(candidates: Candidates) -> Boxes:
    """The candidates, best first, as judged by a ranker fitted on PASCAL VOC 2007 photos.

    A score is the logarithm of how well the box is expected to fit an object: 0 for an average candidate,
    and 1 more for one that is e times as promising. Near copies score alike, so follow this with
    `boxes.suppress`.
    """
    scores = _shipped().predict(candidates.cues)
    return Boxes(candidates.corners, scores)[np.argsort(-scores, kind="stable")]


@cache
def _shipped() -> Ranker:
    with np.load(WEIGHTS) as layers:
        return Ranker(**layers)
