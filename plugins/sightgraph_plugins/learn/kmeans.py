"""k-means and nearest centres. Both give the same bytes on any number of threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Work, kernel

__all__ = ["fit_kmeans", "nearest_centers"]

_SCORES_AT_ONCE = 1 << 18  # A block of points × centres that stays in the processor's cache.
_POINTS_PER_TASK = 8192
_EPSILON = float(np.finfo(np.float32).eps)


def fit_kmeans(
    points: NDArray[Any],
    count: int,
    random: np.random.Generator,
    work: Work | None = None,
    *,
    iterations: int = 25,
    tolerance: float = 1e-3,
) -> NDArray[np.float32]:
    """`count` centres for the rows of `points`, or one for each distinct row if there are fewer.

    Lloyd's algorithm from a k-means++ start. It ends after `iterations` rounds, or once a round moves no more
    than the share `tolerance` of the points to another centre.

    Notes
    -----
    scikit-learn's centres depend on its thread count, and it cannot share its work with a run's workers.

    References
    ----------
    Arthur and Vassilvitskii, "k-means++: The Advantages of Careful Seeding", SODA 2007.
    """
    points = _matrix(points)
    if count < 1 or len(points) == 0:
        raise ValueError(f"k-means needs at least one point and one centre, but has {len(points)} and {count}")
    centers, labels = _first_centers(points, count, random), np.full(len(points), -1, np.int32)
    for _ in range(iterations):
        previous, labels = labels, nearest_centers(points, centers, work)
        centers = _means(points, labels, centers)
        if np.mean(labels != previous) <= tolerance:
            break
    return centers


def nearest_centers(points: NDArray[Any], centers: NDArray[Any], work: Work | None = None) -> NDArray[np.int32]:
    """For each row of `points`, the row of `centers` at the least Euclidean distance. The first wins a tie."""
    centers = _matrix(centers)
    if len(centers) == 0 or points.shape[1:] != centers.shape[1:]:
        raise ValueError(f"points of shape {points.shape} cannot be assigned to centres of shape {centers.shape}")
    halves = np.square(centers).sum(axis=1) / 2
    columns, rows = np.ascontiguousarray(centers.T), max(128, _SCORES_AT_ONCE // len(centers))
    labels = np.empty(len(points), np.int32)

    def assign(first: int) -> None:
        last = min(first + _POINTS_PER_TASK, len(points))
        for start in range(first, last, rows):
            block = _matrix(points[start : min(start + rows, last)])
            _choose(block, centers, block @ columns, halves, labels[start : start + len(block)])

    (work or Work()).map(assign, range(0, len(points), _POINTS_PER_TASK))
    return labels


def _matrix(values: NDArray[Any]) -> NDArray[np.float32]:
    """Read-only float32 rows, so that each kernel compiles once."""
    matrix = np.ascontiguousarray(values, np.float32).view()
    if matrix.ndim != 2 or (values.dtype.kind == "f" and not np.isfinite(matrix).all()):
        raise ValueError("points and centres must be matrices of finite numbers")
    matrix.flags.writeable = False
    return matrix


def _first_centers(points: NDArray[np.float32], count: int, random: np.random.Generator) -> NDArray[np.float32]:
    """Each pick reads every candidate, so a sample stands for the points unless it has too few distinct ones."""
    draws = random.random(min(count, len(points)))
    sample = _matrix(points[random.permutation(len(points))[: max(4 * count, 4096)]])
    centers = _spread(sample, draws)
    return centers if len(centers) == len(draws) else _spread(points, draws)


@kernel(fastmath={"reassoc", "contract"})
def _squared_distance(a: NDArray[np.float32], b: NDArray[np.float32]) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return total


@kernel
def _spread(points: NDArray[np.float32], draws: NDArray[np.float64]) -> NDArray[np.float32]:
    """A point for each draw, picked with a chance in proportion to its squared distance from earlier picks."""
    centers, gaps = np.empty((len(draws), points.shape[1]), np.float32), np.ones(len(points))
    for center in range(len(draws)):
        running = np.cumsum(gaps)
        if running[-1] == 0:
            return centers[:center]
        pick = 0
        while pick < len(points) - 1 and running[pick] <= draws[center] * running[-1]:
            pick += 1
        for i in range(points.shape[1]):
            centers[center, i] = points[pick, i]
        for point in range(len(points)):
            gap = _squared_distance(points[point], points[pick])
            if center == 0 or gap < gaps[point]:
                gaps[point] = gap
    return centers


@kernel
def _choose(
    points: NDArray[np.float32],
    centers: NDArray[np.float32],
    products: NDArray[np.float32],
    halves: NDArray[np.float32],
    labels: NDArray[np.int32],
) -> None:
    """BLAS rounds `products` in its own way, so they only shortlist: true distances decide among near ties."""
    widest, lowest = halves.max(), np.empty(1, np.float32)
    bits, lowest_bits = products.view(np.int32), lowest.view(np.int32)  # They sort as floats, and vectorize.
    for point in range(len(points)):
        costs, half = products[point], np.float32(0)
        for value in points[point]:
            half += value * value / np.float32(2)
        rounding = np.float32(4 * _EPSILON * (points.shape[1] + 2) * (half + widest))
        for center in range(len(costs)):
            costs[center] = abs(halves[center] - costs[center] + half)
        low = bits[point, 0]
        for center in range(len(costs)):
            low = min(low, bits[point, center])
        lowest_bits[0] = low
        limit = lowest[0] + rounding
        rivals = chosen = np.int32(0)
        for center in range(len(costs)):
            close = np.int32(costs[center] <= limit)
            rivals, chosen = np.int32(rivals + close), np.int32(chosen + close * center)
        if rivals != 1:
            chosen, least = np.int32(0), np.float32(np.inf)
            for center in range(len(costs)):
                if costs[center] <= limit:
                    gap = _squared_distance(points[point], centers[center])
                    if gap < least:
                        chosen, least = np.int32(center), gap
        labels[point] = chosen


@kernel
def _means(points: NDArray[np.float32], labels: NDArray[np.int32], centers: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of each centre's points. A centre that has none stays where it is."""
    sums, sizes, means = np.zeros(centers.shape), np.zeros(len(centers)), centers.copy()
    for point in range(len(points)):
        sizes[labels[point]] += 1
        total, row = sums[labels[point]], points[point]
        for i in range(len(row)):
            total[i] += row[i]
    for center in range(len(centers)):
        if sizes[center]:
            for i in range(points.shape[1]):
                means[center, i] = sums[center, i] / sizes[center]
    return means
