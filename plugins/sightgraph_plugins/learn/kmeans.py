"""k-means and nearest centres. Both give the same bytes on any number of threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Work, kernel

__all__ = ["fit_kmeans", "nearest_centers"]

_SCORES_AT_ONCE = 1 << 18  # A block of points × centres that stays in the processor's cache.
_POINTS_PER_TASK = 8192
_EPSILON = float(np.finfo(np.float32).eps)
_SKETCH_FROM = (1024, 256, 96)  # With fewer points, centres or dimensions, sketches cost more than they save.
_MOST_LEFT_OUT = 0.25  # Of the centres' variance. Beyond it, sketches rule out too few centres.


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
    """For each row of `points`, the row of `centers` at the least Euclidean distance. The first wins a tie.

    Notes
    -----
    One matrix product bounds all distances from below, and true distances decide among the centres that this leaves.
    Long vectors enter the product as sketches of a quarter of their length, where those hold most of their variance.
    """
    centers = _matrix(centers)
    if len(centers) == 0 or points.shape[1:] != centers.shape[1:]:
        raise ValueError(f"points of shape {points.shape} cannot be assigned to centres of shape {centers.shape}")
    halves = np.square(centers).sum(axis=1) / 2
    axes = _main_axes(centers) if np.greater_equal((len(points), *centers.shape), _SKETCH_FROM).all() else None
    columns, rows = np.ascontiguousarray(_sketch(centers, axes).T), max(128, _SCORES_AT_ONCE // len(centers))
    labels = np.empty(len(points), np.int32)

    def assign(first: int) -> None:
        last = min(first + _POINTS_PER_TASK, len(points))
        for start in range(first, last, rows):
            block = _matrix(points[start : min(start + rows, last)])
            _choose(block, centers, _sketch(block, axes) @ columns, halves, labels[start : start + len(block)])

    (work or Work()).map(assign, range(0, len(points), _POINTS_PER_TASK))
    return labels


def _main_axes(centers: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """Orthonormal columns that nearly span the centres, and one of zeros. Two rounds of subspace iteration."""
    axes = centers[np.linspace(0, len(centers) - 1, centers.shape[1] // 4 - 1).astype(int)].T
    for _ in range(2):
        axes = np.linalg.qr(centers.T @ (centers @ axes).astype(float))[0].astype(np.float32)
    spread = centers - centers.mean(axis=0)
    if np.square(spread @ axes).sum() > (1 - _MOST_LEFT_OUT) * np.square(spread).sum():
        return np.pad(axes, ((0, 0), (0, 1)))
    return None


def _sketch(vectors: NDArray[np.float32], axes: NDArray[np.float32] | None) -> NDArray[np.float32]:
    """Each vector along `axes`, then the length of the rest. Two sketches' product is no less than the vectors'."""
    if axes is None:
        return vectors
    sketches = vectors @ axes
    _add_rests(vectors, sketches)
    return sketches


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


@kernel(fastmath={"reassoc", "contract"})
def _square(vector: NDArray[np.float32]) -> np.float32:
    total = np.float32(0)
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@kernel
def _add_rests(vectors: NDArray[np.float32], sketches: NDArray[np.float32]) -> None:
    longer = 1 + 4 * _EPSILON * vectors.shape[1]  # So that rounding cannot shorten a rest.
    for row in range(len(vectors)):
        sketches[row, -1] = np.sqrt(max(longer * _square(vectors[row]) - _square(sketches[row]), 0))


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
    """BLAS rounds `products` in its own way, so they only shortlist: true distances decide."""
    count, widest, bits = len(centers), halves.max(), products.view(np.int32)  # They sort as floats, and vectorize.
    numbering = np.int32(2 ** int(np.ceil(np.log2(count))) - 1)  # The lowest bits make room for a centre's number.
    close = np.zeros(count + 7 & -8, np.uint8)
    eights, rivals = close.view(np.uint64), np.empty(count + 8, np.uint32)
    for point in range(len(points)):
        costs, half = products[point], _square(points[point]) / np.float32(2)
        for center in range(count):
            costs[center] = max(halves[center] - costs[center] + half, np.float32(0))
        lowest = np.int32(2**31 - 1)
        for center in range(count):
            lowest = min(lowest, np.int32(bits[point, center] & ~numbering | center))
        chosen = lowest & numbering
        least = _squared_distance(points[point], centers[chosen])
        limit = np.float32(least / 2 + 4 * _EPSILON * (points.shape[1] + 2) * (half + widest))
        contenders = np.int32(0)
        for center in range(count):
            close[center] = costs[center] <= limit
            contenders = np.int32(contenders + np.int32(costs[center] <= limit))
        labels[point] = chosen
        if contenders == 1:
            continue
        close[chosen], listed = 0, np.uint64(0)
        for eight in range(len(eights)):
            if eights[eight]:
                for center in range(8 * eight, 8 * eight + 8):
                    rivals[listed] = center
                    listed += close[np.uint64(center)]
        for rival in rivals[:listed]:
            gap = _squared_distance(points[point], centers[rival])
            if gap < least or (gap == least and rival < labels[point]):
                labels[point], least = rival, gap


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
