"""An index of one vector for each photo, ranked by cosine."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, Table, node
from sightgraph_plugins.features import Gist, Vocabulary


@dataclass(frozen=True, eq=False)
class VectorEntry:
    """One photo's part of an index. `size` is the original's height and width."""

    size: tuple[int, int]
    vector: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class VectorIndex:
    """A collection as rows of unit length, in the order of `keys`.

    Attributes
    ----------
    sizes : N×2 int32
        The height and width of each original.
    power, weights
        A vector was raised to `power` and multiplied by `weights` before it was scaled. So must a query be.
    vocabulary
        The words that the vectors count, if they do.
    """

    keys: tuple[str, ...]
    sizes: NDArray[np.int32]
    vectors: NDArray[np.float32]
    power: float
    weights: NDArray[np.float32]
    vocabulary: Vocabulary | None = None


@node
def vector_entry(image: Image, features: NDArray[np.float32] | Gist) -> VectorEntry:
    """A photo's size and its features."""
    return VectorEntry((image.shape[0], image.shape[1]), _flat(features))


@node
def build_vector_index(
    entries: Many[VectorEntry],
    vocabulary: Vocabulary | None = None,
    *,
    power: Annotated[float, Field(gt=0, le=1)] = 1.0,
    idf: bool = False,
) -> VectorIndex:
    """The entries as one value that can be saved and supplied.

    Parameters
    ----------
    power
        Raise each value to this power. With 0.5, the cosine of two histograms is their Bhattacharyya coefficient.
    idf
        Weigh each value by how few photos have any of it: its inverse document frequency.
    """
    if not entries:
        raise ValueError("the collection is empty: there are no photos to search")
    members = list(entries.values())
    vectors = np.stack([member.vector for member in members])
    rarity = np.log1p(len(vectors) / np.count_nonzero(vectors, axis=0).clip(1)) if idf else np.ones(vectors.shape[1])
    sizes, weights = np.array([member.size for member in members], np.int32), rarity.astype(np.float32)
    for vector in vectors:
        vector[:] = _unit(vector, power, weights)
    return VectorIndex(tuple(entries), sizes, vectors, power, weights, vocabulary)


@node
def index_vocabulary(index: VectorIndex) -> Vocabulary:
    """The words that an index was built with, so that a saved index is all that a query needs."""
    if index.vocabulary is None:
        raise ValueError("the index has no vocabulary: it was not built from bags of words")
    return index.vocabulary


@node
def rank_vectors(
    crops: Many[NDArray[np.float32] | Gist], index: VectorIndex, *, count: Annotated[int, Field(ge=1)] = 20
) -> Table:
    """The nearest photos: key, cosine as score, the whole photo as x0, y0, x1, y1, and whether it is flipped.

    Parameters
    ----------
    crops
        The features of the query's `exemplar.query_crops`.
    count
        The most rows.
    """
    names = sorted(crops, key=lambda name: name == "flipped")  # A tie goes to the plain crop.
    queries = [_flat(crops[name]) for name in names]
    if len(queries[0]) != len(index.weights):
        raise ValueError(
            f"the index holds vectors of {len(index.weights)} values, but the query has {len(queries[0])}: "
            "use the same features for both"
        )
    cosines = np.stack([index.vectors @ _unit(query, index.power, index.weights) for query in queries])
    best = np.argsort(-cosines.max(axis=0), kind="stable")[:count]
    return Table(
        {
            "key": [index.keys[photo] for photo in best],
            "score": cosines.max(axis=0)[best],
            "x0": np.zeros_like(best),
            "y0": np.zeros_like(best),
            "x1": index.sizes[best, 1],
            "y1": index.sizes[best, 0],
            "flipped": np.take(names, cosines.argmax(axis=0)[best]) == "flipped",
        }
    )


def _flat(features: NDArray[np.float32] | Gist) -> NDArray[np.float32]:
    return (features.energy if isinstance(features, Gist) else features).ravel()


def _unit(vector: NDArray[np.float32], power: float, weights: NDArray[np.float32]) -> NDArray[Any]:
    weighted = np.copysign(np.abs(vector) ** power, vector) * weights
    return np.asarray(weighted / (np.linalg.norm(weighted) or 1))
