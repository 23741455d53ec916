"""What learned features say of a patch. Unlike HOG, they are alike all over an object and unlike its surroundings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels, loading

from ..arrays import Floats, squared_distances, unit
from .patches import Patches

_COMPONENTS = 32


@dataclass(frozen=True, eq=False)
class Meaning:
    """For N patches of one photo, and M of the other.

    Attributes
    ----------
    features
        The name of the features' kind.
    looks : N×channels
        The mean of each patch's cells.
    cues : N×C
        Signs of being the object. They are made of cosines between cells, so they suit any model.
    within, across : N×N, N×M
        Cosines with the photo's own patches and the other's, after taking off what both photos share.
    """

    features: str
    looks: Floats
    cues: Floats
    within: Floats
    across: Floats


def read_meaning(patches: Patches, other: Patches, grid: Floats, other_grid: Floats, name: str) -> Meaning:
    """From each photo's rows×columns×channels of features."""
    grid, other_grid = unit(grid), unit(other_grid)
    own, theirs = (side.reshape(-1, side.shape[2]) for side in (grid, other_grid))
    middle = np.concatenate([own, theirs]).mean(axis=0)
    rims = [[side[0], side[-1], side[:, 0], side[:, -1]] for side in (grid, other_grid)]
    frame = np.concatenate(rims[0] + rims[1])
    cues = np.column_stack(
        [
            *_match_cues(own, theirs, grid.shape[:2]),
            *_coherence(grid),
            *_frame_cues(own, rims[0]),
            *_frame_cues(own, rims[1]),
            *_component_cues(own - middle, theirs - middle, frame - middle),
        ]
    ).astype(np.float32)
    shares, their_shares = _shares(patches.labels, grid.shape), _shares(other.labels, other_grid.shape)
    looks = shares @ own
    home, abroad = unit(looks - middle), unit(their_shares @ theirs - middle)
    relative = (cues - cues.mean(axis=0)) / (cues.std(axis=0) + 1e-4)
    return Meaning(name, looks, shares @ np.hstack([relative, cues]), home @ home.T, home @ abroad.T)


def belief_cues(cosines: Floats, patches: Patches, belief: Floats) -> list[Floats]:
    """For each row: its mean cosine with the believed object and background, and the belief in the patches like it."""
    belief = np.asarray(belief / (belief.max() + 0.02), np.float32)
    sides = [patches.areas * share**2 + 1e-9 for share in (belief, 1 - belief)]
    voters = [np.exp((cosines - 1) / softness) * patches.areas for softness in (0.08, 0.25)]
    return [cosines @ side / side.sum() for side in sides] + [near @ belief / near.sum(axis=1) for near in voters]


def _match_cues(own: Floats, theirs: Floats, shape: tuple[int, ...]) -> list[Floats]:
    """How good, mutual and distinct each cell's best match is, and how common its look is in both photos."""
    places = (np.indices(shape).reshape(2, -1).T / max(shape)).astype(np.float32)
    across, within = own @ theirs.T, own @ own.T
    best = across.max(axis=1)
    returned = np.linalg.norm(places[across.argmax(axis=0)[across.argmax(axis=1)]] - places, axis=1)
    return [
        best,
        np.exp(-returned / 0.05),
        (across - across.max(axis=0)).max(axis=1),
        np.log(np.exp((across - best[:, None]) / 0.05).mean(axis=1)),
        across.mean(axis=1),
        within.mean(axis=1),
        (within * (squared_distances(places, places) > 0.15**2)).max(axis=1),
    ]


def _coherence(grid: Floats) -> list[Floats]:
    """Each cell's cosine with its two least alike neighbours, and with the two others."""
    padded = np.pad(grid, ((1, 1), (1, 1), (0, 0)), "reflect")
    neighbors = padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]
    cosines = np.sort([np.einsum("...i,...i", grid, neighbor).ravel() for neighbor in neighbors], axis=0)
    return [cosines[:2].mean(axis=0), cosines[2:].mean(axis=0)]


def _frame_cues(cells: Floats, rims: list[Floats]) -> list[Floats]:
    """Likeness to the four sides of a frame. They are sorted, since an object may touch one or two."""
    best = np.sort([(cells @ rim.T).max(axis=1) for rim in rims], axis=0)
    usual = np.array([cells @ rim.mean(axis=0) for rim in rims])
    return [*best[:0:-1], usual.mean(axis=0), usual.min(axis=0)]


def _component_cues(own: Floats, theirs: Floats, frame: Floats) -> list[Floats]:
    """How far each cell lies from the frames' cells, along the principal components of both photos."""
    spread = np.concatenate([own - own.mean(axis=0), theirs - theirs.mean(axis=0)])
    variances, axes = np.linalg.eigh(spread.T @ spread / len(spread))
    variances, axes = variances[::-1][:_COMPONENTS].clip(0) + 1e-9, axes[:, ::-1][:, :_COMPONENTS].copy()
    cells, frame = own @ axes, frame @ axes
    inward, scores = -frame.mean(axis=0), cells / np.sqrt(variances)
    precision = np.linalg.inv(np.cov(frame.T) + 0.1 * variances.mean() * np.eye(len(variances)))
    return [
        scores[:, 0] * np.tanh(3 * inward[0] / np.sqrt(variances[0])),
        scores[:, :3] @ unit(inward[:3]),
        scores @ unit(inward),
        np.log(((cells + inward) @ precision * (cells + inward)).sum(axis=1) + 1e-3),
        np.linalg.norm(cells, axis=1),
        np.linalg.norm(cells[:, :8], axis=1),
    ]


def _shares(labels: Labels, grid: tuple[int, ...]) -> Any:
    """A sparse matrix of the share of each patch that lies in each cell."""
    with loading():
        from scipy.sparse import csr_array

    rows, columns = (np.arange(side) * cells // side for side, cells in zip(labels.shape, grid, strict=False))
    owners: NDArray[np.integer] = labels.ravel()
    weights = (1 / np.bincount(owners)[owners]).astype(np.float32)
    cells = (rows[:, None] * grid[1] + columns).ravel()
    return csr_array((weights, (owners, cells)), (owners.max() + 1, grid[0] * grid[1]))
