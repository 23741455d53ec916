"""The boxes of one image, as CSV and as PASCAL VOC XML."""

from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._values.boxes import Boxes
from .sheets import read_sheet, write_sheet

_CORNERS = ("x0", "y0", "x1", "y1")
_OTHER_NAMES = {"confidence": "score", "class": "label", "category": "label", "difficult": "ignore"}
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def read_csv(data: bytes) -> Boxes:
    sheet = read_sheet(data, (*_CORNERS, "score", "label", "ignore", *_OTHER_NAMES), required=_CORNERS)
    for other, name in _OTHER_NAMES.items():
        if other in sheet.columns:
            sheet.columns.setdefault(name, sheet.columns[other])
    boxes = Boxes(
        np.column_stack([sheet.numbers(name) for name in _CORNERS]),
        sheet.numbers("score") if "score" in sheet.columns else 1,
        sheet.columns.get("label", ""),
        [_flag(cell, "ignore") for cell in sheet.columns["ignore"]] if "ignore" in sheet.columns else False,
    )
    return best_first(boxes)


def write_csv(boxes: Boxes) -> bytes:
    boxes = best_first(boxes)
    whole = (np.abs(boxes.corners) < 2**31).all() and (boxes.corners % 1 == 0).all()
    corners = boxes.corners.astype(np.int64) if whole else boxes.corners
    columns: dict[str, NDArray[Any]] = {**dict(zip(_CORNERS, corners.T, strict=True)), "score": boxes.scores}
    if (boxes.labels != "").any():
        columns["label"] = boxes.labels
    if boxes.ignore.any():
        columns["ignore"] = boxes.ignore
    return write_sheet(columns)


def read_voc(data: bytes) -> Boxes:
    """VOC counts from 1 and includes both ends. The boxes of an object's parts are not objects."""
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise FormatError(f"it is not well-formed XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise FormatError(f"a VOC file starts with <annotation>, but this starts with <{root.tag}>")
    objects = root.findall("object")
    corners = [[_side(o, n, side) for side in ("xmin", "ymin", "xmax", "ymax")] for n, o in enumerate(objects, 1)]
    boxes = Boxes(
        np.reshape(corners, (-1, 4)) - [1, 1, 0, 0],
        labels=[o.findtext("name", "").strip() for o in objects],
        ignore=[_flag(o.findtext("difficult", ""), "difficult") for o in objects],
    )
    return best_first(boxes)


def best_first(boxes: Boxes) -> Boxes:
    """Sorted by score, once they are known to be boxes."""
    sound = np.isfinite(boxes.corners).all(1) & np.isfinite(boxes.scores)
    sound &= (boxes.corners[:, 2:] >= boxes.corners[:, :2]).all(1)
    if not sound.all():
        index = int(sound.argmin())
        raise FormatError(
            f"box {index + 1} has corners {boxes.corners[index].tolist()} and score {boxes.scores[index]}: "
            "they must be finite, with x0 ≤ x1 and y0 ≤ y1"
        )
    return boxes[np.argsort(-boxes.scores, kind="stable")]


def _side(element: ElementTree.Element, number: int, side: str) -> float:
    text = element.findtext(f"bndbox/{side}")
    try:
        return float(text or "")
    except ValueError:
        found = "has none" if text is None else f"has `{text.strip()}`"
        raise FormatError(f"object {number} needs a number in <bndbox><{side}>, but {found}") from None


def _flag(text: str, name: str) -> bool:
    try:
        return _FLAGS[text.strip().lower()]
    except KeyError:
        raise FormatError(f"`{name}` must be 0 or 1, but is `{text.strip()}`") from None
