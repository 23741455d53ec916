"""Unions of regions as run lengths."""

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels
from sightgraph_plugins.image import resample


class ColumnRuns:
    """The runs down the columns of `labels` at `shape`, from which any union of labels is encoded without pixels."""

    def __init__(self, labels: Labels, shape: tuple[int, ...]) -> None:
        flat = resample(np.ascontiguousarray(labels.T), (shape[1], shape[0]), nearest=True).ravel()
        self._starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
        self._labels = flat[self._starts]
        self._size = flat.size

    def of(self, chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
        """The union of the chosen labels, as the runs of `Segments`."""
        changes = self._starts[np.diff(chosen[self._labels], prepend=False)]
        return np.asarray(np.diff(changes, prepend=0, append=self._size), np.int32)
