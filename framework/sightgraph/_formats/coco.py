"""COCO JSON: the boxes of a whole collection, and masks as run lengths."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._values.boxes import Boxes
from .._values.keys import keys_of_images
from .._values.segments import Segments
from .boxes import best_first, class_name
from .jsons import read_json, shaped_as, write_json
from .pictures import check_size

_GROUP_BITS, _SIGN, _MORE, _FIRST_CHARACTER = 5, 0x10, 0x20, ord("0")


def read_boxes(data: bytes) -> dict[str, Boxes]:
    """From a data set, keyed by each `file_name`, or from a list of results, keyed by each `image_id`."""
    document = read_json(data)
    with shaped_as("COCO JSON"):
        if isinstance(document, list):
            annotations, names = document, {}
            keys = {key: key for key in (_id(entry["image_id"]) for entry in annotations)}
        else:
            annotations, images = document.get("annotations", []), document["images"]
            names = {_id(category["id"]): category["name"] for category in document.get("categories", [])}
            files = keys_of_images([image["file_name"] for image in images])
            keys = {_id(i["id"]): str(i.get("key", key)) for i, key in zip(images, files, strict=True)}
            if len(set(keys.values())) < len(images):
                raise FormatError("two of its `images` have the same `id` or `file_name`")
        found: dict[str, list[Any]] = {key: [] for key in keys.values()}
        for entry in annotations:
            if (image := _id(entry["image_id"])) not in keys:
                raise FormatError(f"an annotation has `image_id` {entry['image_id']!r}, which no image has")
            found[keys[image]].append(entry)
        return {key: _boxes(entries, names) for key, entries in found.items()}


def write_boxes(collection: Mapping[str, Boxes]) -> bytes:
    """A data set whose annotations carry scores. It keeps images without boxes, and the names of classes."""
    labels = sorted({label for boxes in collection.values() for label in boxes.labels.tolist()})
    categories = {label: number for number, label in enumerate(labels, 1)}
    numbers = itertools.count(1)
    annotations = []
    for image, boxes in enumerate(map(best_first, collection.values()), 1):
        rows = (boxes.corners.tolist(), boxes.scores.tolist(), boxes.labels.tolist(), boxes.ignore.tolist())
        annotations += [
            {
                "id": next(numbers),
                "image_id": image,
                "category_id": categories[label],
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": (x1 - x0) * (y1 - y0),
                "score": score,
                "iscrowd": int(ignore),
            }
            for (x0, y0, x1, y1), score, label, ignore in zip(*rows, strict=True)
        ]
    return write_json(
        {
            "images": [{"id": number, "file_name": key, "key": key} for number, key in enumerate(collection, 1)],
            "categories": [{"id": number, "name": label} for label, number in categories.items()],
            "annotations": annotations,
        }
    )


def read_segments(data: bytes) -> Segments:
    entries = read_json(data)
    with shaped_as("a list of COCO results with run-length masks"):
        if not isinstance(entries, list):
            raise FormatError("it should be a list of COCO results, not a whole data set")
        codes = [entry["segmentation"] for entry in entries]
        if any(isinstance(code, list) for code in codes):
            raise FormatError("its masks are polygons: convert them to run lengths, as `COCO.annToRLE` does")
        runs = [_decoded(code["counts"]) for code in codes]
        shapes = [[int(_id(side)) for side in code["size"]] for code in codes]
        for number, (lengths, (height, width)) in enumerate(zip(runs, shapes, strict=True), 1):
            check_size(f"mask {number}", width, height)
            if min(height, width) < 0 or (lengths < 0).any() or sum(lengths.tolist()) != height * width:
                raise FormatError(f"the runs of mask {number} do not add up to its size")
        segments = Segments.from_runs(
            runs,
            shapes,
            scores=[entry.get("score", 1) for entry in entries],
            categories=[int(_id(entry.get("category_id", 0))) for entry in entries],
            keys=[_id(entry["image_id"]) for entry in entries],
        )
    if not np.isfinite(segments.scores).all():
        raise FormatError(f"the `score` of mask {np.isfinite(segments.scores).argmin() + 1} is not a finite number")
    return segments


def write_segments(segments: Segments, key: str) -> bytes:
    return write_json(
        [
            {
                "image_id": str(segments.keys[index]) or key,
                "category_id": segments.categories[index],
                "score": segments.scores[index],
                "segmentation": {"size": segments.shapes[index], "counts": _encoded(segments.runs_of(index))},
            }
            for index in range(len(segments))
        ]
    )


def _id(value: object) -> str:
    """Tools write one id as 7, 7.0 or "7", even within a file."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _boxes(entries: list[Any], names: Mapping[str, str]) -> Boxes:
    for entry in entries:
        if not isinstance(entry["bbox"], list) or len(entry["bbox"]) != 4:
            raise FormatError(f"a `bbox` is [x, y, width, height], but one is {entry['bbox']!r:.60}")
    corners = np.array([entry["bbox"] for entry in entries], np.float64).reshape(len(entries), 4)
    categories = [_id(entry["category_id"]) for entry in entries]
    corners[:, 2:] += corners[:, :2]
    boxes = Boxes(
        corners,
        [entry.get("score", 1) for entry in entries],
        [class_name(names.get(category, category)) for category in categories],
        [bool(int(entry.get("iscrowd", 0)) or int(entry.get("ignore", 0))) for entry in entries],
    )
    return best_first(boxes)


def _encoded(runs: NDArray[np.int32]) -> str:
    """From the fourth on, a run is held as its change from the run two before, in signed groups of 5 bits."""
    changes = runs.astype(np.int64)
    changes[3:] -= runs[1:-2]
    groups = changes[:, None] >> (_GROUP_BITS * np.arange(7))
    more = (groups >> _GROUP_BITS) != np.where(groups & _SIGN, -1, 0)
    used = np.column_stack([np.ones(len(runs), bool), more[:, :-1]])
    characters = (groups & (_MORE - 1)) + _MORE * more + _FIRST_CHARACTER
    return str(characters[used].astype(np.uint8).tobytes(), "ascii")


def _decoded(counts: str | list[int]) -> NDArray[np.int64]:
    if isinstance(counts, list):
        return np.array(counts, np.int64)
    runs: list[int] = []
    value = shift = 0
    for character in counts.encode("ascii"):
        group = character - _FIRST_CHARACTER
        value |= (group & (_MORE - 1)) << shift
        shift += _GROUP_BITS
        if shift > 64:
            raise FormatError("a run of a mask is too long")
        if not group & _MORE:
            value -= (1 << shift) if group & _SIGN else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return np.array(runs, np.int64)
