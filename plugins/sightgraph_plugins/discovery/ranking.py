"""From scores to each topic's best segments, and to each photo's map of topics."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, Many, Segments, Work, node
from sightgraph_plugins.image import Size
from sightgraph_plugins.segment import ColumnRuns

from .pool import Pool
from .wholeness import best_distinct


@dataclass(frozen=True, eq=False)
class Scores:
    """Topics × segments of a pool. Higher is better, and −∞ is not ranked."""

    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Candidates:
    """A photo's scored segments, and the size of its original."""

    pool: Pool
    scores: Scores
    height: int
    width: int


@node
def suppress_copies(
    original: Image | Channels | Size, pool: Pool, scores: Scores, *, overlap: Annotated[float, Field(ge=0, le=1)] = 0.5
) -> Candidates:
    """For each topic, withdraws the segments that repeat a better one in the photo.

    Parameters
    ----------
    overlap
        Two segments repeat each other if they share more than this of the smaller, so a part repeats its whole.
    """
    shared = pool.intersections()
    alike = shared > overlap * np.minimum.outer(shared.diagonal(), shared.diagonal())
    values = np.full_like(scores.values, -np.inf)
    for row, given in zip(values, scores.values, strict=True):
        kept = best_distinct(given, alike)
        row[kept] = given[kept]
    return Candidates(pool, Scores(values), *original.shape[:2])


@node
def rank_segments(candidates: Many[Candidates], work: Work, *, count: Annotated[int, Field(ge=1)] = 100) -> Segments:
    """Each topic's best segments in the collection, at the originals' size. Topics are numbered from 1.

    Parameters
    ----------
    count
        The most segments for each topic.
    """
    keys, tables = list(candidates), [photo.scores.values for photo in candidates.values()]
    if not keys:
        return Segments()
    table, starts = np.hstack(tables), np.cumsum([0, *(part.shape[1] for part in tables)])
    best = np.argsort(-table, axis=1, kind="stable")[:, :count]
    topics, places = np.nonzero(np.isfinite(np.take_along_axis(table, best, axis=1)))
    columns = best[topics, places]
    photos = np.searchsorted(starts, columns, side="right") - 1

    def encode(photo: int) -> dict[int, tuple[NDArray[np.int32], tuple[int, int]]]:
        found = candidates[keys[photo]]
        runs, shape = ColumnRuns(found.pool.atoms, (found.height, found.width)), (found.height, found.width)
        wanted = np.unique(columns[photos == photo]).tolist()
        return {column: (runs.of(found.pool.members[column - starts[photo]]), shape) for column in wanted}

    masks = {column: mask for part in work.map(encode, np.unique(photos).tolist()) for column, mask in part.items()}
    order = np.argsort(-table[topics, columns], kind="stable")
    topics, columns, photos = topics[order], columns[order], photos[order]
    return Segments.from_runs(
        (masks[column][0] for column in columns),
        [masks[column][1] for column in columns],
        scores=table[topics, columns],
        categories=topics + 1,
        keys=np.array(keys)[photos],
    )


@node
def topic_map(pool: Pool, scores: Scores) -> Labels:
    """For each pixel, the topic of the best-scoring segment that covers it, from 1. It is 0 where there is none."""
    by_atom, best = np.zeros(pool.members.shape[1], np.int32), scores.values.max(axis=0)
    for segment in np.argsort(best, kind="stable"):
        if np.isfinite(best[segment]):
            by_atom[pool.members[segment]] = 1 + scores.values[:, segment].argmax()
    return by_atom[pool.atoms]
