"""What labelling tools write besides COCO: PASCAL VOC XML, CVAT's own XML, and Create ML JSON."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from .._errors import FormatError
from .._values.boxes import Boxes
from .._values.keys import keys_of_images
from .._values.table import Table
from .boxes import CORNERS, best_first, class_name, flag
from .jsons import read_json, shaped_as


def read_voc(data: bytes) -> Boxes:
    """VOC counts from 1 and includes both ends. The boxes of an object's parts are not objects."""
    return _voc_boxes(_root(data, "annotation").findall("object"))


def read_voc_table(data: bytes) -> Table:
    """A row for each object, with its box, its label and its other fields, such as `pose`, as text."""
    objects = _root(data, "annotation").findall("object")
    boxes = _voc_boxes(objects)
    names = dict.fromkeys(field.tag for each in objects for field in each if not len(field) and field.tag != "name")
    fields = {name: [each.findtext(name, "").strip() for each in objects] for name in names}
    return Table({**dict(zip(CORNERS, boxes.corners.T, strict=True)), "label": boxes.labels, **fields})


def read_cvat(data: bytes) -> dict[str, Boxes]:
    """The format that CVAT calls "for images". Shapes other than boxes are left out."""
    root = _root(data, "annotations")
    images = root.findall("image")
    if not images and root.find("track") is not None:
        raise FormatError("it holds the tracks of a video: export it as `CVAT for images`")
    with shaped_as("a CVAT annotation file"):
        found = [
            Boxes(
                [[float(box.attrib[side]) for side in ("xtl", "ytl", "xbr", "ybr")] for box in image.iter("box")],
                labels=[box.attrib["label"].strip() for box in image.iter("box")],
            )
            for image in images
        ]
        return _by_key([image.attrib["name"] for image in images], found)


def read_create_ml(data: bytes) -> dict[str, Boxes]:
    """Its boxes are given by their centres."""
    images = read_json(data)
    with shaped_as("Create ML JSON"):
        found = []
        for image in images:
            entries = image["annotations"] if "annotations" in image else image["annotation"]
            rows = [[entry["coordinates"][name] for name in ("x", "y", "width", "height")] for entry in entries]
            centres, sides = np.hsplit(np.array(rows, np.float64).reshape(-1, 4), 2)
            corners = np.hstack([centres - sides / 2, centres + sides / 2])
            found.append(Boxes(corners, labels=[class_name(entry["label"]) for entry in entries]))
        return _by_key([image.get("image") or image["imagefilename"] for image in images], found)


def _by_key(names: Sequence[str], found: Sequence[Boxes]) -> dict[str, Boxes]:
    if len(set(names)) < len(names):
        raise FormatError("it names an image twice")
    return dict(zip(keys_of_images(names), map(best_first, found), strict=True))


def _root(data: bytes, expected: str) -> Element:
    try:
        root = fromstring(data.lstrip())
    except (ParseError, LookupError, ValueError) as error:
        raise FormatError(f"it is not well-formed XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != expected:
        raise FormatError(f"it should start with <{expected}>, but starts with <{root.tag}>")
    return root


def _voc_boxes(objects: Sequence[Element]) -> Boxes:
    corners = [[_side(o, n, side) for side in ("xmin", "ymin", "xmax", "ymax")] for n, o in enumerate(objects, 1)]
    boxes = Boxes(
        np.reshape(corners, (-1, 4)) - [1, 1, 0, 0],
        labels=[o.findtext("name", "").strip() for o in objects],
        ignore=[flag(o.findtext("difficult", ""), "difficult") for o in objects],
    )
    return best_first(boxes)


def _side(element: Element, number: int, side: str) -> float:
    text = element.findtext(f"bndbox/{side}")
    try:
        return float(text or "")
    except ValueError:
        found = "has none" if text is None else f"has `{text.strip()}`"
        raise FormatError(f"object {number} needs a number in <bndbox><{side}>, but {found}") from None
