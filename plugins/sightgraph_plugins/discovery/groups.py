"""Topics as groups of whole segments that look alike, each from another photo.

A segment with vector x scores `c·x + trust · wholeness` for a topic with centre c. From a seed, the centre moves
again and again to the mean of the best segments of the best photos. The longer that mean, the tighter the group.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Many, Work, node
from sightgraph_plugins.learn import unit

from .embedding import Points
from .ranking import Scores

_SEEDS_AT_ONCE = 64
_SEEDS_PER_PHOTO = 4
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Groups:
    """A centre of length 1 for each topic, the tightest first, and the weight of wholeness in a segment's score."""

    centres: NDArray[np.float32]
    trust: float


@node
def find_groups(
    points: Many[Points],
    random: np.random.Generator,
    work: Work,
    *,
    topics: Annotated[int, Field(ge=1, le=10_000)],
    trust: Annotated[float, Field(ge=0, le=100)] = 0.6,
    variety: Annotated[float, Field(ge=0, le=100)] = 0.9,
    seeds: Annotated[int, Field(ge=1)] = 1200,
) -> Groups:
    """The tightest groups of segments that differ from each other.

    Parameters
    ----------
    topics
        How many groups. Each is fitted to about an equal share of the photos.
    trust
        The weight of a segment's wholeness, beside its likeness to the group.
    variety
        How strongly a group is put back for resembling one that was already chosen.
    seeds
        How many groups are tried. Time is in proportion to this times the number of segments.

    Notes
    -----
    This takes the place of the paper's topic model, which spends most topics on backgrounds, since they hold most
    of the words.
    """
    photos = [photo for photo in points.values() if len(photo.vectors)]
    if (total := sum(len(photo.vectors) for photo in photos)) < topics:
        raise ValueError(f"{topics} topics need as many segments, but there are {total}: add photos, or lower `topics`")
    depth = max(len(photo.vectors) for photo in photos)
    vectors = np.zeros((depth, len(photos), photos[0].vectors.shape[1]), np.float32)
    bonuses = np.full((depth, len(photos)), -np.inf, np.float32)
    for column, photo in enumerate(photos):
        order = np.argsort(-photo.wholeness, kind="stable")
        vectors[: len(order), column], bonuses[: len(order), column] = (
            photo.vectors[order],
            trust * photo.wholeness[order],
        )

    wholest = vectors[np.isfinite(bonuses)][: max(_SEEDS_PER_PHOTO * len(photos), topics)]
    starts = wholest[random.permutation(len(wholest))[: max(seeds, topics)]]
    size = min(len(photos), max(3, round(0.8 * len(photos) / topics)))
    chunks = np.split(starts, range(_SEEDS_AT_ONCE, len(starts), _SEEDS_AT_ONCE))
    means = np.concatenate(work.map(lambda chunk: _settle(chunk, vectors, bonuses, size), chunks))
    centres, merits = unit(means), np.linalg.norm(means, axis=1)

    chosen, nearest = [], np.zeros(len(centres))
    for _ in range(topics):
        chosen.append(int(np.argmax(merits - variety * nearest**2)))
        nearest, merits[chosen[-1]] = np.maximum(nearest, centres @ centres[chosen[-1]]), -np.inf
    return Groups(centres[chosen], trust)


@node
def likeness_scores(points: Points, groups: Groups) -> Scores:
    """Each segment's likeness to each group, plus a bonus for its wholeness."""
    if points.vectors.shape[1] != groups.centres.shape[1]:
        raise ValueError("the groups were found in another basis")
    return Scores(np.asarray(groups.centres @ points.vectors.T + groups.trust * points.wholeness, np.float32))


def _settle(
    centres: NDArray[np.float32], vectors: NDArray[np.float32], bonuses: NDArray[np.float32], size: int
) -> NDArray[np.float32]:
    """The mean of the `size` segments that each centre comes to rest among."""
    rows = np.arange(len(centres))[:, None]
    for _ in range(_ROUNDS):
        scores = (unit(centres) @ vectors.reshape(bonuses.size, -1).T).reshape(-1, *bonuses.shape) + bonuses
        photos = np.argpartition(-scores.max(axis=1), size - 1, axis=1)[:, :size]
        centres = vectors[scores[rows, :, photos].argmax(axis=2), photos].mean(axis=1)
    return centres
