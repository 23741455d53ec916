"""The boxes of one image, as CSV."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._values.boxes import Boxes, BoxSource
from .._values.decimals import shortened
from .sheets import read_sheet, write_sheet

CORNERS = ("x0", "y0", "x1", "y1")
_OTHER_NAMES = {"confidence": "score", "class": "label", "category": "label", "difficult": "ignore", "iscrowd": "crowd"}
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def read_csv(data: bytes) -> Boxes:
    sheet = read_sheet(data, (*CORNERS, "score", "label", "ignore", "crowd", *_OTHER_NAMES), required=CORNERS)
    columns = sheet.columns
    for other, name in _OTHER_NAMES.items():
        if other in columns:
            columns.setdefault(name, columns[other])
    scores = sheet.numbers("score") if "score" in columns else np.ones(len(sheet.lines))
    numbers = np.column_stack([*(sheet.numbers(name) for name in CORNERS), scores])
    flags = {name: [flag(cell, name) for cell in columns[name]] for name in ("ignore", "crowd") if name in columns}
    boxes = Boxes(numbers[:, :4], scores, columns.get("label", ""), flags.get("ignore", False), flags.get("crowd"))
    order = np.argsort(-scores, kind="stable")
    boxes, numbers = checked(boxes)[order], numbers[order]
    if (shortened(numbers.astype(np.float32)) != numbers).any():  # It has more digits than a float32 holds.
        numbers[:, 2:4] -= numbers[:, :2]
        boxes.source = BoxSource(numbers)
    return boxes


def write_csv(boxes: Boxes) -> bytes:
    boxes = best_first(boxes)
    whole = (np.abs(boxes.corners) < 2**31).all() and (boxes.corners % 1 == 0).all()
    corners = boxes.corners.astype(np.int64) if whole else boxes.corners
    columns: dict[str, NDArray[Any]] = {**dict(zip(CORNERS, corners.T, strict=True)), "score": boxes.scores}
    if (boxes.labels != "").any():
        columns["label"] = boxes.labels
    if boxes.ignore.any():
        columns["ignore"] = boxes.ignore
    if boxes.crowd is not None:
        columns["crowd"] = boxes.crowd
    return write_sheet(columns)


def best_first(boxes: Boxes) -> Boxes:
    """Sorted by score, once they are known to be boxes."""
    return checked(boxes)[np.argsort(-boxes.scores, kind="stable")]


def checked(boxes: Boxes) -> Boxes:
    sound = np.isfinite(boxes.corners).all(1) & np.isfinite(boxes.scores)
    sound &= (boxes.corners[:, 2:] >= boxes.corners[:, :2]).all(1)
    if not sound.all():
        index = int(sound.argmin())
        raise FormatError(
            f"box {index + 1} has corners {boxes.corners[index].tolist()} and score {boxes.scores[index]}: "
            "they must be finite, with x0 ≤ x1 and y0 ≤ y1"
        )
    return boxes


def class_name(name: object) -> str:
    """A class's name from JSON, which may hold a number or null."""
    return "" if name is None else str(name).rstrip("\0").strip()  # An array of text drops NULs too.


def flag(text: str, name: str) -> bool:
    try:
        return _FLAGS[text.strip().lower().removesuffix(".0")]
    except KeyError:
        raise FormatError(f"`{name}` must be 0 or 1, but is `{text.strip()}`") from None
