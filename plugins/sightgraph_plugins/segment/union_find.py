"""Disjoint sets, held as an array of parents in which a root is its own parent."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel


@kernel
def find_root(parents: NDArray[np.uint32], member: np.uint32) -> np.uint32:
    """The root of `member`'s set. Halves the path on the way. Unsigned indices spare numba a sign check."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
