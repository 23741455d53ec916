"""The same solvers on a 4-connected grid of pixels."""

from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .binary import cut
from .moves import expand, swap
from .solvers import Solver
from .terms import Floats, Ints


class MoveOptions(TypedDict, total=False):
    distances: ArrayLike | None
    sweeps: int | None
    solver: Solver


def grid_terms(unary: ArrayLike, right: ArrayLike, down: ArrayLike) -> tuple[Floats, Ints, Floats]:
    """A grid's energy as a graph's unary costs, pairs and weights, with the pixels numbered row by row.

    Parameters
    ----------
    unary : H×W×K
        Each pixel's cost for each label.
    right : H×(W − 1), or one number
        The weight between each pixel and the one to its right.
    down : (H − 1)×W, or one number
        The weight between each pixel and the one below it.
    """
    costs = np.asarray(unary, np.float64)
    if costs.ndim != 3 or not costs.size:
        raise ValueError(f"unary costs need shape H×W×K and at least one value, but have shape {costs.shape}")
    height, width, count = costs.shape
    pixels = np.arange(height * width, dtype=np.int32).reshape(height, width)
    pairs, weights = [], []
    for name, given, near, step in (("right", right, pixels[:, :-1], 1), ("down", down, pixels[:-1], width)):
        if np.shape(given) not in ((), near.shape):
            raise ValueError(f"{name} needs shape {near.shape} or one number, but has shape {np.shape(given)}")
        pairs.append(np.stack([near.ravel(), near.ravel() + step], axis=1))
        weights.append(np.broadcast_to(np.asarray(given, np.float64), near.shape).ravel())
    return costs.reshape(-1, count), np.concatenate(pairs), np.concatenate(weights)


def cut_grid(unary: ArrayLike, right: ArrayLike, down: ArrayLike, *, solver: Solver = "builtin") -> NDArray[np.bool_]:
    """`cut` on the energy that `grid_terms` describes. The result is H×W."""
    return cut(*grid_terms(unary, right, down), solver=solver).reshape(np.shape(unary)[:2])


def expand_grid(
    unary: ArrayLike,
    right: ArrayLike,
    down: ArrayLike,
    *,
    start: ArrayLike | None = None,
    **options: Unpack[MoveOptions],
) -> Ints:
    """`expand` on the energy that `grid_terms` describes. `start` and the result are H×W."""
    shape = np.shape(unary)[:2]
    return expand(*grid_terms(unary, right, down), start=_flat(start, shape), **options).reshape(shape)


def swap_grid(
    unary: ArrayLike,
    right: ArrayLike,
    down: ArrayLike,
    *,
    start: ArrayLike | None = None,
    **options: Unpack[MoveOptions],
) -> Ints:
    """`swap` on the energy that `grid_terms` describes. `start` and the result are H×W."""
    shape = np.shape(unary)[:2]
    return swap(*grid_terms(unary, right, down), start=_flat(start, shape), **options).reshape(shape)


def _flat(start: ArrayLike | None, shape: tuple[int, ...]) -> ArrayLike | None:
    if start is not None and np.shape(start) != shape:
        raise ValueError(f"start needs shape {shape}, but has shape {np.shape(start)}")
    return None if start is None else np.ravel(start)
