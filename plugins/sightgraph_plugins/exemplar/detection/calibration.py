"""Making the scores of different exemplars comparable: by sigmoids, and by which exemplars fire together."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, node
from sightgraph_plugins.boxes import iou

from .firing import Firings, Trials

_TRUE, _FALSE, _TOGETHER = 0.5, 0.2, 0.5  # IoU of a true firing, of a false one, and of two in the same place.
_USUAL = np.array([[3.0, -3.0]])  # The slope and intercept for a class with no firings to go by.


@dataclass(frozen=True)
class Sigmoids:
    """For each class, exemplars×2: the log-odds that a firing is true are `slope * strength + intercept`."""

    lines: dict[str, NDArray[np.float32]]

    def log_odds(self, label: str, firings: Firings) -> NDArray[np.float32]:
        """Of each firing of a class."""
        slopes, intercepts = self.lines[label][firings.ids // 2].T
        return np.asarray(slopes * firings.strengths + intercepts)


@dataclass(frozen=True)
class Cooccurrence:
    """For each class, ids×ids: in row `e`, how much each id fired along with the true firings of `e`."""

    counts: dict[str, NDArray[np.float32]]


@node
def fit_sigmoids(trials: Trials, work: Work, *, pull: Annotated[float, Field(gt=0)] = 1.0) -> Sigmoids:
    """For each exemplar, the chance that a firing is true as a sigmoid of its score.

    A firing is true at an IoU of 0.5 with an object of the class, and false at 0.2 or less.

    Parameters
    ----------
    pull
        How strongly each sigmoid is drawn to the one that fits its whole class.

    Notes
    -----
    The paper minimises squared error, and mutes an exemplar with fewer than two true firings. On a small training
    set that is most of them. Here it is a logistic regression, whose prior stands in for the missing firings.
    """

    def fit(label: str) -> NDArray[np.float32]:
        overlaps = trials.overlaps[label]
        clear = (overlaps >= _TRUE) | (overlaps <= _FALSE)
        firings, true = trials.firings[label][clear], overlaps[clear] >= _TRUE
        scale = float(firings.strengths.mean()) if len(firings) else 1.0
        values = firings.strengths / scale
        whole = fit_logistic(values, true, np.zeros_like(firings.ids), _USUAL, pull)
        lines = fit_logistic(values, true, firings.ids // 2, whole.repeat(trials.counts[label], axis=0), pull)
        lines[:, 0] = lines[:, 0].clip(0.01)  # A higher score is never worse.
        return np.asarray(lines / [scale, 1], np.float32)

    return Sigmoids(dict(zip(trials.counts, work.map(fit, list(trials.counts)), strict=True)))


@node
def count_cooccurrence(trials: Trials, work: Work) -> Cooccurrence:
    """Which exemplars fire in the same place when they are right. A mirrored exemplar counts as another one.

    Each true firing shares its IoU with the object among all ids that fired there. Of an id's firings on one photo,
    only the strongest true one counts.
    """

    def count(label: str) -> NDArray[np.float32]:
        firings, overlaps = trials.firings[label], trials.overlaps[label]
        counts = np.zeros((2 * trials.counts[label],) * 2, np.float32)
        for photo in np.unique(firings.photos[overlaps >= _TRUE]):
            inside = slice(*np.searchsorted(firings.photos, np.array([photo, photo + 1], np.int32)))
            here, fits = firings[inside], overlaps[inside]
            true = np.flatnonzero(fits >= _TRUE)
            true = true[best_of_each(here.ids[true], here.strengths[true])]
            ids, contexts = context(here.boxes[true], here)
            present = contexts > 0
            counts[np.ix_(here.ids[true], ids)] += present * (fits[true] / present.sum(axis=1).clip(1))[:, None]
        return counts

    return Cooccurrence(dict(zip(trials.counts, work.map(count, list(trials.counts)), strict=True)))


def context(boxes: NDArray[np.float32], firings: Firings) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The ids that are among the firings, and boxes×ids: each one's greatest strength in the place of each box."""
    ordered = firings[np.argsort(firings.ids, kind="stable")]
    ids, starts = np.unique(ordered.ids, return_index=True)
    strengths = (iou(boxes, ordered.boxes) >= _TOGETHER) * ordered.strengths.clip(0)
    return ids, np.maximum.reduceat(strengths, starts, axis=1)


def best_of_each(groups: NDArray[Any], values: NDArray[Any]) -> NDArray[np.intp]:
    """The row of the highest value in each group, in the order of the groups."""
    order = np.argsort(-values, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def fit_logistic(
    values: NDArray[Any], true: NDArray[np.bool_], groups: NDArray[Any], prior: NDArray[Any], pull: float
) -> NDArray[np.float64]:
    """A slope and an intercept for each group: the least log loss plus `pull` / 2 · |line − prior|², by Newton."""
    lines, values = prior.astype(float), values.astype(float)

    def total(terms: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(groups, terms, len(prior))

    def loss(lines: NDArray[np.float64]) -> NDArray[Any]:
        odds = lines[groups, 0] * values + lines[groups, 1]
        return np.asarray(total(np.logaddexp(0, odds) - true * odds) + pull / 2 * np.square(lines - prior).sum(axis=1))

    least, reach = loss(lines), np.ones(len(lines))
    for _ in range(50):
        chances = 0.5 + 0.5 * np.tanh((lines[groups, 0] * values + lines[groups, 1]) / 2)
        errors, bends = chances - true, chances * (1 - chances)
        slopes = np.column_stack([total(errors * values), total(errors)]) + pull * (lines - prior)
        mixed = total(bends * values)
        curves = np.column_stack([total(bends * values**2), mixed, mixed, total(bends)]).reshape(-1, 2, 2)
        steps = np.linalg.solve(curves + pull * np.eye(2), slopes[..., None])[..., 0]
        if abs(steps).max() < 1e-3:
            break
        tried = lines - reach[:, None] * steps
        better = (losses := loss(tried)) <= least
        lines[better], least[better], reach = tried[better], losses[better], np.where(better, 1, reach / 4)
    return lines
