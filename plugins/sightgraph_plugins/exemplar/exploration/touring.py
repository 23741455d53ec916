"""An order in which each photo resembles the next."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import Table, kernel, node

from .similarity import Similarity


@node
def plan_tour(similarity: Similarity) -> Table:
    """Every photo once: `key` in visiting order, and as `similarity` that of the step to it, or its own if first."""
    affinity = similarity.affinity()
    order = shortest_walk(-affinity)
    before = np.concatenate([order[:1], order[:-1]])
    return Table({"key": [similarity.keys[photo] for photo in order], "similarity": affinity[before, order].round(3)})


def shortest_walk(costs: NDArray[np.float32]) -> NDArray[np.intp]:
    """A cheap path through all the points of a symmetric matrix of costs. It need not end where it began.

    The cheapest steps that leave it a path are taken first. Stretches are then reversed while that saves (2-opt).

    Notes
    -----
    networkx's solvers take minutes on a thousand points, or else only walk to the nearest unvisited one.
    """
    firsts, seconds = np.triu_indices(len(costs), 1)
    cheapest = np.argsort(costs[firsts, seconds], kind="stable")
    # A stop that costs nothing to reach closes the path into a loop, whose ends need no special cases.
    loop = np.concatenate([[len(costs)], _greedy_path(firsts[cheapest], seconds[cheapest], len(costs)), [len(costs)]])
    _uncross(loop, np.pad(costs.astype(np.float32), (0, 1)))
    return loop[1:-1]


@kernel
def _greedy_path(firsts: NDArray[np.intp], seconds: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    links, far_end = np.full((count, 2), -1), np.arange(count)
    for step in range(len(firsts)):
        a, b = firsts[step], seconds[step]
        if links[a, 1] < 0 and links[b, 1] < 0 and far_end[a] != b:
            links[a, int(links[a, 0] >= 0)], links[b, int(links[b, 0] >= 0)] = b, a
            start, end = far_end[a], far_end[b]
            far_end[start], far_end[end] = end, start
    path, before, here = np.empty(count, np.intp), -1, int(np.argmin(links[:, 1]))
    for place in range(count):
        path[place] = here
        before, here = here, links[here, int(links[here, 0] == before)]
    return path


@kernel
def _uncross(loop: NDArray[np.intp], costs: NDArray[np.float32]) -> None:
    improved = True
    while improved:
        improved = False
        for first in range(1, len(loop) - 2):
            for last in range(first + 1, len(loop) - 1):
                a, b, c, d = loop[first - 1], loop[first], loop[last], loop[last + 1]
                if costs[a, c] + costs[b, d] < costs[a, b] + costs[c, d]:
                    for i in range((last - first + 1) // 2):
                        loop[first + i], loop[last - i] = loop[last - i], loop[first + i]
                    improved = True
