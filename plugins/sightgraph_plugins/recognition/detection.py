"""The trained detector, and the steps that apply it to a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Boxes, node
from sightgraph_plugins.boxes import best, iou, known_classes

from .classifiers import Classifiers
from .context import scene_vector
from .encoding import Encoding, Photo
from .examples import Classes
from .regression import Regressors

__all__ = [
    "Recognizer",
    "add_context",
    "build_model",
    "confident",
    "model_classes",
    "model_encoding",
    "refine_boxes",
    "score_proposals",
    "vote_boxes",
]

_LIKELY = -0.5
_APART = 0.3  # The IoU up to which two boxes may be of different objects.


@dataclass(frozen=True, eq=False)
class Recognizer:
    """A detector. It holds nothing of its training photos."""

    classes: Classes
    encoding: Encoding
    classifiers: Classifiers
    scenes: Classifiers | None = None
    regressors: Regressors | None = None


@node
def build_model(
    classes: Classes,
    encoding: Encoding,
    classifiers: Classifiers,
    scenes: Classifiers | None = None,
    regressors: Regressors | None = None,
) -> Recognizer:
    """All that training made, as one value to save."""
    return Recognizer(classes, encoding, classifiers, scenes, regressors)


@node
def model_encoding(model: Recognizer) -> Encoding:
    """The codebooks of a model, to encode new photos with."""
    return model.encoding


@node
def model_classes(model: Recognizer, *, classes: Sequence[str] | None = None) -> Classes:
    """The classes to look for: those asked for, or else all that the model knows."""
    return Classes(known_classes(classes, model.classes.names))


@node
def score_proposals(
    photo: Photo,
    proposals: Boxes,
    model: Recognizer,
    classes: Classes,
    *,
    count: Annotated[int, Field(ge=1)] = 1000,
    keep: Annotated[int, Field(ge=1)] = 100,
    prior: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.03,
) -> Boxes:
    """The best proposals for each class, labelled, with their SVM scores.

    Parameters
    ----------
    count
        The most proposals to score.
    keep
        How many to keep for each class. Any others that score −0.5 or more, away from those, are kept too.
    prior
        A score falls by this times the logarithm of the proposal's rank.
    """
    corners = proposals.corners[:count]
    scores = model.classifiers.score_boxes(photo, corners, model.encoding)[:, _labels(model, classes.names)]
    scores -= prior * np.log1p(np.arange(len(corners)))[:, None]
    order = np.argsort(-scores, axis=0, kind="stable")
    ranked = np.take_along_axis(scores, order, 0)
    kept = (np.arange(len(ranked)) < keep)[:, None] | (ranked >= _LIKELY)
    for label in np.flatnonzero(kept[keep:].any(axis=0)):
        first, others = np.split(corners[order[:, label]], [keep])
        kept[keep:, label] &= iou(others, first).max(axis=1) <= _APART
    ranks, labels = np.nonzero(kept)
    return best(Boxes(corners[order[ranks, labels]], ranked[ranks, labels], np.array(classes.names)[labels]))


@node
def add_context(
    boxes: Boxes, photo: Photo, model: Recognizer, *, weight: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.1
) -> Boxes:
    """Adds to each box's score `weight` times the whole photo's score for its class, if the model has that."""
    if model.scenes is None:
        return boxes
    scene = model.scenes.score(scene_vector(photo, model.encoding))[0]
    return best(replace(boxes, scores=boxes.scores + weight * scene[_labels(model, boxes.labels.tolist())]))


@node
def refine_boxes(
    boxes: Boxes, photo: Photo, model: Recognizer, *, strength: Annotated[float, Field(ge=0, le=1)] = 0.8
) -> Boxes:
    """Moves each box the share `strength` of the way to where its class's regressor, if any, puts the object."""
    if model.regressors is None:
        return boxes
    corners = boxes.corners.copy()
    for label, name in enumerate(model.classes.names):
        rows = boxes.labels == name
        corners[rows] += strength * (model.regressors.move(label, corners[rows], photo, model.encoding) - corners[rows])
    return replace(boxes, corners=corners)


@node
def vote_boxes(
    boxes: Boxes,
    voters: Boxes,
    *,
    overlap: Annotated[float, Field(gt=0, le=1)] = 0.5,
    temperature: Annotated[float, Field(gt=0)] = 0.2,
) -> Boxes:
    """Each box as the mean of the `voters` of its class that overlap it by at least `overlap`.

    A voter weighs exp(score / `temperature`). A box without voters stays as it is.

    References
    ----------
    Gidaris and Komodakis, "Object Detection via a Multi-Region and Semantic Segmentation-Aware CNN Model", ICCV 2015.
    """
    corners = boxes.corners.copy()
    for name in np.unique(boxes.labels):
        rows, peers = np.flatnonzero(boxes.labels == name), voters[voters.labels == name]
        leads = ((peers.scores - boxes.scores[rows, None]) / temperature).clip(-30, 30)
        weights = np.exp(leads) * (iou(corners[rows], peers.corners) >= overlap)
        voted = weights.any(axis=1)
        corners[rows[voted]] = weights[voted] @ peers.corners / weights[voted].sum(axis=1, keepdims=True)
    return replace(boxes, corners=corners)


@node
def confident(boxes: Boxes, *, score: float = _LIKELY) -> Boxes:
    """The boxes that score at least `score`."""
    return boxes[boxes.scores >= score]


def _labels(model: Recognizer, names: Sequence[str]) -> list[int]:
    return [model.classes.names.index(name) for name in names]
