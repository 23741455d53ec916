"""One SVM for each class, and their scores for many boxes at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import kernel
from sightgraph_plugins.learn import LinearSvm, fit_byte_svm

from .encoding import Encoding, Photo
from .pooling import KNOTS, UNIT, box_vectors

__all__ = ["Classifiers"]

_LINEAR_BATCH, _TABLE_BATCH = 64, 512  # Boxes at a time: what stays in the processor's cache, or pays for a table.
_STRIP = 2048


@dataclass(frozen=True, eq=False)
class Classifiers:
    """SVMs over `box_vectors`.

    Attributes
    ----------
    weights : length × classes, or length × knots × classes
        Linear weights, or for the intersection kernel the score that each value of each feature adds.
    """

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]

    @classmethod
    def of(cls, svms: Sequence[LinearSvm]) -> "Classifiers":
        return cls(np.stack([svm.weights for svm in svms], axis=-1), np.array([svm.bias for svm in svms], np.float32))

    @property
    def batch(self) -> int:
        """How many vectors are best scored at once."""
        return _LINEAR_BATCH if self.weights.ndim == 2 else _TABLE_BATCH

    def score(self, vectors: NDArray[np.int8]) -> NDArray[np.float32]:
        """Vectors × classes."""
        scores = np.tile(self.biases, (len(vectors), 1))
        if self.weights.ndim == 3:
            _look_up(self.weights, vectors, scores)
        else:
            for start in range(0, vectors.shape[1], _STRIP):
                scores += vectors[:, start : start + _STRIP].astype(np.float32) @ self.weights[start : start + _STRIP]
        return scores

    def score_boxes(self, photo: Photo, corners: NDArray[Any], encoding: Encoding) -> NDArray[np.float32]:
        """Boxes × classes."""
        batches = np.split(corners, range(self.batch, len(corners), self.batch))
        return np.concatenate([self.score(box_vectors(photo, batch, encoding)) for batch in batches])


def fit_class(
    vectors: NDArray[np.int8], positive: NDArray[np.bool_], cost: ArrayLike, encoding: Encoding, duals: ArrayLike = 0.0
) -> LinearSvm:
    """The SVM that suits the encoding. `cost` is C for vectors of length 1."""
    if encoding.method == "words":
        knots, square = KNOTS, float(encoding.grid * len(encoding.codebooks))
    else:
        cells = (encoding.grid**2 + 2) * bool(encoding.codebooks)
        knots, square = None, UNIT**2 * (cells + encoding.template_weight**2 * bool(len(encoding.template_mean)))
    if positive.all() or not positive.any():  # Nothing to tell apart.
        shape = vectors.shape[1:] if knots is None else (vectors.shape[1], len(knots))
        return LinearSvm(np.zeros(shape, np.float32), 0.0, np.zeros(len(vectors)))
    # The ranking has settled long before the duality gap closes.
    return fit_byte_svm(vectors, positive, np.divide(cost, square), knots=knots, duals=duals, passes=12)


@kernel(fastmath=True)
def _look_up(tables: NDArray[np.float32], vectors: NDArray[np.int8], scores: NDArray[np.float32]) -> None:
    """Takes a few features at a time through all vectors, so that their tables stay in the processor's cache."""
    for start in range(0, len(tables), 64):
        for row in range(len(vectors)):
            for feature in range(np.uint64(start), np.uint64(min(start + 64, len(tables)))):
                knot = np.uint8(vectors[row, feature])
                if knot:
                    for label in range(scores.shape[1]):
                        scores[row, label] += tables[feature, knot, label]
