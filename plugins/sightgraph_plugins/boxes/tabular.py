"""Boxes as rows of a table."""

import numpy as np

from sightgraph import Boxes, Table, node

from .classes import crowds

CORNERS = ("x0", "y0", "x1", "y1")


@node
def to_table(boxes: Boxes) -> Table:
    """A row for each box: `x0`, `y0`, `x1`, `y1`, `score`, `label`, `ignore`, `width`, `height`, `area` and `crowd`."""
    width, height = (boxes.corners[:, 2:] - boxes.corners[:, :2]).T
    return Table(
        dict(zip(CORNERS, boxes.corners.T, strict=True))
        | {"score": boxes.scores, "label": boxes.labels, "ignore": boxes.ignore}
        | {"width": width, "height": height, "area": width * height, "crowd": crowds(boxes)}
    )


@node
def from_table(table: Table) -> Boxes:
    """A box for each row of a table with `x0`, `y0`, `x1` and `y1`, such as `measure.regions` gives.

    The columns `score`, `label`, `ignore` and `crowd` are used if they are there.
    """
    given = table.columns.get
    corners = np.column_stack([table[name] for name in CORNERS])
    return Boxes(corners, given("score", 1), given("label", ""), given("ignore", False), given("crowd"))
