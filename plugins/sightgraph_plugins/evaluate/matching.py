"""Pairing the pixels of two boundary maps one to one."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel
from sightgraph_plugins.image import disc


def matched_pixels(found: NDArray[np.bool_], drawn: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    """For each of the maps `drawn` (people × H × W), the pixels of `found` that have a partner in it.

    The result has a row for each map, and a column for each true pixel of `found` in reading order. Partners are
    at most `radius` apart. There are as many pairs as there can be, and near partners are taken first.
    """
    margin = int(radius)
    found, drawn = np.pad(found, margin), np.pad(drawn, ((0, 0), (margin, margin), (margin, margin)))
    dy, dx = np.array(np.nonzero(disc(radius))) - margin
    steps = (dy * found.shape[1] + dx)[np.argsort(dy * dy + dx * dx, kind="stable")]
    places = np.flatnonzero(found)
    numbers = np.full(found.size, -1, np.int32)
    numbers[places] = np.arange(len(places))
    return np.array([_partners(np.flatnonzero(lines), numbers, len(places), steps) >= 0 for lines in drawn])


@kernel
def _partners(
    drawn: NDArray[np.intp], numbers: NDArray[np.int32], count: int, steps: NDArray[np.intp]
) -> NDArray[np.int32]:
    """For each of `count` found pixels, which `numbers` names by place, its partner in `drawn` or -1."""
    owner, choice = np.full(count, -1, np.int32), np.full(len(drawn), -1, np.int32)
    for step in steps:
        for i in range(len(drawn)):
            if choice[i] < 0:
                j = numbers[drawn[i] + step]
                if j >= 0 and owner[j] < 0:
                    owner[j], choice[i] = i, j

    # Each pixel left over looks, breadth first, for a chain of exchanges that ends at a free one.
    reached_from, queue = np.full(count, -1, np.int32), np.empty(len(drawn), np.int32)
    for start in np.flatnonzero(choice < 0):
        queue[0], head, tail, free = start, 0, 1, -1
        while head < tail and free < 0:
            i = queue[head]
            head += 1
            for step in steps:
                j = numbers[drawn[i] + step]
                if j >= 0 and reached_from[j] < 0:
                    reached_from[j] = i
                    if owner[j] < 0:
                        free = j
                        break
                    queue[tail] = owner[j]
                    tail += 1
        if free >= 0:  # A failed search leaves its marks, since no later chain can pass through them.
            j = free
            while j >= 0:
                i = reached_from[j]
                owner[j] = i
                choice[i], j = j, choice[i]
            for i in queue[:tail]:
                reached_from[choice[i]] = -1
    return owner
