"""Learning to move a box that is nearly right onto its object."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Many, Work, loading, node
from sightgraph_plugins.boxes import iou

from .encoding import Encoding, Photo
from .examples import Classes, Lesson, learnable
from .pooling import UNIT, layout_vectors

__all__ = ["Offsets", "Regressors", "box_offsets", "train_regressors"]


@dataclass(frozen=True, eq=False)
class Offsets:
    """Proposals near objects: their `layout_vectors`, how far each side is from the object's, and its label."""

    vectors: NDArray[np.int8]
    offsets: NDArray[np.float32]
    labels: NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class Regressors:
    """For each class, `vector @ weights + biases` is how far to move each side, as a share of the box's size."""

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]

    def move(self, label: int, corners: NDArray[np.float32], photo: Photo, encoding: Encoding) -> NDArray[np.float32]:
        """Where the objects near `corners` probably are."""
        vectors = layout_vectors(photo, corners, encoding).astype(np.float32)
        offsets = vectors @ self.weights[label] + self.biases[label]
        moved = corners + offsets.clip(-0.4, 0.4) * _sides(corners)
        return np.asarray(moved.clip(0, [photo.width, photo.height] * 2), np.float32)


def _sides(corners: NDArray[Any]) -> NDArray[Any]:
    return np.tile(corners[:, 2:] - corners[:, :2], 2)


@node
def box_offsets(
    lesson: Lesson,
    encoding: Encoding,
    *,
    overlap: Annotated[float, Field(gt=0, le=1)] = 0.45,
    count: Annotated[int, Field(ge=0)] = 10,
) -> Offsets:
    """Each object's own box, and the first `count` proposals that overlap it by more than `overlap`."""
    photo, proposals, objects = lesson.photo, lesson.proposals, learnable(lesson.truth)
    owners, corners = [np.arange(len(objects))], [objects.corners]
    for number, overlaps in enumerate(iou(objects.corners, proposals.corners)):
        corners.append(proposals.corners[overlaps > overlap][:count])
        owners.append(np.full(len(corners[-1]), number))
    boxes, targets = np.concatenate(corners), objects[np.concatenate(owners)]
    return Offsets(layout_vectors(photo, boxes, encoding), (targets.corners - boxes) / _sides(boxes), targets.labels)


@node
def train_regressors(
    offsets: Many[Offsets],
    classes: Classes,
    work: Work,
    *,
    penalty: Annotated[float, Field(gt=0)] = 5.0,
    limit: Annotated[int, Field(ge=1)] = 8000,
) -> Regressors:
    """A ridge regression for each class, with this `penalty`, on at most `limit` boxes.

    References
    ----------
    Girshick, Donahue, Darrell and Malik, "Rich Feature Hierarchies for Accurate Object Detection and Semantic
    Segmentation", CVPR 2014.
    """
    with loading():
        from sklearn.linear_model import ridge_regression

    labels = {key: set(part.labels) for key, part in offsets.items()}

    def rows_of(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Reads only the photos that hold the class, or else any one for the vectors' length."""
        keys = [key for key in labels if name in labels[key]] or list(labels)[:1]
        parts = (offsets[key] for key in keys)
        own = ((part.vectors[part.labels == name], part.offsets[part.labels == name]) for part in parts)
        vectors, targets = map(np.concatenate, zip(*own, strict=True))
        step = max(1, -(-len(vectors) // limit))
        return vectors[::step].astype(np.float32), targets[::step]

    def fit(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        vectors, targets = rows_of(name)
        if len(vectors) == 0:
            return np.zeros((vectors.shape[1], 4)), np.zeros(4)
        centre, mean = vectors.mean(axis=0), targets.mean(axis=0)
        vectors -= centre
        weights = ridge_regression(vectors, targets - mean, penalty * UNIT**2, solver="cholesky").T
        return weights, mean - centre @ weights

    weights, biases = zip(*work.map(fit, classes.names), strict=True)
    return Regressors(np.array(weights, np.float32), np.array(biases, np.float32))
