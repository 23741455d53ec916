"""Learning templates against the pool's hardest windows: one for each exemplar, and one for each aspect."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, node
from sightgraph_plugins.learn import fit_svm

from .aspects import Framing
from .basis import SPREAD, Basis
from .examples import TrainingSet
from .grids import Grids, Windows
from .screening import Pool, Screens

_WINDOWS_AT_ONCE = 256
_UNIT = 0.3 / SPREAD  # In this unit features are about as large as HOG's, so that the published costs apply.
_HELD_OUT = 8000  # Negatives that set the floors.

Cost = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Templates:
    """Templates of one shape. Each scores a window `x` as `sum(weights * x + squares * x**2) + bias`.

    Attributes
    ----------
    weights, squares : N×sides×rows×columns×channels
        `squares` is None for linear templates.
    floors
        The score above which each one fires.
    """

    weights: NDArray[np.float32]
    squares: NDArray[np.float32] | None
    biases: NDArray[np.float32]
    floors: NDArray[np.float32]

    def score(self, grids: Grids, windows: Windows) -> NDArray[np.float32]:
        """Windows×N×sides."""
        count, sides, rows, columns, _ = self.weights.shape
        scores = np.empty((len(windows), count * sides), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            features = grids.cut(windows[part], (rows, columns)).reshape(len(windows[part]), -1)
            np.matmul(features, self.weights.reshape(count * sides, -1).T, out=scores[part])
            if self.squares is not None:
                scores[part] += np.square(features) @ self.squares.reshape(count * sides, -1).T
        scores += self.biases.repeat(sides)
        return scores.reshape(len(windows), count, sides)


@dataclass(frozen=True)
class Ensemble:
    """The templates of each aspect."""

    templates: tuple[Templates, ...]


class _Learner:
    """One SVM while it is mined. Between passes it holds the places of its support vectors, and not their features.

    Given a `centre`, it learns a weight for each squared difference from that.
    """

    def __init__(self, positives: NDArray[np.float32], costs: tuple[float, float], centre: bool = False) -> None:
        self.positives, self.costs, self.centre = positives, costs, positives[0] if centre else None
        start = positives.mean(axis=0)
        self.weights = start * np.float32(_UNIT / max(float(np.linalg.norm(start)), 1))
        self.squares, self.bias = np.zeros_like(start), 0.0
        self.held, self.duals = np.empty((0, 4), np.int32), np.zeros(len(positives))

    def learn(self, training: TrainingSet, hard: NDArray[np.int32]) -> None:
        """Solves again with more negatives: rows of a window and its side."""
        held, count = np.concatenate([self.held, hard]), len(self.positives)
        negatives = training.grids.cut(held[:, :3], self.positives.shape[1:3])
        if (flipped := held[:, 3] == 1).any():
            negatives[flipped] = training.basis.mirrored(negatives[flipped])
        features = np.concatenate([self.positives, negatives])
        if self.centre is not None:
            features = np.square(features - self.centre) * np.float32(1 / SPREAD)
        positive = np.arange(len(features)) < count
        costs = np.where(positive, *self.costs) * _UNIT**2
        duals = np.pad(self.duals, (0, len(hard)))
        svm = fit_svm(features.reshape(len(features), -1), positive, costs, duals=duals, tolerance=0.02, passes=60)
        self.weights, self.bias = svm.weights.reshape(self.weights.shape), svm.bias
        if self.centre is not None:
            self.squares = self.weights / np.float32(SPREAD)
            self.weights = -2 * self.squares * self.centre
            self.bias += float(np.vdot(self.squares, np.square(self.centre)))
        kept = positive | (svm.duals > 0)
        self.held, self.duals = held[kept[count:]], svm.duals[kept]


@node
def train_exemplars(
    training: TrainingSet,
    framing: Framing,
    pool: Pool,
    random: np.random.Generator,
    work: Work,
    *,
    method: Literal["svm", "nearest", "distance"] = "svm",
    cost: Cost = 0.01,
    positive_cost: Cost = 0.5,
    overlap: Share = 0.2,
    windows: Annotated[int, Field(ge=1)] = 60_000,
    rounds: Annotated[int, Field(ge=1, le=20)] = 3,
    hardest: Annotated[int, Field(ge=1)] = 200,
    rate: Share = 0.002,
) -> Ensemble:
    """One template for each exemplar, with that exemplar as its only positive.

    A pass scores a fresh part of the pool against all exemplars of an aspect with one matrix product. Each adds its
    hardest windows to its support vectors, and solves again from its last solution.

    Parameters
    ----------
    method
        `svm` is the Exemplar-SVM. `nearest` is the exemplar's own features, with no learning. `distance` is an SVM
        on squared differences from the exemplar, which learns a diagonal distance.
    cost, positive_cost
        The C of each negative, and of the exemplar.
    overlap
        The highest IoU that a negative has with an object of the class.
    windows, rounds
        The most negatives that are scored, and the passes that they are divided into.
    hardest
        The most negatives that an exemplar adds in a pass.
    rate
        The share of negatives on which an exemplar fires.

    Notes
    -----
    The paper mines whole photos without the class, and lets an exemplar fire above −1.

    References
    ----------
    Malisiewicz, Gupta and Efros, "Ensemble of Exemplar-SVMs for Object Detection and Beyond", ICCV 2011.
    """
    streams = random.spawn(len(framing.aspects))

    def train(number: int) -> Templates:
        aspect = framing.aspects[number]
        negatives = streams[number].permutation(pool.negatives(number, aspect, training, overlap))
        features = training.grids.cut(framing.frames[number], aspect.shape)
        learners = [_Learner(own[None], (positive_cost, cost), method == "distance") for own in features]
        if method != "nearest":
            for part in _passes(negatives[:windows], rounds):
                _mine(learners, training, part, hardest)
        templates = _stack(learners, training.basis)
        if not len(negatives):
            return templates
        scores = templates.score(training.grids, negatives[-_HELD_OUT:])
        return replace(templates, floors=np.quantile(scores, 1 - rate, axis=(0, 2)).astype(np.float32))

    return Ensemble(tuple(work.map(train, range(len(framing.aspects)))))


@node
def train_aspects(
    training: TrainingSet,
    framing: Framing,
    pool: Pool,
    screens: Screens,
    random: np.random.Generator,
    work: Work,
    *,
    cost: Cost = 0.002,
    positive_cost: Cost = 0.15,
    overlap: Share = 0.3,
    windows: Annotated[int, Field(ge=1)] = 200_000,
    rounds: Annotated[int, Field(ge=1, le=20)] = 5,
    hardest: Annotated[int, Field(ge=1)] = 1500,
    latent: bool = True,
) -> Ensemble:
    """One SVM for each aspect, with all objects that fit its shape as positives.

    Parameters
    ----------
    cost, positive_cost
        The C of each negative, and that of each object times the square root of their number. The root keeps a rare
        class from being swamped by its negatives.
    overlap, windows, rounds, hardest
        As in `train_exemplars`.
    latent
        Before each pass, take the view and the side of each object that score best. Otherwise both sides of the
        best-fitting view are positives, as for Dalal and Triggs.

    References
    ----------
    Dalal and Triggs, "Histograms of Oriented Gradients for Human Detection", CVPR 2005.
    Felzenszwalb, Girshick, McAllester and Ramanan, "Object Detection with Discriminatively Trained Part-Based
    Models", PAMI 2010.
    """
    streams = random.spawn(len(framing.aspects))

    def train(number: int) -> Templates:
        aspect, views = framing.aspects[number], framing.views[number]
        negatives = streams[number].permutation(pool.negatives(number, aspect, training, overlap))
        sides = training.basis.sides(training.grids.cut(views.reshape(-1, 3), aspect.shape))
        choices = sides.reshape(len(views), -1, *sides.shape[2:])

        def positives(weights: NDArray[np.float32]) -> NDArray[np.float32]:
            if not latent:
                return np.concatenate(choices[:, : sides.shape[1]])
            scores = np.einsum("nvyxc,yxc->nv", choices[..., : weights.shape[2]], weights)
            best = np.argsort(-scores, axis=1, kind="stable")[:, :2]
            return np.concatenate(choices[np.arange(len(views))[:, None], best])

        costs = positive_cost / np.sqrt(len(views)) / 2, cost  # An object has two views.
        learner = _Learner(positives(screens.screens[number].weights[0]), costs)
        for part in _passes(negatives[:windows], rounds):
            _mine([learner], training, part, hardest)
            learner.positives = positives(learner.weights)
        return _stack([learner], training.basis)

    return Ensemble(tuple(work.map(train, range(len(framing.aspects)))))


def _passes(negatives: Windows, rounds: int) -> list[Windows]:
    """Parts that double in size: the first templates are poor, and find hard windows anywhere."""
    ends = np.ceil(len(negatives) * (2 ** np.arange(1, rounds) - 1) / (2**rounds - 1)).astype(int)
    return [part for part in np.split(negatives, ends) if len(part)]


def _mine(learners: list[_Learner], training: TrainingSet, windows: Windows, hardest: int) -> None:
    scores = _stack(learners, training.basis).score(training.grids, windows)
    for learner, own in zip(learners, np.ascontiguousarray(scores.swapaxes(0, 1)), strict=True):
        flat = own.ravel()
        hard = np.flatnonzero(flat >= np.partition(flat, -min(hardest, len(flat)))[-min(hardest, len(flat))])
        rows, sides = np.divmod(hard[:hardest], own.shape[1])
        learner.learn(training, np.column_stack([windows[rows], sides]).astype(np.int32))


def _stack(learners: list[_Learner], basis: Basis) -> Templates:
    weights, squares = basis.sides(np.stack([learner.weights for learner in learners])), None
    if learners[0].centre is not None:
        unsigned = replace(basis, signs=abs(basis.signs))
        squares = unsigned.sides(np.stack([learner.squares for learner in learners]))
    biases = np.array([learner.bias for learner in learners], np.float32)
    return Templates(weights, squares, biases, np.full(len(learners), -1, np.float32))
