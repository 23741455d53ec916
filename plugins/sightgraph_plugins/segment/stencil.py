"""A symmetric sparse matrix over pixels, in which every pixel has its neighbours at the same offsets.

It needs no index array and stores each pair once, so a product with it is a run of vector instructions.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel, loading

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Pixels at a time, so that their sums stay in the first-level cache and their weights in the second.
_CHUNK = 1024


@dataclass(frozen=True, eq=False)
class Stencil:
    """Affinities between the pixels of an image, where each pixel has 1 to itself.

    Vectors over the pixels are flat and padded: `margin` unused places at both ends, and one after each row.

    Attributes
    ----------
    shifts : S int64
        How much later in such a vector each neighbour comes. The first two are the right and the lower one.
    weights : S×length float32
        The affinity of each place to that neighbour; zero where either is unused.
    """

    height: int
    width: int
    margin: int
    shifts: NDArray[np.int64]
    weights: NDArray[np.float32]

    @classmethod
    def unconnected(cls, height: int, width: int, offsets: NDArray[np.int64]) -> Self:
        """All zeros, for neighbours at `offsets` (dy, dx)."""
        margin = int(np.abs(offsets).max()) * (width + 2)
        weights = np.zeros((len(offsets), height * (width + 1) + 2 * margin), np.float32)
        return cls(height, width, margin, offsets @ np.array([width + 1, 1]), weights)

    @property
    def stride(self) -> int:
        return self.width + 1

    @property
    def length(self) -> int:
        return int(self.weights.shape[1])

    def pixels(self, vectors: NDArray[Any]) -> NDArray[Any]:
        """A view of padded vectors as H×W planes."""
        rows = vectors[..., self.margin : -self.margin].reshape(*vectors.shape[:-1], self.height, self.stride)
        return rows[..., : self.width]

    def multiply(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The matrix times each row of `vectors`."""
        products = vectors.copy()
        _multiply(self.weights, self.shifts, self.margin, vectors, products)
        return products

    def between_groups(self, groups: NDArray[np.int32]) -> NDArray[np.float64]:
        """The summed affinities between every two groups of an H×W label image, and within each."""
        padded = np.zeros(self.length, np.uint32)
        self.pixels(padded)[:] = groups
        sums = np.zeros((int(groups.max()) + 1,) * 2)
        _sum_by_group(self.weights, self.shifts, self.margin, padded, sums)
        return sums + sums.T + np.diag(np.bincount(groups.ravel()))

    def to_sparse(self) -> "csr_array":
        """The same matrix for scipy, over the pixels in reading order."""
        with loading():
            from scipy.sparse import csr_array, eye_array

        count = self.height * self.width
        numbers = np.zeros(self.length, np.int32)
        self.pixels(numbers)[:] = np.arange(count).reshape(self.height, self.width)
        shift, place = np.nonzero(self.weights)
        pairs = numbers[place], numbers[place + self.shifts[shift]]
        half = csr_array((self.weights[shift, place], pairs), shape=(count, count))
        return half + half.T + eye_array(count, dtype=np.float32)


@kernel(fastmath={"contract"})
def _multiply(
    weights: NDArray[np.float32],
    shifts: NDArray[np.int64],
    margin: int,
    vectors: NDArray[np.float32],
    products: NDArray[np.float32],
) -> None:
    end = weights.shape[1] - margin
    for start in range(margin, end, _CHUNK):
        # Unsigned indices spare numba the test for negative ones, which would stop it vectorising.
        here, count = np.uint64(start), np.uint64(min(_CHUNK, end - start))
        for v in range(len(vectors)):
            for s in range(len(shifts)):
                after, before = np.uint64(start + shifts[s]), np.uint64(start - shifts[s])
                for i in range(count):
                    products[v, here + i] += (
                        weights[s, here + i] * vectors[v, after + i] + weights[s, before + i] * vectors[v, before + i]
                    )


@kernel
def _sum_by_group(
    weights: NDArray[np.float32],
    shifts: NDArray[np.int64],
    margin: int,
    groups: NDArray[np.uint32],
    sums: NDArray[np.float64],
) -> None:
    for place in range(margin, len(groups) - margin):
        row = sums[groups[place]]
        for s in range(len(shifts)):
            row[groups[np.uint64(place + shifts[s])]] += weights[s, np.uint64(place)]
