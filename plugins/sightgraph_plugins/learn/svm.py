"""The linear support vector machine, for dense features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import kernel

__all__ = ["LinearSvm", "fit_svm", "svm_objective"]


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
    signs = np.where(positive, 1.0, -1.0)
    if features.ndim != 2 or signs.shape != features.shape[:1]:
        raise ValueError(f"features of shape {features.shape} do not fit labels of shape {signs.shape}")
    if len(np.unique(signs)) < 2:
        raise ValueError("an SVM needs both positive and negative examples")
    limits = np.full(len(signs), costs, np.float64)
    centre = features.mean(axis=0, dtype=np.float32)
    if not (np.isfinite(centre).all() and (limits >= 0).all()):
        raise ValueError("an SVM needs finite features, and costs of 0 or more")
    alphas = np.full(len(signs), duals, np.float64).clip(0, limits)
    centred = np.subtract(features, centre, dtype=np.float32, order="C")
    weights, bias = _descend(centred, signs, limits, alphas, float(tolerance), passes)
    return LinearSvm(weights, bias - float(weights @ centre), alphas)


def svm_objective(
    weights: NDArray[np.float32], bias: float, features: NDArray[np.float32], positive: ArrayLike, costs: ArrayLike
) -> float:
    """The value that `fit_svm` minimises."""
    losses = np.maximum(0, 1 - np.where(positive, 1, -1) * (features @ weights + bias))
    return float(weights @ weights / 2 + np.sum(losses * costs))


@kernel(fastmath=True)
def _dot(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@kernel(fastmath=True)
def _add(target: NDArray[np.float32], factor: np.float32, row: NDArray[np.float32]) -> None:
    for i in range(len(target)):
        target[i] += factor * row[i]


@kernel
def _descend(
    features: NDArray[np.float32],
    signs: NDArray[np.float64],
    limits: NDArray[np.float64],
    alphas: NDArray[np.float64],
    tolerance: float,
    passes: int,
) -> tuple[NDArray[np.float32], float]:
    count = len(features)
    weights, squares, order = np.zeros(features.shape[1], np.float32), np.empty(count), np.empty(count, np.int64)
    imbalance, stiffness = 0.0, 1e-12
    for i in range(count):
        squares[i], order[i] = _dot(features[i], features[i]), i
        stiffness += 0.1 * squares[i] / count
        if alphas[i]:
            _add(weights, np.float32(alphas[i] * signs[i]), features[i])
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
            slope = signs[i] * (_dot(weights, features[i]) + bias + stiffness * imbalance) - 1
            place += 1
            if (alphas[i] == 0 and slope >= 0) or (alphas[i] == limits[i] and slope <= 0):
                if abs(slope) > slack:
                    place, active = place - 1, active - 1
                    order[place], order[active] = order[active], i
                continue
            worst = max(worst, abs(slope))
            alpha = min(max(alphas[i] - slope / (squares[i] + stiffness), 0.0), limits[i])
            change, alphas[i] = (alpha - alphas[i]) * signs[i], alpha
            _add(weights, np.float32(change), features[i])
            imbalance += change
        bias += stiffness * imbalance
        slack = max(worst, abs(stiffness * imbalance))
        if slack < goal and abs(imbalance) <= 0.1 * goal * alphas.sum():
            half_square, loss = _dot(weights, weights) / 2, 0.0
            for i in range(count):
                margin = signs[i] * (_dot(weights, features[i]) + bias)
                loss += limits[i] * max(0.0, 1 - margin)
            lower_bound = alphas.sum() - half_square - bias * imbalance
            if goal < 0.01 and half_square + loss - lower_bound <= tolerance * (half_square + loss):
                break
            active, goal = count, goal / 4
        elif worst == 0:  # Only the bias is left to move, and a stiffer penalty gets it there sooner.
            active, slack, stiffness = count, np.inf, 2 * stiffness
    return weights, bias
