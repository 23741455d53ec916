"""The terms of an energy, checked before any solver sees them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]

LARGEST = 1e150  # Sums and products of such costs stay finite.


def energy(
    labels: ArrayLike, unary: ArrayLike, pairs: ArrayLike, weights: ArrayLike, *, distances: ArrayLike | None = None
) -> float:
    """The cost of N labels: Σ unary[i, label i] + Σ weight · distances[label i, label j]. See `expand`."""
    costs, ends, strengths = checked_terms(unary, pairs, weights)
    chosen = checked_labels(labels, costs)
    apart = checked_distances(distances, costs.shape[1])[chosen[ends[:, 0]], chosen[ends[:, 1]]]
    return float(costs[np.arange(len(costs)), chosen].sum() + (strengths[apart > 0] * apart[apart > 0]).sum())


def checked_terms(unary: ArrayLike, pairs: ArrayLike, weights: ArrayLike) -> tuple[Floats, Ints, Floats]:
    costs = checked_unary(unary)
    ends = checked_pairs(pairs, len(costs))
    return costs, ends, checked_weights(weights, len(ends))


def checked_weights(weights: ArrayLike, count: int) -> Floats:
    strengths = checked_costs(weights, "weights")
    if strengths.shape != (count,):
        raise ValueError(f"weights need one value for each of {count} pairs, but have shape {strengths.shape}")
    if strengths.min(initial=0) < 0:
        raise ValueError(f"weights cannot be negative, but pair {strengths.argmin()} has {strengths.min():g}")
    return strengths


def checked_costs(values: ArrayLike, name: str) -> Floats:
    costs = _frozen(values, np.float64)
    low, high = costs.min(initial=0), costs.max(initial=0)
    if np.isnan(low):
        raise ValueError(f"{name} cannot hold NaN")
    if low < -LARGEST or (high > LARGEST and costs[costs < np.inf].max(initial=0) > LARGEST):
        raise ValueError(f"{name} must lie within ±{LARGEST:g}, or be +inf for a hard constraint")
    return costs


def checked_unary(unary: ArrayLike) -> Floats:
    costs = checked_costs(unary, "unary costs")
    if costs.ndim != 2 or not costs.shape[1]:
        raise ValueError(f"unary costs need shape N×K with at least one label, but have shape {costs.shape}")
    if costs.max(initial=0) == np.inf and (stuck := np.isinf(costs).all(axis=1)).any():
        raise ValueError(f"node {stuck.argmax()} has an infinite cost for every label")
    return costs


def checked_pairs(pairs: ArrayLike, nodes: int) -> Ints:
    ends = np.asarray(pairs)
    if not ends.size:
        return _frozen(np.empty((0, 2)), np.int32)
    if ends.ndim != 2 or ends.shape[1] != 2 or ends.dtype.kind not in "iu":
        raise ValueError(f"pairs must be P×2 integers, but are {ends.dtype} of shape {ends.shape}")
    for end in (ends.min(), ends.max()):
        if not 0 <= end < nodes:
            raise ValueError(f"a pair names node {end}, but there are {nodes} nodes, numbered from 0")
    if (loops := ends[:, 0] == ends[:, 1]).any():
        raise ValueError(f"pair {loops.argmax()} joins a node to itself")
    return _frozen(ends, np.int32)


def checked_labels(labels: ArrayLike, unary: Floats) -> Ints:
    """A copy that may be changed."""
    chosen, (nodes, count) = np.asarray(labels), unary.shape
    if chosen.shape != (nodes,) or chosen.dtype.kind not in "biu":
        raise ValueError(f"labels must be {nodes} integers, but are {chosen.dtype} of shape {chosen.shape}")
    if nodes and not 0 <= chosen.min() <= chosen.max() < count:
        raise ValueError(f"labels must lie between 0 and {count - 1}, but run from {chosen.min()} to {chosen.max()}")
    return chosen.astype(np.int32)


def checked_distances(distances: ArrayLike | None, count: int) -> Floats:
    table = checked_costs(1 - np.eye(count) if distances is None else distances, "distances")
    if table.shape != (count, count):
        raise ValueError(f"distances need shape {count}×{count}, but have shape {table.shape}")
    if table.min() < 0 or table.max() == np.inf or table.diagonal().any():
        raise ValueError("distances must be finite and not negative, and 0 from each label to itself")
    return table


def finite_weights(unary: Floats, weights: Floats, distances: Floats) -> Floats:
    """`weights`, with each infinite one lowered to more than breaking it could ever gain."""
    hard = np.isinf(weights)
    if not hard.any():
        return weights
    spread = np.where(np.isinf(unary), -np.inf, unary).max(axis=1) - unary.min(axis=1)
    gain = spread.sum() + weights[~hard].sum() * distances.max()
    least = distances[distances > 0].min(initial=1)
    return _frozen(np.where(hard, 2 * gain / least or 1, weights), np.float64)


def _frozen(values: ArrayLike, dtype: type) -> NDArray[Any]:
    """A contiguous read-only view, so that numba compiles each kernel once."""
    view: NDArray[Any] = np.asarray(values, dtype, order="C").view()
    view.flags.writeable = False
    return view
