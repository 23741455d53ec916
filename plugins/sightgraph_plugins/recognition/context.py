"""Which classes a photo as a whole is likely to hold."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Many, Work, node

from .classifiers import Classifiers, fit_class
from .encoding import Encoding, Photo
from .examples import Classes, Lesson
from .pooling import box_vectors

__all__ = ["Scene", "describe_scene", "train_scenes"]


@dataclass(frozen=True, eq=False)
class Scene:
    """The vector of a whole photo, and the labels of its objects."""

    vector: NDArray[np.int8]
    labels: tuple[str, ...]


def scene_vector(photo: Photo, encoding: Encoding) -> NDArray[np.int8]:
    """One row, for the box around everything."""
    return box_vectors(photo, np.array([[0, 0, photo.width, photo.height]]), encoding)


@node
def describe_scene(lesson: Lesson, encoding: Encoding) -> Scene:
    """A training photo as one example."""
    return Scene(scene_vector(lesson.photo, encoding), tuple(lesson.truth.labels.tolist()))


@node
def train_scenes(
    scenes: Many[Scene], classes: Classes, encoding: Encoding, work: Work, *, cost: Annotated[float, Field(gt=0)] = 3.0
) -> Classifiers:
    """For each class, an SVM that tells the photos with it from those without. `cost` is its C."""
    gathered = list(scenes.values())
    vectors = np.concatenate([scene.vector for scene in gathered])
    present = [np.array([name in scene.labels for scene in gathered]) for name in classes.names]
    return Classifiers.of(work.map(lambda positive: fit_class(vectors, positive, cost, encoding), present))
