"""Tree-reweighted min-sum belief propagation on two layers of a grid: the flow's x parts, and its y parts."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

Floats = NDArray[np.float32]

# A node's inbox has a slot for each sender: its four neighbours, and its twin in the other layer.
_LEFT, _ABOVE, _RIGHT, _BELOW, _TWIN = range(5)


@kernel(fastmath=True)
def propagate(
    costs: Floats, centres: NDArray[np.int32], smoothness: float, cutoff: float, pull: float, sweeps: int
) -> NDArray[np.int32]:
    """The whole-pixel flow, within a window round `centres`, of nearly least energy.

    Each part of a vector costs `pull` for each pixel of its length, and `smoothness` for each pixel by which it differs
    from a neighbour's, up to `cutoff`.

    Parameters
    ----------
    costs : H×W×n×n
        At `[y, x, j, i]`, the cost of the vector `centres[y, x] + (i, j) - n // 2`.
    sweeps
        Each sends messages right and down in reading order, and then left and up in the reverse.
    """
    height, width, count = costs.shape[:3]
    slope, cap, radius = np.float32(smoothness), np.float32(cutoff), count // 2
    # A row and a column each get half of a belief. Given all of it, the first corner's choice floods the grid.
    share = np.float32(0.5 if height > 1 and width > 1 else 1)
    inbox = np.zeros((height, width, 2, 5, count), np.float32)
    own, spread = np.empty((2, count), np.float32), np.empty(count, np.float32)
    flow = np.empty((height, width, 2), np.int32)
    for turn in range(2 * sweeps + 1):
        way = 1 - 2 * (turn % 2)
        for y in range(height) if way > 0 else range(height - 1, -1, -1):
            for x in range(width) if way > 0 else range(width - 1, -1, -1):
                for layer in range(2):
                    for i in range(count):
                        total = np.float32(pull) * np.float32(abs(centres[y, x, layer] + i - radius))
                        for slot in range(_TWIN):
                            total += inbox[y, x, layer, slot, i]
                        own[layer, i] = total
                if turn == 2 * sweeps:
                    i, j = _best(costs, y, x, own)
                    flow[y, x, 0], flow[y, x, 1] = centres[y, x, 0] + i - radius, centres[y, x, 1] + j - radius
                    continue
                _exchange(costs, y, x, own, inbox)
                for axis in range(2):
                    row, column = y + way * axis, x + way * (1 - axis)
                    if 0 <= row < height and 0 <= column < width:
                        to, back = (_LEFT + axis, _RIGHT + axis) if way > 0 else (_RIGHT + axis, _LEFT + axis)
                        for layer in range(2):
                            for i in range(count):
                                belief = own[layer, i] + inbox[y, x, layer, _TWIN, i]
                                spread[i] = share * belief - inbox[y, x, layer, back, i]
                            least = _lower_envelope(spread, slope)
                            shift = centres[row, column, layer] - centres[y, x, layer]
                            for i in range(count):
                                near = min(max(i + shift, 0), count - 1)
                                value = spread[np.uint64(near)] - least + slope * np.float32(abs(i + shift - near))
                                inbox[row, column, layer, to, i] = min(value, cap)
    return flow


@kernel(inline="always")
def _exchange(costs: Floats, y: int, x: int, own: Floats, inbox: Floats) -> None:
    """The messages between a pixel's two nodes, through the matching cost that ties them."""
    for i in range(own.shape[1]):
        to_x, to_y = costs[y, x, 0, i] + own[1, 0], costs[y, x, i, 0] + own[0, 0]
        for j in range(1, own.shape[1]):
            to_x, to_y = min(to_x, costs[y, x, j, i] + own[1, j]), min(to_y, costs[y, x, i, j] + own[0, j])
        inbox[y, x, 0, _TWIN, i], inbox[y, x, 1, _TWIN, i] = to_x, to_y


@kernel(inline="always")
def _lower_envelope(values: Floats, slope: np.float32) -> np.float32:
    """Lowers each value to the least `values[j] + slope·|i − j|`, and gives the least of all."""
    running = least = values[0]
    for i in range(1, len(values)):
        running = values[i] = min(values[i], running + slope)
        least = min(least, running)
    for i in range(len(values) - 2, -1, -1):
        running = values[i] = min(values[i], running + slope)
    return np.float32(least)


@kernel
def _best(costs: Floats, y: int, x: int, own: Floats) -> tuple[int, int]:
    """Both parts are chosen together: where two vectors tie, separate choices could mix them."""
    least, best = costs[y, x, 0, 0] + own[0, 0] + own[1, 0], (0, 0)
    for j in range(own.shape[1]):
        for i in range(own.shape[1]):
            total = costs[y, x, j, i] + own[0, i] + own[1, j]
            if total < least:
                least, best = total, (i, j)
    return best
