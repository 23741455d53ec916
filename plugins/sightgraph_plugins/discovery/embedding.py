"""One short vector for each segment, in a space that is fitted to the collection."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Many, loading, node
from sightgraph_plugins.learn import unit

from .descriptions import Description
from .pool import Pool

_MOST_PHOTOS = 400  # Their segments settle a few dozen axes.


@dataclass(frozen=True, eq=False)
class Basis:
    """Takes a description to `(values − mean) @ axes`."""

    mean: NDArray[np.float32]
    axes: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Points:
    """The segments of one photo: a vector of length 1 for each, and its wholeness."""

    vectors: NDArray[np.float32]
    wholeness: NDArray[np.float32]


@node
def join_descriptions(parts: Many[Description]) -> Description:
    """Several descriptions of the same segments, side by side."""
    blocks = list(parts.values())
    return Description(
        np.hstack([block.values for block in blocks]),
        tuple(width for block in blocks for width in block.widths),
        tuple(weight for block in blocks for weight in block.weights),
    )


@node
def fit_basis(
    descriptions: Many[Description],
    *,
    dimensions: Annotated[int, Field(ge=1, le=1024)] = 36,
    whitening: Annotated[float, Field(ge=0, le=1)] = 0.5,
) -> Basis:
    """The principal axes of the collection's segments, once each block has the variance of its weight.

    Parameters
    ----------
    dimensions
        How many axes to keep.
    whitening
        0 keeps the axes' variances, and 1 makes them equal. Without any, sky against not sky outweighs all else.
    """
    with loading():
        from sklearn.utils.extmath import randomized_svd

    sample = [descriptions[key] for key in list(descriptions)[:: 1 + len(descriptions) // _MOST_PHOTOS]]
    if not any(len(part.values) for part in sample):
        raise ValueError("the collection has no segments")
    values, widths = np.concatenate([part.values for part in sample]), sample[0].widths
    mean = values.mean(axis=0)
    values -= mean
    variances = np.add.reduceat(np.square(values).mean(axis=0), np.cumsum([0, *widths[:-1]]))
    gains = np.repeat(np.sqrt(np.divide(sample[0].weights, variances + 1e-6)), widths).astype(np.float32)
    values *= gains
    _, spreads, axes = randomized_svd(values, min(dimensions, *values.shape), n_iter=4, random_state=0)
    return Basis(mean, np.asarray(gains[:, None] * axes.T / (spreads + 1e-3) ** whitening, np.float32, order="C"))


@node
def embed_segments(pool: Pool, description: Description, basis: Basis) -> Points:
    """A photo's segments in the collection's space."""
    if description.values.shape != (len(pool), len(basis.mean)):
        raise ValueError("the description does not fit the pool and the basis: make all three with the same settings")
    return Points(unit((description.values - basis.mean) @ basis.axes), pool.wholeness)
