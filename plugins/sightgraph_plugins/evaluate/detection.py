"""How well detections find the objects of each class."""

from collections import Counter, defaultdict
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Many, Table, node
from sightgraph_plugins.boxes import iou

from .curves import envelope

_MISS, _HIT, _IGNORED = 0, 1, 2


class DetectionScores(NamedTuple):
    """`summary` has the means over the classes, `ap` a row for each class, and `curves` one for each hit."""

    summary: Table
    ap: Table
    curves: Table


@node
def detections(
    detections: Many[Boxes],
    truth: Many[Boxes],
    *,
    classes: list[str] | None = None,
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.5,
) -> DetectionScores:
    """PASCAL VOC average precision: at 11 recalls, as in 2007, and at all of them, as from 2010 on.

    A detection goes to the object of its class that it overlaps most. The best scored one to reach `threshold` is
    a hit, and later ones are misses. Objects flagged `ignore`, and detections that go to them, do not count.

    Parameters
    ----------
    classes
        The default is those that the detections name. A class with no objects has no precision, and is left out.
    threshold
        The least IoU of a hit.

    References
    ----------
    Everingham, Van Gool, Williams, Winn and Zisserman, "The PASCAL Visual Object Classes Challenge", IJCV 2010.
    """
    counts: Counter[str] = Counter()
    judged: dict[str, list[NDArray[np.float64]]] = defaultdict(list)
    for key, objects in truth.items():
        if key not in detections:
            raise ValueError(f"`{key}` has ground truth but no detections")
        found = detections[key]
        counts.update(objects.labels[~objects.ignore].tolist())
        for label in np.unique(found.labels).tolist():
            own = found[found.labels == label]
            judged[label].append(
                np.column_stack([own.scores, _verdicts(own, objects[objects.labels == label], threshold)])
            )
    labels = [label for label in classes or sorted(judged) if counts[label]]
    if not labels:
        raise ValueError(f"no class of the detections has objects in the ground truth, which has {sorted(counts)}")

    curves = [_curve(np.concatenate([np.empty((0, 2)), *judged[label]]), counts[label]) for label in labels]
    eleven = [envelope(recall, precision, np.linspace(0, 1, 11)).mean() for recall, precision, _ in curves]
    area = [np.diff(recall, prepend=0) @ envelope(recall, precision, recall) for recall, precision, _ in curves]
    recall, precision, score = np.hstack(curves)
    return DetectionScores(
        Table({"classes": [len(labels)], "map_11_point": [np.mean(eleven)], "map_all_point": [np.mean(area)]}),
        Table({"label": labels, "objects": [counts[n] for n in labels], "ap_11_point": eleven, "ap_all_point": area}),
        Table(
            {
                "label": np.repeat(labels, [c.shape[1] for c in curves]),
                "recall": recall,
                "precision": precision,
                "score": score,
            }
        ),
    )


def _verdicts(found: Boxes, objects: Boxes, threshold: float) -> NDArray[np.int64]:
    verdicts = np.full(len(found), _MISS)
    if len(objects):
        order = np.argsort(-found.scores, kind="stable")
        overlaps = iou(found.corners[order], objects.corners)
        close = overlaps.max(axis=1) >= threshold
        rows, nearest = order[close], overlaps.argmax(axis=1)[close]
        verdicts[rows[np.unique(nearest, return_index=True)[1]]] = _HIT
        verdicts[rows[objects.ignore[nearest]]] = _IGNORED
    return verdicts


def _curve(judged: NDArray[np.float64], objects: int) -> NDArray[np.float64]:
    """Recall, precision and score at each hit. Between hits precision only falls, which no AP looks at."""
    judged = judged[judged[:, 1] != _IGNORED]
    scores, verdicts = judged[np.argsort(-judged[:, 0], kind="stable")].T
    ranks = np.flatnonzero(verdicts == _HIT)
    hits = np.arange(1, len(ranks) + 1)
    return np.array([hits / objects, hits / (ranks + 1), scores[ranks]])
