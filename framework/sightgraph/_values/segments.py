"""Scored masks, held as run lengths so that thousands of them stay small."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Mask
from .columns import Rows, as_many, column
from .shown import Shown


@dataclass(init=False, eq=False)
class Segments(Shown):
    """Masks in one image or in several, best first. Indexing selects rows; `mask(i)` expands one.

    Attributes
    ----------
    runs, offsets : int32, N+1 int64
        Mask `i` is `runs[offsets[i]:offsets[i + 1]]`: as in COCO, the lengths of alternating runs down the
        columns, the first of them outside the mask.
    shapes : N×2 int32
        Height and width of each mask's image.
    scores : N float32
        Higher is better.
    categories : N int32
    keys : N str
        The image of each mask. Left empty, it is written as the key of the item that the masks belong to.
    """

    runs: NDArray[np.int32]
    offsets: NDArray[np.int64]
    shapes: NDArray[np.int32]
    scores: NDArray[np.float32]
    categories: NDArray[np.int32]
    keys: NDArray[np.str_]

    def __init__(
        self,
        runs: ArrayLike = (),
        offsets: ArrayLike = (0,),
        shapes: ArrayLike = (),
        scores: ArrayLike = 1,
        categories: ArrayLike = 0,
        keys: ArrayLike = "",
    ) -> None:
        self.runs = np.asarray(runs, np.int32)
        self.offsets = np.asarray(offsets, np.int64)
        self.shapes = np.broadcast_to(np.asarray(shapes, np.int32).reshape(-1, 2), (len(self), 2)).copy()
        self.scores = column("scores", scores, np.float32, len(self))
        self.categories = column("categories", categories, np.int32, len(self))
        self.keys = column("keys", keys, np.str_, len(self))

    @classmethod
    def from_runs(cls, runs: Iterable[NDArray[Any]], shapes: ArrayLike, **columns: ArrayLike) -> "Segments":
        """From one array of run lengths for each mask. `columns` are `scores`, `categories` and `keys`."""
        parts = [np.empty(0, np.int32), *runs]
        return cls(np.concatenate(parts), np.cumsum([len(part) for part in parts]), shapes, **columns)

    @classmethod
    def from_masks(cls, masks: Iterable[Mask], **columns: ArrayLike) -> "Segments":
        """From whole masks. `columns` are `scores`, `categories` and `keys`."""
        runs, shapes = [], []
        for mask in masks:
            changes = np.flatnonzero(np.diff(np.asarray(mask, bool).ravel("F"), prepend=False))
            runs.append(np.diff(changes, prepend=0, append=mask.size))
            shapes.append(mask.shape)
        return cls.from_runs(runs, shapes, **columns)

    def runs_of(self, index: int) -> NDArray[np.int32]:
        """The run lengths of one mask."""
        return self.runs[self.offsets[:-1][index] : self.offsets[1:][index]]

    def mask(self, index: int) -> Mask:
        """One mask, at the size of its image."""
        runs = self.runs_of(index)
        pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        return np.ascontiguousarray(pixels.reshape(self.shapes[index], order="F"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Rows) -> "Segments":
        chosen = np.arange(len(self))[as_many(rows)]
        return Segments.from_runs(
            map(self.runs_of, chosen),
            self.shapes[chosen],
            scores=self.scores[chosen],
            categories=self.categories[chosen],
            keys=self.keys[chosen],
        )
