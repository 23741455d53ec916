"""Visual words: a vocabulary of SIFT descriptors, each descriptor's word, and their counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Many, Work, node
from sightgraph_plugins.learn import fit_kmeans, nearest_centers

from .sift import DenseSift

__all__ = ["SiftSample", "Vocabulary", "Words", "assign_words", "bag_of_words", "fit_vocabulary", "sample_sift"]


@dataclass(frozen=True, eq=False)
class SiftSample:
    """Some of an image's descriptors, one a row. None is flat."""

    descriptors: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word 0 stands for flat patches, and word `i` + 1 for row `i` of `centers`.

    Attributes
    ----------
    projection : descriptor length × centre length, or None
        Takes a descriptor to the space of the centres.
    """

    centers: NDArray[np.float32]
    projection: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.centers) + 1


@dataclass(frozen=True, eq=False)
class Words:
    """The word of each block of `step` × `step` pixels, out of a vocabulary of `size`. Word 0 is flat."""

    labels: Labels
    step: int
    size: int


@node
def sample_sift(
    sift: DenseSift, random: np.random.Generator, *, count: Annotated[int, Field(ge=1)] = 200
) -> SiftSample:
    """At most `count` random descriptors, so that a whole collection's can be gathered for a vocabulary."""
    descriptors = sift.descriptors[sift.descriptors.any(axis=2)]
    return SiftSample(descriptors[random.permutation(len(descriptors))[:count]])


@node
def fit_vocabulary(
    samples: Many[SiftSample],
    random: np.random.Generator,
    work: Work,
    *,
    size: Annotated[int, Field(ge=2)] = 1000,
    per_word: Annotated[int, Field(ge=1)] = 100,
    dimensions: Annotated[int, Field(ge=1)] | None = None,
    iterations: Annotated[int, Field(ge=1)] = 10,
) -> Vocabulary:
    """Visual words, by k-means.

    Parameters
    ----------
    size
        How many words, with the one for flat patches. Too few distinct descriptors give fewer.
    per_word
        About this many descriptors for each word are used, taken evenly from the samples.
    dimensions
        Keep only this many principal components. Fitting and assigning get faster in proportion.
    iterations
        The most rounds of k-means.
    """
    if not samples:
        raise ValueError("the collection is empty, so there is nothing to make a vocabulary from")
    share = -(-size * per_word // len(samples))
    points: NDArray[Any] = np.concatenate([sample.descriptors[:share].copy() for sample in samples.values()])
    if len(points) == 0:
        return Vocabulary(points.astype(np.float32))
    projection = None
    if dimensions is not None and dimensions < points.shape[1]:
        _, axes = np.linalg.eigh(np.cov(points[:: 1 + len(points) // 50_000], rowvar=False, bias=True))
        projection = np.ascontiguousarray(axes[:, -dimensions:], np.float32)
        points = points @ projection
    return Vocabulary(fit_kmeans(points, size - 1, random, work, iterations=iterations), projection)


@node
def assign_words(sift: DenseSift, vocabulary: Vocabulary) -> Words:
    """Each descriptor's nearest word."""
    centers, projection = vocabulary.centers, vocabulary.projection
    length = centers.shape[1] if projection is None else len(projection)
    if sift.descriptors.shape[2] != length:
        raise ValueError(
            f"the vocabulary is for descriptors of {length} values, but these have {sift.descriptors.shape[2]}: "
            "use the same `color` for both"
        )
    textured = sift.descriptors.any(axis=2)
    labels, points = np.zeros(textured.shape, np.int32), sift.descriptors[textured]
    if len(centers):
        labels[textured] = 1 + nearest_centers(points if projection is None else points @ projection, centers)
    return Words(labels, sift.step, len(vocabulary))


@node
def bag_of_words(words: Words, *, grids: Sequence[Annotated[int, Field(ge=1, le=16)]] = (1,)) -> NDArray[np.float32]:
    """How often each word occurs, as a vector that sums to 1.

    Parameters
    ----------
    grids
        A histogram is made for each cell of an n × n grid, for each n here, and every grid weighs the same.
        `[1, 2, 4]` gives a spatial pyramid.

    References
    ----------
    Lazebnik, Schmid and Ponce, "Beyond Bags of Features", CVPR 2006.
    """
    if not grids:
        raise ValueError("`grids` needs at least one size")
    counts = []
    for grid in grids:
        down, along = ((2 * np.arange(side) + 1) * grid // (2 * side) for side in words.labels.shape)
        bins = (down[:, None] * grid + along) * words.size + words.labels
        counts.append(np.bincount(bins.ravel(), minlength=grid * grid * words.size))
    return np.asarray(np.concatenate(counts) / (len(grids) * words.labels.size), np.float32)
