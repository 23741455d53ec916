"""How well detections find the objects of each class."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, Table, node
from sightgraph_plugins.boxes import crowds, known_classes

from .box_matching import CROWD, DIFFICULT, HIT, IGNORED, PLAIN, Rows, verdicts
from .curves import envelope
from .pairing import image_id, paired_boxes

_MEANS = {
    "ap_11_point": "map_11_point",
    "ap_all_point": "map_all_point",
    "coco_ap": "coco_ap",
    "coco_ap50": "coco_ap50",
}


class DetectionScores(NamedTuple):
    """`summary` has the means over the classes, `ap` a row for each class, and `curves` one for each hit."""

    summary: Table
    ap: Table
    curves: Table


@node
def detections(
    detections: Many[Boxes | None],
    truth: Many[Boxes],
    *,
    classes: list[str] | None = None,
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.5,
) -> DetectionScores:
    """Average precision (AP, mAP) by the rules of PASCAL VOC, at 11 recalls and at all, and of COCO.

    By VOC's rule a detection goes to the object of its class that it overlaps most. The best scored one to reach
    `threshold` is a hit, and later ones are misses. By COCO's it goes to the best object that is still free, at each
    IoU from 0.5 to 0.95. Objects flagged `ignore` do not count, nor do detections that go to one or lie in a crowd.

    A class that is never found scores 0, and a photo with no result has its objects missed.

    Parameters
    ----------
    classes
        The default is all those of the ground truth. A class with no objects has no precision, and is left out.
    threshold
        The least IoU of a hit, by VOC's rule.

    References
    ----------
    Everingham, Van Gool, Williams, Winn and Zisserman, "The PASCAL Visual Object Classes Challenge", IJCV 2010.
    Lin et al., "Microsoft COCO: Common Objects in Context", ECCV 2014.
    """
    results, photos = dict(detections), dict(sorted(truth.items(), key=lambda item: _place(item[1])))
    pairing = paired_boxes("detections", results, photos)
    paired, objects = list(pairing.found), list(photos.values())
    found = [Boxes() if boxes is None else boxes for boxes in paired]
    categories = _categories(objects)
    true_labels, labels = (set().union(*(boxes.labels.tolist() for boxes in each)) for each in (objects, found))
    names = sorted(true_labels.union(categories.values()))
    numbers = {name: number for number, name in enumerate(names)}
    ids = {label: numbers[name] for label, name in categories.items()}
    meanings = ids if pairing.by_id else _respelt(numbers, labels)

    true = _rows(objects, numbers)
    kinds = np.concatenate([np.empty(0, np.int8), *map(_kinds, objects)])
    counts = np.bincount(true.classes[kinds == PLAIN], minlength=len(names))
    wanted = known_classes(classes, {*names, *(labels - meanings.keys())})
    scored = [name for name in dict.fromkeys(classes or wanted) if name in numbers and counts[numbers[name]]]
    if not scored:
        raise ValueError("the ground truth holds no objects of the classes to score")
    if labels and labels.isdisjoint(meanings):
        raise ValueError(f"the detections name only {sorted(labels)[:5]}, but the ground truth has {list(meanings)}")

    rows = _rows(found, {label: meanings.get(label, -1) for label in labels})
    judged, scores = verdicts(rows, true, kinds, threshold), rows.numbers[:, 4]
    order = np.lexsort((-scores, rows.classes))
    starts = np.searchsorted(rows.classes[order], np.arange(len(names) + 1))
    ranked = [order[starts[numbers[name]] : starts[numbers[name] + 1]] for name in scored]
    totals = counts[[numbers[name] for name in scored]]
    ap = np.array([_average_precisions(judged[own], total) for own, total in zip(ranked, totals, strict=True)]).T
    curves = [
        [*_curve(judged[own, 0], total), scores[own[judged[own, 0] == HIT]]]
        for own, total in zip(ranked, totals, strict=True)
    ]
    recall, precision, score = np.hstack(curves)
    summary = {
        "classes": len(scored),
        **dict(zip(_MEANS.values(), ap.mean(axis=1), strict=True)),
        "images": len(photos),
        "missing": sum(boxes is None for boxes in paired),
        "without_truth": pairing.without_truth,
    }
    return DetectionScores(
        Table({name: [value] for name, value in summary.items()}),
        Table({"label": scored, "objects": totals, **dict(zip(_MEANS, ap, strict=True))}),
        Table(
            {
                "label": np.repeat(scored, [len(curve[0]) for curve in curves]),
                "recall": recall,
                "precision": precision,
                "score": score,
            }
        ),
    )


def _place(objects: Boxes) -> tuple[bool, int | str]:
    """Equal scores rank by the order of their images, which for pycocotools is that of their ids."""
    image = image_id(objects) or 0
    return isinstance(image, str), image


def _categories(objects: Sequence[Boxes]) -> dict[str, str]:
    """The name for each id that COCO ground truth declares, even one with no objects."""
    tables = dict.fromkeys(boxes.source.categories for boxes in objects if boxes.source)
    return {number: name for table in tables if table for number, name in json.loads(table).items()}


def _respelt(numbers: Mapping[str, int], labels: Iterable[str]) -> dict[str, int]:
    """`numbers`, and those of the labels that differ from a class only in letter case or Unicode form."""

    def folded(name: str) -> str:
        return normalize("NFKC", name).casefold()

    alike = {folded(name): number for name, number in numbers.items()}
    return {label: alike[folded(label)] for label in labels if folded(label) in alike} | dict(numbers)


def _rows(images: Sequence[Boxes], classes: Mapping[str, int]) -> Rows:
    return Rows(
        np.concatenate([np.empty((0, 5)), *(boxes.coco_rows() for boxes in images if len(boxes))]),
        np.repeat(np.arange(len(images)), [len(boxes) for boxes in images]),
        np.array([classes[label] for boxes in images for label in boxes.labels.tolist()], np.intp),
    )


def _kinds(objects: Boxes) -> NDArray[np.int8]:
    return np.where(objects.ignore, np.where(crowds(objects), CROWD, DIFFICULT), PLAIN).astype(np.int8)


def _average_precisions(judged: NDArray[np.int8], objects: int) -> list[float]:
    """In the order of `_MEANS`, from the verdicts on one class's detections, best first."""
    (recall, precision), *curves = (_curve(column, objects) for column in judged.T)
    coco = [envelope(*curve, np.linspace(0, 1, 101)).mean() for curve in curves]
    eleven = envelope(recall, precision, np.linspace(0, 1, 11)).mean()
    return [eleven, envelope(recall, precision, recall).sum() / objects, float(np.mean(coco)), coco[0]]


def _curve(judged: NDArray[np.int8], objects: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Recall and precision at each hit. Between hits precision only falls, which no AP looks at."""
    ranks = np.flatnonzero(judged[judged != IGNORED] == HIT)
    hits = np.arange(1, len(ranks) + 1)
    return hits / objects, hits / (ranks + 1)
