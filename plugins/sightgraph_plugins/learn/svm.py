"""Support vector machines for dense features: linear, or with the intersection kernel. They share one solver."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import kernel

__all__ = ["LinearSvm", "fit_byte_svm", "fit_svm", "svm_objective"]

_BAD_NUMBERS = "an SVM needs finite features, and costs of 0 or more"


@dataclass(frozen=True)
class LinearSvm:
    """Scores `x` as `weights @ x + bias`. `duals` has one entry for each example: above 0 for a support vector."""

    weights: NDArray[np.float32]
    bias: float
    duals: NDArray[np.float64]


def fit_svm(
    features: NDArray[np.float32],
    positive: ArrayLike,
    costs: ArrayLike,
    *,
    duals: ArrayLike = 0.0,
    tolerance: float = 0.002,
    passes: int = 1000,
) -> LinearSvm:
    """Minimise ½|w|² + Σ cost · max(0, 1 − y(w·x + b)). The bias is not regularised.

    Parameters
    ----------
    features, positive
        N×D examples, and which of them have y = +1.
    costs
        The C of each example, or one for all.
    duals
        Where to start: an earlier solution's, with zeros for the examples that are new.
    tolerance
        It stops when the duality gap, which bounds the distance from the optimum, is this share of the objective.
    passes
        The most passes over the examples.

    Notes
    -----
    Dual coordinate descent with shrinking. The free bias is the multiplier of the dual's equality constraint in an
    augmented Lagrangian. Examples are centred first, which leaves the optimum alone and shortens the way to it.

    References
    ----------
    Hsieh, Chang, Lin, Keerthi and Sundararajan, "A Dual Coordinate Descent Method for Large-scale Linear SVM",
    ICML 2008.
    """
    signs, limits, alphas = _problem(features, positive, costs, duals)
    centre = features.mean(axis=0, dtype=np.float32)
    if not np.isfinite(centre).all():
        raise ValueError(_BAD_NUMBERS)
    centred = np.subtract(features, centre, dtype=np.float32, order="C")
    weights, bias = _descend(centred, None, signs, limits, alphas, float(tolerance), passes)
    return LinearSvm(weights, bias - float(weights @ centre), alphas)


def fit_byte_svm(
    features: NDArray[np.int8],
    positive: ArrayLike,
    costs: ArrayLike,
    *,
    knots: ArrayLike | None = None,
    duals: ArrayLike = 0.0,
    tolerance: float = 0.002,
    passes: int = 1000,
) -> LinearSvm:
    """`fit_svm` for long features of a byte a value, which it neither copies nor centres.

    Parameters
    ----------
    knots
        Rising values from 0. With them, byte `b` stands for `knots[b]` and the kernel is Σ min(x, y). The weights
        are then a table with a row for each feature, and the score is `bias + Σ weights[d, features[d]]`. It is
        exact, and its cost does not depend on the number of support vectors.

    References
    ----------
    Maji, Berg and Malik, "Classification using Intersection Kernel Support Vector Machines is Efficient", CVPR 2008.
    Wu, "A Fast Dual Method for HIK SVM Learning", ECCV 2010.
    """
    signs, limits, alphas = _problem(features, positive, costs, duals)
    features, minima = np.ascontiguousarray(features, np.int8), None
    if knots is not None:
        minima = np.minimum.outer(knots, knots).astype(np.float32)
        if minima[0, 0] or (np.diff(minima[-1]) <= 0).any() or features.min() < 0 or features.max() >= len(minima):
            raise ValueError("knots must rise from 0, and each feature must be the number of one")
    weights, bias = _descend(features, minima, signs, limits, alphas, float(tolerance), passes)
    return LinearSvm(weights if minima is None else weights.reshape(-1, len(minima)), bias, alphas)


def _problem(
    features: NDArray[Any], positive: ArrayLike, costs: ArrayLike, duals: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Each example's sign, cost and first dual."""
    signs = np.where(positive, 1.0, -1.0)
    if features.ndim != 2 or signs.shape != features.shape[:1]:
        raise ValueError(f"features of shape {features.shape} do not fit labels of shape {signs.shape}")
    if len(np.unique(signs)) < 2:
        raise ValueError("an SVM needs both positive and negative examples")
    limits = np.full(len(signs), costs, np.float64)
    if not (limits >= 0).all():
        raise ValueError(_BAD_NUMBERS)
    return signs, limits, np.full(len(signs), duals, np.float64).clip(0, limits)


def svm_objective(
    weights: NDArray[np.float32], bias: float, features: NDArray[np.float32], positive: ArrayLike, costs: ArrayLike
) -> float:
    """The value that `fit_svm` minimises."""
    losses = np.maximum(0, 1 - np.where(positive, 1, -1) * (features @ weights + bias))
    return float(weights @ weights / 2 + np.sum(losses * costs))


@kernel(fastmath=True)
def _dot(first: NDArray[Any], second: NDArray[Any]) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += np.float32(first[i]) * np.float32(second[i])
    return float(total)


@kernel(fastmath=True)
def _score(weights: NDArray[np.float32], row: NDArray[Any], minima: NDArray[np.float32] | None) -> float:
    if minima is None:
        return _dot(weights, row)
    total = np.float32(0)
    for i in range(len(row)):
        total += weights[np.uint64(i * len(minima) + row[i])]
    return float(total)


@kernel(fastmath=True)
def _row_square(row: NDArray[Any], minima: NDArray[np.float32] | None) -> float:
    if minima is None:
        return _dot(row, row)
    total = 0.0
    for knot in row:
        total += minima[-1, knot]
    return total


@kernel(fastmath=True)
def _weights_square(weights: NDArray[np.float32], minima: NDArray[np.float32] | None) -> float:
    if minima is None:
        return _dot(weights, weights)
    total = 0.0
    for start in range(0, len(weights), len(minima)):
        for knot in range(1, len(minima)):
            rise = weights[start + knot] - weights[start + knot - 1]
            total += rise * rise / (minima[-1, knot] - minima[-1, knot - 1])
    return total


@kernel(fastmath=True)
def _add(
    weights: NDArray[np.float32], factor: np.float32, row: NDArray[Any], minima: NDArray[np.float32] | None
) -> None:
    if minima is None:
        for i in range(len(weights)):
            weights[i] += factor * np.float32(row[i])
    else:
        steps, table = factor * minima, weights.reshape(len(row), len(minima))
        for i in range(len(row)):
            for knot in range(len(minima)):
                table[i, knot] += steps[np.uint8(row[i]), knot]


@kernel
def _descend(
    features: NDArray[Any],
    minima: NDArray[np.float32] | None,
    signs: NDArray[np.float64],
    limits: NDArray[np.float64],
    alphas: NDArray[np.float64],
    tolerance: float,
    passes: int,
) -> tuple[NDArray[np.float32], float]:
    """`minima` is the intersection of each two knots, or None for a linear SVM."""
    count, length = len(features), features.shape[1] * (1 if minima is None else len(minima))
    weights, squares, order = np.zeros(length, np.float32), np.empty(count), np.empty(count, np.int64)
    imbalance, stiffness = 0.0, 1e-12
    for i in range(count):
        squares[i], order[i] = _row_square(features[i], minima), i
        stiffness += 0.1 * squares[i] / count
        if alphas[i]:
            _add(weights, np.float32(alphas[i] * signs[i]), features[i], minima)
            imbalance += alphas[i] * signs[i]
    bias, active, slack, goal, state = 0.0, count, np.inf, 0.1, 1
    for _ in range(passes):
        for place in range(active - 1, 0, -1):  # Any fixed shuffle will do, so it takes no seed.
            state = state * 48271 % 2147483647
            other = state % (place + 1)
            order[place], order[other] = order[other], order[place]
        worst, place = 0.0, 0
        while place < active:
            i = order[place]
            slope = signs[i] * (_score(weights, features[i], minima) + bias + stiffness * imbalance) - 1
            place += 1
            if (alphas[i] == 0 and slope >= 0) or (alphas[i] == limits[i] and slope <= 0):
                if abs(slope) > slack:
                    place, active = place - 1, active - 1
                    order[place], order[active] = order[active], i
                continue
            worst = max(worst, abs(slope))
            alpha = min(max(alphas[i] - slope / (squares[i] + stiffness), 0.0), limits[i])
            change, alphas[i] = (alpha - alphas[i]) * signs[i], alpha
            _add(weights, np.float32(change), features[i], minima)
            imbalance += change
        bias += stiffness * imbalance
        slack = max(worst, abs(stiffness * imbalance))
        if slack < goal and abs(imbalance) <= 0.1 * goal * alphas.sum():
            half_square, loss = _weights_square(weights, minima) / 2, 0.0
            for i in range(count):
                margin = signs[i] * (_score(weights, features[i], minima) + bias)
                loss += limits[i] * max(0.0, 1 - margin)
            lower_bound = alphas.sum() - half_square - bias * imbalance
            if goal < 0.01 and half_square + loss - lower_bound <= tolerance * (half_square + loss):
                break
            active, goal = count, goal / 4
        elif worst == 0:  # Only the bias is left to move, and a stiffer penalty gets it there sooner.
            active, slack, stiffness = count, np.inf, 2 * stiffness
    return weights, bias
