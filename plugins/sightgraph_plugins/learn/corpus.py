"""Documents as counts of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import loading

__all__ = ["Corpus"]


@dataclass(frozen=True, eq=False)
class Corpus:
    """How often each word occurs in each document, as compressed sparse rows. A document may be empty.

    Attributes
    ----------
    starts : (documents + 1) int64
        Document `d` owns the entries `starts[d]:starts[d + 1]` of `words` and `counts`.
    words, counts : int32
    vocabulary
        The number of different words. They are numbered from 0.
    """

    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    vocabulary: int

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def from_dense(cls, counts: ArrayLike) -> Self:
        """The corpus of a documents × words table."""
        table = np.asarray(counts)
        if table.ndim != 2:
            raise ValueError(f"word counts must be a table of documents × words, not of shape {table.shape}")
        documents, words = np.nonzero(table)
        values = table[documents, words]
        if not np.all((values > 0) & (values < 2**31) & (values == np.round(values))):
            raise ValueError("word counts must be whole numbers, none of them negative")
        starts = np.searchsorted(documents, np.arange(len(table) + 1))
        return cls(starts.astype(np.int64), words.astype(np.int32), values.astype(np.int32), table.shape[1])

    @classmethod
    def concatenate(cls, parts: Sequence["Corpus"]) -> Self:
        """The documents of all `parts`, in order."""
        sizes = sorted({part.vocabulary for part in parts})
        if len(sizes) > 1:
            raise ValueError(f"documents over vocabularies of different sizes cannot be joined: {sizes}")
        if not parts:
            return cls.from_dense(np.zeros((0, 0)))
        return cls(
            np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(dtype=np.int64),
            np.concatenate([part.words for part in parts], dtype=np.int32),
            np.concatenate([part.counts for part in parts], dtype=np.int32),
            sizes[0],
        )

    def lengths(self) -> NDArray[np.int64]:
        """The number of words in each document, repeats included."""
        lengths, filled = np.zeros(len(self), np.int64), np.flatnonzero(np.diff(self.starts))
        lengths[filled] = np.add.reduceat(self.counts, self.starts[filled])
        return lengths

    def matrix(self) -> Any:
        """The counts as a documents × words `scipy.sparse.csr_array`."""
        with loading():
            from scipy.sparse import csr_array

        return csr_array((self.counts, self.words, self.starts), shape=(len(self), self.vocabulary))

    def check(self) -> None:
        """Raises ValueError unless the arrays agree with each other. Kernels index with them unchecked."""
        starts, words, counts = self.starts, self.words, self.counts
        if (
            any(array.ndim != 1 or array.dtype.kind not in "iu" for array in (starts, words, counts))
            or len(starts) == 0
            or starts[0] != 0
            or not starts[-1] == len(words) == len(counts)
            or np.any(starts[1:] < starts[:-1])
        ):
            raise ValueError("a corpus needs integer arrays, and `starts` must rise from 0 to the number of counts")
        if len(words) and (words.min() < 0 or words.max() >= self.vocabulary or counts.min() < 0):
            raise ValueError(f"a corpus needs words from 0 to {self.vocabulary - 1}, and no negative count")
