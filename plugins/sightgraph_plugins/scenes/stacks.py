"""The stack: the photos most like a query, and how far each is from it in every cell."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, kernel, node

from .indexing import FEWEST_PHOTOS, GRID, Scene, SceneIndex

_GISTS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Stack:
    """n photos, nearest first.

    Attributes
    ----------
    numbers : n int64
        Their places in the index.
    volume : 2 × cells × n float32
        The L1 distance from the query in each cell: of the features, and of the colours. Each has a mean of 1.
    """

    numbers: NDArray[np.int64]
    volume: NDArray[np.float32]

    def distances(self, masks: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each photo's distance under each row of cell weights, by features and colours together."""
        return np.asarray(masks @ (self.volume[0] + self.volume[1]))


@node
def retrieve_stack(scene: Scene, index: SceneIndex, *, size: Annotated[int, Field(ge=FEWEST_PHOTOS)] = 500) -> Stack:
    """The photos nearest to the query by gist, other than any with the query's own pixels.

    Parameters
    ----------
    size
        How many photos. A smaller collection is used whole.
    """
    index.check_features(scene)
    if scene.cells.shape != index.cells.shape[1:]:
        raise ValueError("the index holds projected features: pass the query through `scenes.project_scene` first")
    others = np.flatnonzero(index.fingerprints != scene.fingerprint.encode())
    if len(others) < FEWEST_PHOTOS:
        raise ValueError(
            f"the collection needs at least {FEWEST_PHOTOS} photos besides the query, but has {len(others)}"
        )
    blocks = np.split(index.gists, range(_GISTS_AT_ONCE, len(index.gists), _GISTS_AT_ONCE))
    gaps = np.concatenate([np.abs(block - scene.gist).sum(axis=1) for block in blocks])
    numbers = others[np.argsort(gaps[others], kind="stable")[:size]]
    volume = _volume(scene.cells.reshape(GRID**2, -1), index.cells.reshape(len(gaps), GRID**2, -1), numbers)
    volume /= volume.mean(axis=(1, 2), keepdims=True).clip(1e-6)
    return Stack(numbers, volume)


def cell_shares(labels: Labels) -> NDArray[np.float32]:
    """Regions × cells: the share of the image that lies in both."""
    rows, columns = ((2 * np.arange(side) + 1) * GRID // (2 * side) for side in labels.shape)
    places = labels.astype(np.int64) * GRID**2 + rows[:, None] * GRID + columns
    counts = np.bincount(places.ravel(), minlength=(int(labels.max()) + 1) * GRID**2)
    return (counts.reshape(-1, GRID**2) / labels.size).astype(np.float32)


def cell_offsets(points: NDArray[Any]) -> NDArray[np.float32]:
    """2 × points × cells: y and x from each point (y, x) to each cell's centre, as shares of the image's sides."""
    centers = (np.indices((GRID, GRID)).reshape(2, 1, -1) + 0.5) / GRID
    return np.asarray(centers - points.T[..., None], np.float32)


def unit_ranks(distances: NDArray[np.float32]) -> NDArray[np.float32]:
    """Ranks along the last axis, centred and of length 1, so that the dot product of two rows is Spearman's rho.

    Ties share their mean rank, and a row of equal values becomes zeros.
    """
    rows = np.array(distances, np.float32).reshape(-1, distances.shape[-1])
    return _ranks(rows, np.argsort(rows, axis=1)).reshape(distances.shape)


@kernel
def _ranks(rows: NDArray[np.float32], orders: NDArray[np.int64]) -> NDArray[np.float32]:
    ranks, count = np.empty_like(rows), rows.shape[1]
    for i in range(len(rows)):
        row, order, start, squares = rows[i], orders[i], 0, 0.0
        for end in range(1, count + 1):
            if end == count or row[order[end]] != row[order[start]]:
                rank = (start + end - count) / 2
                squares += (end - start) * rank * rank
                for place in range(start, end):
                    ranks[i, order[place]] = rank
                start = end
        scale = np.float32(1 / np.sqrt(max(squares, 1e-12)))
        for place in range(count):
            ranks[i, place] *= scale
    return ranks


@kernel
def _volume(query: NDArray[np.uint8], cells: NDArray[np.uint8], numbers: NDArray[np.int64]) -> NDArray[np.float32]:
    volume, split = np.empty((2, len(query), len(numbers)), np.float32), query.shape[1] - 3
    for first in range(0, len(numbers), 16):  # As many photos as fill a cache line of the volume.
        for cell in range(len(query)):
            for place in range(first, min(first + 16, len(numbers))):
                ours, theirs, features = query[cell], cells[numbers[place], cell], 0
                for channel in range(split):
                    features += abs(int(np.int32(ours[channel]) - np.int32(theirs[channel])))
                color = 0
                for channel in range(3):  # Lightness varies most and tells least.
                    gap = abs(int(np.int32(ours[split + channel]) - np.int32(theirs[split + channel])))
                    color += gap * (3 if channel else 1)
                volume[0, cell, place], volume[1, cell, place] = features, color
    return volume
