"""Boxes in one image."""

from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .columns import Rows, as_many, column
from .decimals import shortened
from .shown import Shown


@dataclass(frozen=True, eq=False)
class BoxSource:
    """What a file says of an image's boxes beyond their fields. Scoring them as pycocotools does depends on it.

    Attributes
    ----------
    numbers : N×5
        x, y, width, height and score, in double precision.
    image_id
        The image's id, in a COCO file.
    categories
        The name for each category id of a COCO data set. None in a list of results, whose labels are ids.
        It is JSON, since every image repeats it and one text is quick to hash.
    """

    numbers: NDArray[np.float64]
    image_id: int | str | None = None
    categories: str | None = None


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
    crowd : N bool, or None if there is none
        Those of `ignore` that hold many objects, so that a detection of any part of one is not wrong: `iscrowd`.
    source
        Set by the COCO and CSV readers. A selection of rows has none.
    """

    corners: NDArray[np.float32]
    scores: NDArray[np.float32]
    labels: NDArray[np.str_]
    ignore: NDArray[np.bool_]
    if TYPE_CHECKING:
        crowd: NDArray[np.bool_] | None = None
        source: BoxSource | None = None
    else:  # Unlike fields, these are stored and hashed only where they are set. Random nodes are seeded from that hash.
        crowd: InitVar[NDArray[np.bool_] | None] = None
        source: InitVar[BoxSource | None] = None

    def __init__(
        self,
        corners: ArrayLike = (),
        scores: ArrayLike = 1,
        labels: ArrayLike = "",
        ignore: ArrayLike = False,
        crowd: ArrayLike | None = None,
        source: BoxSource | None = None,
    ) -> None:
        self.corners = np.asarray(corners, np.float32)
        if self.corners.size == 0:
            self.corners = self.corners.reshape(0, 4)
        if self.corners.shape[1:] != (4,):
            raise ValueError(f"`corners` needs shape N×4, but has shape {self.corners.shape}")
        self.scores = column("scores", scores, np.float32, len(self))
        self.labels = column("labels", labels, np.str_, len(self))
        self.ignore = column("ignore", ignore, np.bool_, len(self))
        if crowd is not None and (crowds := column("crowd", crowd, np.bool_, len(self))).any():
            self.crowd, self.ignore = crowds.copy(), self.ignore | crowds
            self.crowd.setflags(write=False)
        if source is not None:
            self.source = source

    def coco_rows(self) -> NDArray[np.float64]:
        """N×5 doubles, x, y, width, height and score: the numbers of the file that they came from, or would go to."""
        values = np.column_stack([self.corners, self.scores])
        if self.source is not None:
            exact = self.source.numbers.copy()
            exact[:, 2:4] += exact[:, :2]
            if np.array_equal(exact.astype(np.float32), values):  # Otherwise they have changed since they were read.
                return self.source.numbers
        rows = shortened(values)
        rows[:, 2:4] -= rows[:, :2]
        return rows

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, rows: Rows) -> "Boxes":
        rows = as_many(rows)
        crowd = None if self.crowd is None else self.crowd[rows]
        return Boxes(self.corners[rows], self.scores[rows], self.labels[rows], self.ignore[rows], crowd)
