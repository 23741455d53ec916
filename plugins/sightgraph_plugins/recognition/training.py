"""Training all classes on one pool of examples, with rounds of hard negatives."""

from contextlib import closing
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Many, Work, node
from sightgraph_plugins.learn import LinearSvm

from .classifiers import Classifiers, fit_class
from .encoding import Encoding
from .examples import FAR, Classes, Examples, Lesson, class_overlaps, varied_rows
from .pooling import box_vectors
from .shelf import Shelf

__all__ = ["train_classifiers"]

_EASY = -1.05  # A negative that scores less lies outside the margin, and would not move the SVM.
_FIRST_NEGATIVES = 1000  # Random ones for each class, beside its near misses.


class _Shelved(NamedTuple):
    """`Examples` with their vectors' places on the shelf."""

    places: NDArray[np.int64]
    signs: NDArray[np.int8]
    near: NDArray[np.bool_]


class _Pool:
    """The examples of all classes. Each vector is held once, and dropped when every class finds it easy."""

    def __init__(self, classes: Classes, encoding: Encoding, cost: float, shelf: Shelf, work: Work) -> None:
        self.encoding, self.cost, self.shelf, self.work = encoding, cost, shelf, work
        self.places = np.empty(0, np.int64)
        self.signs = np.empty((0, len(classes.names)), np.int8)
        self.duals = np.empty(self.signs.shape)

    def add(self, batches: list[_Shelved]) -> None:
        self.places = np.concatenate([self.places, *(batch.places for batch in batches)])
        self.signs = np.concatenate([self.signs, *(batch.signs for batch in batches)])
        self.duals = np.pad(self.duals, ((0, len(self.signs) - len(self.duals)), (0, 0)))

    def fit(self, negatives: NDArray[np.bool_]) -> Classifiers:
        """Trains each class on its positives and its column of `negatives`, from where it last ended."""

        def fit_one(label: int) -> LinearSvm:
            positive = self.signs[:, label] > 0
            rows = np.flatnonzero(positive | negatives[:, label])
            vectors = self.shelf.get(self.places[rows])
            svm = fit_class(vectors, positive[rows], self.cost, self.encoding, self.duals[rows, label])
            self.duals[:, label] = 0
            self.duals[rows, label] = svm.duals
            return svm

        return Classifiers.of(self.work.map(fit_one, range(self.signs.shape[1])))

    def refit(self, classifiers: Classifiers, limits: NDArray[np.int64]) -> Classifiers:
        """Trains each class again on its support vectors and at most `limits` of its hardest other negatives."""
        batches = np.split(self.places, range(classifiers.batch, len(self.places), classifiers.batch))
        scores = np.concatenate(self.work.map(lambda batch: classifiers.score(self.shelf.get(batch)), batches))
        scores[(self.signs >= 0) | (self.duals > 0)] = -np.inf
        cuts = np.sort(scores, axis=0)[-limits.clip(1, len(scores)), np.arange(len(limits))].clip(_EASY)
        negatives = (scores >= cuts) | ((self.signs < 0) & (self.duals > 0))
        kept = (negatives | (self.signs > 0) | (scores > _EASY)).any(axis=1)
        self.shelf.vacate(self.places[~kept])
        self.places, self.signs, self.duals = self.places[kept], self.signs[kept], self.duals[kept]
        return self.fit(negatives[kept])


@node
def train_classifiers(
    examples: Many[Examples],
    lessons: Many[Lesson],
    classes: Classes,
    encoding: Encoding,
    random: np.random.Generator,
    work: Work,
    *,
    cost: Annotated[float, Field(gt=0)] = 10.0,
    rounds: Annotated[int, Field(ge=0)] = 3,
    share: Annotated[float, Field(gt=0, le=1)] = 1 / 3,
    searched: Annotated[int, Field(ge=1)] = 500,
    per_class: Annotated[int, Field(ge=1)] = 2,
    per_positive: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 2.0,
    absent_only: bool = False,
    limit: Annotated[int, Field(ge=1)] = 2000,
) -> Classifiers:
    """An SVM for each class, from the first examples and then from the mistakes that it makes on the photos.

    Parameters
    ----------
    cost
        The SVMs' C, for vectors of length 1.
    rounds
        How often to search for hard negatives and train again.
    share
        The share of the photos that a round searches. The next round goes on from there.
    searched
        How many of a photo's proposals to search.
    per_class
        The most negatives that a photo gives a class in a round.
    per_positive
        For each positive of a class, `limit` rises by this, and so does the sum of `per_class` over the photos.
        A common class then gets negatives in proportion, and raises fewer false alarms.
    absent_only
        Take a class's negatives only from photos without it, as the paper does. Otherwise any box is one that
        overlaps the class's objects by under 30%.
    limit
        The most negatives that join a class's support vectors in one training.

    Notes
    -----
    The paper trains each class alone. Here one search serves them all, and a box that one class found hard is
    offered to the others too. The examples wait in a temporary file, and only the classes being fitted are in memory.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """

    def hard_negatives(classifiers: Classifiers, key: str) -> _Shelved:
        lesson = lessons[key]
        photo, corners, objects = lesson.photo, lesson.proposals.corners[:searched], lesson.truth
        scores = classifiers.score_boxes(photo, corners, encoding)
        negative = class_overlaps(corners, objects, classes) < FAR
        if absent_only:
            negative &= ~np.isin(classes.names, objects.labels)
        chosen: set[int] = set()
        for column, allowed, quota in zip(scores.T, negative.T, quotas, strict=True):
            hard = np.flatnonzero(allowed & (column > _EASY))
            chosen.update(hard[varied_rows(corners[hard], column[hard], 0.5, quota)])
        rows = sorted(chosen)
        signs = -negative[rows].astype(np.int8)
        return _Shelved(shelf.put(box_vectors(photo, corners[rows], encoding)), signs, np.zeros(signs.shape, bool))

    with closing(Shelf()) as shelf:
        pool = _Pool(classes, encoding, cost, shelf, work)
        first = [_Shelved(shelf.put(batch.vectors), batch.signs, batch.near) for batch in examples.values()]
        near = np.concatenate([batch.near for batch in first])
        pool.add(first)
        if not (pool.signs > 0).any():
            raise ValueError("no training box lies inside its photo")
        extra = (per_positive * (pool.signs > 0).sum(axis=0)).astype(np.int64)
        quotas, limits = (per_class + extra // len(lessons)).tolist(), limit + extra
        others = (pool.signs < 0) & (random.random((len(near), 1)) * len(near) < _FIRST_NEGATIVES)
        classifiers = pool.refit(pool.fit(near | others), limits)

        keys, count = random.permutation(list(lessons)), int(np.ceil(share * len(lessons)))
        for number in range(rounds):
            turn = np.roll(keys, -number * count)[:count].tolist()
            pool.add(work.map(partial(hard_negatives, classifiers), turn))
            classifiers = pool.refit(classifiers, limits)
        return classifiers
