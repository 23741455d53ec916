"""COCO JSON: the boxes of a whole collection, and masks as run lengths."""

import itertools
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from .._values.boxes import Boxes, BoxSource
from .._values.keys import keys_of_images
from .._values.segments import Segments
from .boxes import best_first, checked, class_name, flag
from .jsons import read_json, shaped_as, write_json
from .pictures import check_size

_GROUP_BITS, _SIGN, _MORE, _FIRST_CHARACTER = 5, 0x10, 0x20, ord("0")


def read_boxes(data: bytes) -> dict[str, Boxes]:
    """From a data set, keyed by each `file_name`, or from a list of results, keyed by each `image_id`."""
    document = read_json(data)
    with shaped_as("COCO JSON"):
        annotations = document if isinstance(document, list) else document.get("annotations", [])
        owners = [entry["image_id"] for entry in annotations]
        if isinstance(document, list):
            ids = {_id(owner): owner for owner in dict.fromkeys(owners)}
            keys, names, categories = list(ids), {}, None
        else:
            images = document["images"]
            ids = {_id(image["id"]): image["id"] for image in images}
            files = keys_of_images([image["file_name"] for image in images])
            keys = [str(image.get("key", key)) for image, key in zip(images, files, strict=True)]
            if min(len(ids), len(set(keys))) < len(images):
                raise FormatError("two of its `images` have the same `id` or `file_name`")
            names = {_id(each["id"]): class_name(each["name"]) for each in document.get("categories", [])}
            categories = json.dumps(names)
        places = {image: place for place, image in enumerate(ids)}
        for owner in dict.fromkeys(owners):
            if _id(owner) not in places:
                raise FormatError(f"an annotation has `image_id` {owner!r}, which no image has")
        photos = _looked_up(owners, lambda owner: places[_id(owner)], np.intp)
        boxes, numbers = _boxes(annotations, names)
        order = np.lexsort((-numbers[:, 4], photos))
        starts = np.searchsorted(photos[order], np.arange(len(keys) + 1))
        found = {}
        for key, image, (start, end) in zip(keys, ids.values(), itertools.pairwise(starts), strict=True):
            found[key] = boxes[rows := order[start:end]]
            found[key].source = BoxSource(numbers[rows], _typed_id(image), categories)
        return found


def write_boxes(collection: Mapping[str, Boxes]) -> bytes:
    """A data set whose annotations carry scores. It keeps images without boxes, and the names of classes."""
    labels = sorted({label for boxes in collection.values() for label in boxes.labels.tolist()})
    categories = {label: number for number, label in enumerate(labels, 1)}
    numbers = itertools.count(1)
    annotations = []
    for image, boxes in enumerate(map(best_first, collection.values()), 1):
        difficult = boxes.ignore if boxes.crowd is None else boxes.ignore & ~boxes.crowd
        rows = [values.tolist() for values in (boxes.corners, boxes.scores, boxes.labels, boxes.ignore, difficult)]
        annotations += [
            {
                "id": next(numbers),
                "image_id": image,
                "category_id": categories[label],
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": (x1 - x0) * (y1 - y0),
                "score": score,
                "iscrowd": int(ignore),  # The only flag that pycocotools heeds.
                **({"difficult": 1} if is_difficult else {}),
            }
            for (x0, y0, x1, y1), score, label, ignore, is_difficult in zip(*rows, strict=True)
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
    return str(_typed_id(value))


def _typed_id(value: object) -> int | str:
    return int(value) if isinstance(value, int) or (isinstance(value, float) and value.is_integer()) else str(value)


def _looked_up(values: list[Any], meaning: Callable[[Any], Any], dtype: type) -> NDArray[Any]:
    """The meaning of each value, worked out once for each distinct one: a file can have a million."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    meanings: NDArray[Any] = np.array([meaning(value) for value in places], dtype)
    return meanings[np.fromiter(map(places.__getitem__, values), np.intp, len(values))]


def _boxes(entries: list[Any], names: Mapping[str, str]) -> tuple[Boxes, NDArray[np.float64]]:
    """All the boxes of a file, and its own numbers for them."""

    def flags(name: str) -> NDArray[np.bool_]:
        return _looked_up([entry.get(name) for entry in entries], lambda value: flag(class_name(value), name), bool)

    sides = [entry["bbox"] for entry in entries]
    for box in sides:
        if not isinstance(box, list) or len(box) != 4:
            raise FormatError(f"a `bbox` is [x, y, width, height], but one is {box!r:.60}")
    starts, sizes = np.hsplit(np.array(sides, np.float64).reshape(len(entries), 4), 2)
    scores = np.array([entry.get("score", 1) for entry in entries], np.float64)
    categories = [entry["category_id"] for entry in entries]
    labels = _looked_up(categories, lambda category: names.get(_id(category), _id(category).strip()), np.str_)
    difficult = np.array([entry.get("difficult") in (1, "1", "true") for entry in entries], bool)  # Not COCO's own.
    corners = np.hstack([starts, starts + sizes])
    boxes = Boxes(corners, scores, labels, difficult | flags("ignore"), flags("iscrowd") & ~difficult)
    return checked(boxes), np.column_stack([starts, sizes, scores])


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
