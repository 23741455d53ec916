"""Scoring every window of a grid, which is where both search and detection spend their time."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel


@kernel(fastmath=True)
def correlate(grid: NDArray[np.float32], weights: NDArray[np.float32], height: int, width: int) -> NDArray[np.float32]:
    """Templates×rows×columns: the score of every window that lies inside the grid.

    In a copy of a strip as wide as the template, each window is one contiguous run. Four windows meet two
    templates at a time, so that six loads feed eight multiplications.
    """
    count, size, run = weights.shape[0], weights.shape[1], width * grid.shape[2]
    rows, columns = grid.shape[0] - height + 1, grid.shape[1] - width + 1
    scores = np.empty((count, rows + 3, columns), np.float32)
    lines, strip = grid.reshape(grid.shape[0], -1), np.zeros((grid.shape[0] + 3) * run, np.float32)
    for x in range(columns):
        for y in range(len(lines)):
            source, target = lines[y, x * grid.shape[2] :], strip[y * run :]
            for i in range(run):
                target[i] = source[i]
        for t in range(0, count, 2):
            u = min(t + 1, count - 1)
            first, second = weights[t], weights[u]
            for y in range(0, rows, 4):
                a, b, c, d = strip[y * run :], strip[(y + 1) * run :], strip[(y + 2) * run :], strip[(y + 3) * run :]
                a1 = b1 = c1 = d1 = a2 = b2 = c2 = d2 = np.float32(0)
                for i in range(size):
                    v, w = first[i], second[i]
                    a1, b1, c1, d1 = a1 + a[i] * v, b1 + b[i] * v, c1 + c[i] * v, d1 + d[i] * v
                    a2, b2, c2, d2 = a2 + a[i] * w, b2 + b[i] * w, c2 + c[i] * w, d2 + d[i] * w
                scores[t, y, x], scores[t, y + 1, x], scores[t, y + 2, x], scores[t, y + 3, x] = a1, b1, c1, d1
                scores[u, y, x], scores[u, y + 1, x], scores[u, y + 2, x], scores[u, y + 3, x] = a2, b2, c2, d2
    return scores[:, :rows]
