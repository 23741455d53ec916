"""The borders that are left when regions merge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def merged_pairs(pairs: NDArray[Any], groups: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The groups that touch, given the regions that do and each region's group.

    Also, for each of `pairs`, its row in the result, or −1 if it now lies inside a group.
    """
    ends, count = np.sort(groups[pairs], axis=1).astype(np.int64), int(groups.max()) + 1
    apart, rows = ends[:, 0] != ends[:, 1], np.full(len(ends), -1, np.int64)
    codes, rows[apart] = np.unique(ends[apart, 0] * count + ends[apart, 1], return_inverse=True)
    return np.column_stack(np.divmod(codes, count)), rows
