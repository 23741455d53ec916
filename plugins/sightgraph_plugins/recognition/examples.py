"""The classes to learn, and each training photo's first examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, node
from sightgraph_plugins.boxes import iou, known_classes, surviving_rows

from .encoding import Encoding, Photo
from .pooling import box_vectors

__all__ = ["Classes", "Examples", "Lesson", "choose_classes", "first_examples", "lesson"]

FAR = 0.3
"""A box that overlaps no object of a class by this much is a negative for it."""


@dataclass(frozen=True)
class Classes:
    """The names of a detector's classes."""

    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Lesson:
    """A training photo, with its proposals and its objects."""

    photo: Photo
    proposals: Boxes
    truth: Boxes


@dataclass(frozen=True, eq=False)
class Examples:
    """Vectors of boxes, and what each is to each class.

    Attributes
    ----------
    signs : boxes × classes
        1 for a positive, −1 for a negative, and 0 for neither.
    near : boxes × classes
        The negatives that lie on an object of the class. Training starts from them.
    """

    vectors: NDArray[np.int8]
    signs: NDArray[np.int8]
    near: NDArray[np.bool_]


@node
def choose_classes(truth: Many[Boxes], *, classes: Sequence[str] | None = None) -> Classes:
    """The classes to learn: those asked for, or else all that have a box that is not marked difficult."""
    known = {str(label) for boxes in truth.values() for label in learnable(boxes).labels}
    if not known:
        raise ValueError("the training annotations hold no box to learn from")
    return Classes(known_classes(classes, known))


def learnable(truth: Boxes) -> Boxes:
    """Without difficult objects, and the slivers that are left of boxes outside the photo."""
    return truth[~truth.ignore & (truth.corners[:, 2:] - truth.corners[:, :2] > 1).all(axis=1)]


def class_overlaps(corners: NDArray[Any], truth: Boxes, classes: Classes) -> NDArray[np.float32]:
    """Boxes × classes: the highest IoU with an object of the class, difficult or not."""
    overlaps = iou(truth.corners, corners)
    return np.stack([overlaps[truth.labels == name].max(axis=0, initial=0) for name in classes.names], axis=1)


def varied_rows(corners: NDArray[Any], scores: NDArray[Any], overlap: float, limit: int) -> NDArray[np.intp]:
    """The rows that non-maximum suppression keeps, best first."""
    order = np.argsort(-scores, kind="stable")
    return order[surviving_rows(Boxes(corners[order]), overlap, limit=limit)[0]]  # Equal scores keep their order.


@node
def lesson(photo: Photo, proposals: Boxes, truth: Boxes, classes: Classes) -> Lesson:
    """All that training needs of a photo. Objects of other classes become background."""
    return Lesson(photo, proposals, truth[np.isin(truth.labels, classes.names)])


@node
def first_examples(
    lesson: Lesson,
    classes: Classes,
    encoding: Encoding,
    random: np.random.Generator,
    *,
    copies: Annotated[int, Field(ge=0)] = 1,
    near: Annotated[int, Field(ge=0)] = 2,
    background: Annotated[int, Field(ge=0)] = 1,
) -> Examples:
    """A photo's objects as positives, and proposals that overlap them by 20 to 50% as negatives.

    Parameters
    ----------
    copies
        For each object, this many proposals that overlap it by over 70% are positives too.
    near
        The most negatives for each object. No two of them overlap by over 70%.
    background
        This many random proposals are added, as negatives for the classes that they are far from.
    """
    proposals, truth = lesson.proposals, lesson.truth
    objects = learnable(truth)
    closest = class_overlaps(proposals.corners, truth, classes)
    chance = random.random(len(proposals)) / np.sqrt(1 + np.arange(len(proposals)))  # Early proposals come up most.
    picks = [(box, 0, 0) for box in proposals.corners[random.permutation(len(proposals))[:background]]]
    for box, name in zip(objects.corners, objects.labels, strict=True):
        label, overlaps = classes.names.index(name), iou(box, proposals.corners)[0]
        picks.append((box, label, 1))
        picks += [(copy, label, 1) for copy in proposals.corners[overlaps > 0.7][:copies]]
        misses = np.flatnonzero((overlaps >= 0.2) & (closest[:, label] < 0.5))
        misses = misses[varied_rows(proposals.corners[misses], chance[misses], 0.7, near)]
        picks += [(miss, label, -1) for miss in proposals.corners[misses]]

    corners = np.array([box for box, _, _ in picks], np.float32).reshape(-1, 4)
    signs = -(class_overlaps(corners, truth, classes) < FAR).astype(np.int8)
    on_object = np.zeros(signs.shape, bool)
    for row, (_, label, sign) in enumerate(picks):
        if sign:
            signs[row, label], on_object[row, label] = sign, sign < 0
    return Examples(box_vectors(lesson.photo, corners, encoding), signs, on_object)
