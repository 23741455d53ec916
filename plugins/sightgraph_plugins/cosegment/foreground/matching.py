"""What looks alike within a photo and between two, by any dense features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import node
from sightgraph_plugins.features import Pyramid

from ..arrays import Floats, squared_distances, value_at
from ..levels import bounded_level, level_near
from .learned_cues import Meaning, read_meaning
from .patches import Patches

__all__ = ["Resemblance", "match_patches"]

_CELLS = 32  # Along the longer side of the level that is matched.
_NUMBERS = 400  # A cell with fewer channels is described together with its neighbours.
_VOTERS = 8


@dataclass(frozen=True, eq=False)
class Resemblance:
    """For N patches of one photo, and M of the other.

    Attributes
    ----------
    across : N×M
        Rows that sum to 1: the other photo's patches that look most like each.
    within : N×N
        The same among the photo's own patches, leaving out those close by.
    cues : N×2
        How much better the best match is than the best at home, and how nearly it matches back.
    meaning
        What more can be read from learned features.
    """

    across: Floats
    within: Floats
    cues: Floats
    meaning: Meaning | None = None


@node
def match_patches(
    patches: Patches, other: Patches, features: Pyramid, other_features: Pyramid, *, learned: bool = False
) -> Resemblance:
    """Where each patch finds its like in the other photo, at any of three sizes, and how telling that match is.

    Parameters
    ----------
    learned
        The features are alike all over an object, as a network's are. Each patch is then also set against the frames
        and the principal components of both photos, and `foreground_likelihoods` uses networks that read this.

    Notes
    -----
    The paper compares histograms of visual words, and divides the best distance by the worst. Here windows of the
    features themselves are correlated, after taking off their mean, so their scale and number do not matter.
    """
    if features.kind.name != other_features.kind.name:
        raise ValueError(f"features `{features.kind.name}` cannot be compared with `{other_features.kind.name}`")
    own, places = windows(features)
    levels = sorted({level_near(other_features, _CELLS * factor) for factor in (0.7, 1, 1.4)})
    theirs, their_places = map(np.concatenate, zip(*(windows(other_features, level) for level in levels), strict=True))
    across, within = own @ theirs.T, own @ own.T
    within[(np.abs(places[:, None] - places) < 0.25).all(axis=2)] = -1
    best, partner = across.max(axis=1), across.argmax(axis=1)
    returned = np.linalg.norm(places[across.argmax(axis=0)[partner]] - places, axis=1)
    # The best match's own quality is no cue: HOG matches empty sky best, and learned features the object.
    cues = np.column_stack([_standard(best - within.max(axis=1)), np.exp(-returned / 0.15)])
    cells = squared_distances(patches.centers, places).argmin(axis=1)
    grid, other_grid = (bounded_level(side, _CELLS) for side in (features, other_features))
    return Resemblance(
        _votes(across[cells], value_at(other.labels, their_places), len(other.areas)),
        _votes(within[cells], value_at(patches.labels, places), len(patches.areas)),
        cues[cells].astype(np.float32),
        read_meaning(patches, other, grid, other_grid, features.kind.name) if learned else None,
    )


def windows(features: Pyramid, level: int | None = None) -> tuple[Floats, Floats]:
    """A unit vector for each cell and its surroundings, and the cell's x and y from −1 to 1."""
    grid = features.level(level_near(features, _CELLS) if level is None else level)
    step = max(1, round(max(grid.shape[:2]) / (1.5 * _CELLS)))  # It bounds the work when no level is coarse enough.
    rows, columns, channels = grid.shape
    reach = min(2, round((np.sqrt(_NUMBERS / channels) - 1) / 2))
    padded = np.pad(grid - grid.mean(axis=(0, 1)), ((reach * step,) * 2, (reach * step,) * 2, (0, 0)))
    shifts = range(0, 2 * reach * step + 1, step)
    vectors = np.dstack([padded[y : y + rows : step, x : x + columns : step] for y in shifts for x in shifts])
    y, x = (np.mgrid[:rows:step, :columns:step] + 0.5).reshape(2, -1)
    vectors = vectors.reshape(len(x), -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + features.kind.step
    return vectors, np.column_stack([2 * x / columns - 1, 2 * y / rows - 1]).astype(np.float32)


def _votes(similarities: Floats, owners: NDArray[np.integer], count: int) -> Floats:
    """Each row's most similar columns vote for the patches that own them."""
    voters = min(_VOTERS, similarities.shape[1])
    nearest = np.argpartition(-similarities, voters - 1, axis=1)[:, :voters]
    votes = np.zeros((len(similarities), count), np.float32)
    np.add.at(votes, (np.arange(len(votes))[:, None], owners[nearest]), 1 / voters)
    return votes


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() + 1e-3), np.float32)
