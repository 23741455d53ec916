"""Boxes in one image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .columns import Rows, as_many, column
from .shown import Shown


@dataclass(init=False, eq=False)
class Boxes(Shown):
    """Boxes in one image, best first. Indexing selects rows: `boxes[:10]`, `boxes[boxes.scores > 0]`.

    Attributes
    ----------
    corners : N×4 float32
        x0, y0, x1, y1 in pixels, from 0. The ends are exclusive, so the width is x1 − x0.
    scores : N float32
        Higher is better.
    labels : N str
        Class names; empty where a box has none.
    ignore : N bool
        Ground truth that counts neither as a hit nor as a miss: VOC's `difficult`, COCO's `iscrowd`.
    """

    corners: NDArray[np.float32]
    scores: NDArray[np.float32]
    labels: NDArray[np.str_]
    ignore: NDArray[np.bool_]

    def __init__(
        self,
        corners: ArrayLike = (),
        scores: ArrayLike = 1,
        labels: ArrayLike = "",
        ignore: ArrayLike = False,
    ) -> None:
        self.corners = np.asarray(corners, np.float32)
        if self.corners.size == 0:
            self.corners = self.corners.reshape(0, 4)
        if self.corners.shape[1:] != (4,):
            raise ValueError(f"`corners` needs shape N×4, but has shape {self.corners.shape}")
        self.scores = column("scores", scores, np.float32, len(self))
        self.labels = column("labels", labels, np.str_, len(self))
        self.ignore = column("ignore", ignore, np.bool_, len(self))

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, rows: Rows) -> "Boxes":
        rows = as_many(rows)
        return Boxes(self.corners[rows], self.scores[rows], self.labels[rows], self.ignore[rows])
