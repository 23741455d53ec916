"""Detections as the list of results that pycocotools scores."""

import json
from collections import Counter
from pathlib import Path
from posixpath import splitext
from typing import Any

from sightgraph import Boxes, Many, node


@node
def coco_results(detections: Many[Boxes], *, reference: Path | None = None) -> list[dict[str, Any]]:
    """`image_id`, `category_id`, `bbox` and `score` for every detection, as `COCO.loadRes` takes them.

    Parameters
    ----------
    reference
        The COCO ground truth that they will be scored against. Images take its ids by their `file_name`, and
        classes by their `name`. Without it, an image's id is its key and a class's id is its label.
    """
    images, categories = _ids(reference) if reference else (None, None)
    results = []
    for key, boxes in detections.items():
        results += [
            {
                "image_id": _id(key, images, "image"),
                "category_id": _id(label.strip(), categories, "category"),
                "bbox": box,
                "score": score,
            }
            for (*box, score), label in zip(boxes.coco_rows().tolist(), boxes.labels.tolist(), strict=True)
        ]
    return results


def _ids(reference: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        document = json.loads(reference.read_bytes())
        files = {image["file_name"].replace("\\", "/").removeprefix("./"): image["id"] for image in document["images"]}
        used = Counter(entry["category_id"] for entry in document.get("annotations", []))
        # Roboflow adds an empty parent category, which can have the name of a real one.
        by_use = sorted(document["categories"], key=lambda category: used[category["id"]])
        categories = {str(category["name"]).strip(): category["id"] for category in by_use}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{reference} is not a COCO data set: {error!r}") from None
    return {splitext(name)[0]: number for name, number in files.items()} | files, categories


def _id(name: str, ids: dict[str, Any] | None, kind: str) -> Any:
    if ids is not None and name not in ids:
        raise ValueError(f"the reference has no {kind} `{name}`")
    return name if ids is None else ids[name]
