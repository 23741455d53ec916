"""Likely transforms, found by letting all matches vote."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Map, kernel, node
from sightgraph_plugins.image import resample

from .descriptors import SCALES
from .grids import Floats, grid_points
from .matches import GAIN_STEP, MatchTable

_BLOCK = 4  # Grid points along the side of a block, whose points vote together.
_SLACK = 3  # How many grid steps a block may stray from the transform that it supports.


@dataclass(frozen=True)
class FlowCandidates:
    """Transforms z → az + b of points x + iy, each as the complex pair (a, b).

    Attributes
    ----------
    overall : K×2
        The best for the whole object, best first.
    scores : K
        Their mean gain over chance, in standard deviations.
    local : rows×columns×2
        The best for the window around each cell of a grid that spans the image.
    """

    overall: NDArray[np.complex128]
    scores: NDArray[np.float64]
    local: NDArray[np.complex128]


@node
def flow_candidates(
    matches: MatchTable,
    likelihood: Map | None = None,
    *,
    count: Annotated[int, Field(ge=1)] = 6,
    stiffness: Annotated[float, Field(ge=0)] = 0.15,
    window: Annotated[float, Field(gt=0)] = 24.0,
    consensus: Annotated[float, Field(ge=0)] = 0.0,
) -> FlowCandidates:
    """The shifts and scales that most matches agree on, for the whole object and for each window.

    Parameters
    ----------
    likelihood
        Weighs the votes. Without it the middle of the photo counts most.
    count
        How many transforms to keep for the whole object.
    stiffness
        What a block of points loses for each grid step that it strays, in standard deviations.
    window
        The deviation of a window's Gaussian weights, in pixels.
    consensus
        The weight of the whole object's vote in each window's choice. At 0 a window decides alone, as in the paper.
    """
    grid, target_grid = matches.gains.shape[:2], matches.gains.shape[3:]
    points, targets = grid_points(grid, matches.size), grid_points(target_grid, matches.target_size)
    weights = np.exp(-4 * np.abs(grid_points(grid, (1, 1)) - (0.5 + 0.5j)) ** 2)
    if likelihood is not None:
        weights *= resample(likelihood, grid) + 0.1
    weights /= weights.sum()
    pivot = points.flat[np.abs(points - (points * weights).sum()).argmin()]
    offsets = (points - pivot)[..., None] * SCALES
    down = np.rint(offsets.imag * target_grid[0] / matches.target_size[0]).astype(np.int64)
    across = np.rint(offsets.real * target_grid[1] / matches.target_size[1]).astype(np.int64)
    votes, masses = _vote(matches.gains, matches.chance, weights, down, across)

    def transforms(bins: NDArray[np.intp]) -> NDArray[np.complex128]:
        scale, row, column = np.unravel_index(bins, votes.shape[2:])
        return np.stack([SCALES[scale], targets[row, column] - SCALES[scale] * pivot], axis=-1)

    every = transforms(np.arange(votes[0, 0].size))
    stretched = pivot.real * matches.target_size[1] / matches.size[1]
    stretched += 1j * pivot.imag * matches.target_size[0] / matches.size[0]
    # Where the photos say nothing, the transform that moves least wins.
    unrest = np.abs(np.log(every[:, 0].real)) + np.abs(every @ [pivot, 1] - stretched) / max(matches.target_size)
    support = _loose_sum(votes, masses * stiffness) + 0.1 * votes.sum(axis=(0, 1))
    support -= 0.01 * unrest.reshape(support.shape)
    peaks = np.flatnonzero(support == np.stack([cv2.dilate(plane, np.ones((5, 5))) for plane in support]))
    best = peaks[np.argsort(-support.flat[peaks], kind="stable")[:count]]

    middles = grid_points(masses.shape, matches.size).ravel()
    nearness = np.exp(-0.5 * np.abs((middles[:, None] - middles) / window) ** 2).astype(np.float32)
    local = nearness @ votes.reshape(masses.size, -1) / (nearness @ masses.ravel())[:, None]
    local += consensus * support.ravel() - 1e-3 * unrest
    return FlowCandidates(
        transforms(best), support.flat[best].astype(float), transforms(local.argmax(axis=1).reshape(masses.shape))
    )


def _loose_sum(votes: Floats, prices: Floats) -> Floats:
    """The sum over the blocks of each one's best vote nearby, less its price for each step away."""
    total, square = np.zeros(votes.shape[2:], np.float32), np.ones((3, 3), np.uint8)
    for block in np.ndindex(prices.shape):
        best = np.ascontiguousarray(votes[block].transpose(1, 2, 0))
        for _ in range(_SLACK):
            best = np.maximum(best, cv2.dilate(best, square) - prices[block])
        total += best.transpose(2, 0, 1)
    return total


@kernel(fastmath=True)
def _vote(
    gains: NDArray[np.uint8],
    chance: float,
    weights: NDArray[np.float64],
    down: NDArray[np.int64],
    across: NDArray[np.int64],
) -> tuple[Floats, Floats]:
    """Each block's weighted gain for every scale and place of the pivot, and each block's weight."""
    rows, columns, scales, height, width = gains.shape
    block_rows, block_columns = max(1, rows // _BLOCK), max(1, columns // _BLOCK)
    votes = np.zeros((block_rows, block_columns, scales, height, width), np.float32)
    masses = np.zeros((block_rows, block_columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            i, j = row * block_rows // rows, column * block_columns // columns
            masses[i, j] += weights[row, column]
            weight, usual = np.float32(weights[row, column] * GAIN_STEP), np.float32(chance)
            for scale in range(scales):
                dy, dx = down[row, column, scale], across[row, column, scale]
                plane, out = gains[row, column, scale], votes[i, j, scale]
                for y in range(max(0, -dy), min(height, height - dy)):
                    for x in range(max(0, -dx), min(width, width - dx)):
                        gain = np.float32(plane[np.uint64(y + dy), np.uint64(x + dx)])
                        out[np.uint64(y), np.uint64(x)] += weight * (gain - usual)
    return votes, masses
