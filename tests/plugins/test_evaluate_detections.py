import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sightgraph import Boxes, Engine, Many, RunError, Table
from sightgraph_plugins import evaluate
from sightgraph_plugins.boxes import iou


def random_boxes(random, count):
    starts = random.integers(0, 3, (count, 2)) * 4
    corners = np.hstack([starts, starts + random.integers(8, 14, (count, 2))])
    return Boxes(corners, random.integers(0, 9, count), random.choice(["a", "b"], count), random.random(count) < 0.2)


def plain_ap(found, truth, label):
    rows = [(key, boxes[i]) for key, boxes in found.items() for i in range(len(boxes)) if boxes.labels[i] == label]
    taken, hits = set(), []
    for key, box in sorted(rows, key=lambda row: -row[1].scores[0]):
        objects = truth[key][truth[key].labels == label]
        overlaps = iou(box.corners, objects.corners)[0]
        if overlaps.max(initial=0) < 0.5:
            hits.append(False)
        elif not objects.ignore[overlaps.argmax()]:
            hits.append((key, overlaps.argmax()) not in taken)
            taken.add((key, overlaps.argmax()))
    total = sum(np.sum((boxes.labels == label) & ~boxes.ignore) for boxes in truth.values())
    recall, precision = np.cumsum(hits) / total, np.cumsum(hits) / np.arange(1, len(hits) + 1)
    levels = (np.linspace(0, 1, 11), np.arange(1, total + 1) / total)
    return [np.mean([precision[recall >= level].max(initial=0) for level in each]) for each in levels]


@pytest.mark.parametrize("seed", range(20))
def test_average_precision_agrees_with_the_plain_definition(seed):
    random = np.random.default_rng(seed)
    found, truth = ({str(n): random_boxes(random, random.integers(most)) for n in range(12)} for most in (12, 5))
    summary, ap, _ = evaluate.detections(Many(found), Many(truth))
    expected = np.array([plain_ap(found, truth, label) for label in "ab"])
    np.testing.assert_allclose(np.column_stack([ap["ap_11_point"], ap["ap_all_point"]]), expected)
    assert [summary["map_11_point"][0], summary["map_all_point"][0]] == pytest.approx(expected.mean(axis=0))


TRUTH = {"x": Boxes([[0, 0, 10, 10], [20, 0, 30, 10]], labels=["cat", "dog"]), "y": Boxes()}
FOUND = {"x": Boxes([[0, 0, 10, 9], [50, 0, 60, 9]], [2, 1], "cat"), "y": Boxes([[0, 0, 5, 5]], 0, "cat")}


def test_a_class_that_is_never_found_scores_zero():
    graph = Engine().load("evaluate-detections")
    results = graph.run(truth=TRUTH, detections=FOUND)
    assert results["ap"]["ap_11_point"].tolist() == [1, 0]
    assert (results["summary"]["map_all_point"].tolist(), results["picture"].shape) == ([0.5], (600, 800, 3))
    assert graph.run(truth=TRUTH, detections=FOUND, classes=["cat"], only="ap")["ap"]["ap_11_point"].tolist() == [1]


def test_a_misspelt_class_is_refused():
    with pytest.raises(ValueError, match="unknown class `dgo`: the known classes are cat, dog"):
        evaluate.detections(Many(FOUND), Many(TRUTH), classes=["cat", "dgo"])


def test_detections_of_no_true_class_are_refused():
    with pytest.raises(ValueError, match=r"name only \['cow'\], but the ground truth has \['cat', 'dog'\]"):
        evaluate.detections(Many({"x": Boxes([[0, 0, 10, 10]], labels="cow")}), Many(TRUTH))


@pytest.mark.parametrize("label", ["Café Mug", "cafe\u0301 mug", "café\xa0mug"])
def test_labels_match_in_any_letter_case_and_unicode_form(label):
    found, truth = (Many({"a": Boxes([[0, 0, 9, 9]], labels=name)}) for name in (label, "café mug"))
    assert evaluate.detections(found, truth).summary["map_all_point"] == 1


@pytest.mark.parametrize(("flag", "expected"), [("crowd", 1), ("ignore", 1 / 3)])
def test_detections_inside_a_crowd_count_for_nothing(flag, expected):
    truth = Boxes([[0, 0, 10, 10], [20, 0, 90, 90]], **{flag: [False, True]})
    found = Boxes([[30, 0, 40, 10], [50, 0, 60, 10], [0, 0, 10, 10]], [3, 2, 1])
    summary = evaluate.detections(Many({"a": found}), Many({"a": truth})).summary
    assert [summary[name][0] for name in ("map_11_point", "map_all_point", "coco_ap")] == pytest.approx([expected] * 3)


def test_labels_stay_text_in_the_plot():
    pictures = [
        evaluate.plot_precision_recall(Table({"label": [label], "recall": [0.5], "precision": [0.5]}))
        for label in (r"$\broken{$", "other")
    ]
    assert (pictures[0] != pictures[1]).any()


def test_pycocotools_scores_the_results_against_their_reference(tmp_path):
    reference = {
        "info": {},
        "images": [{"id": 70, "file_name": "x.jpg"}, {"id": 80, "file_name": "y.jpg"}],
        "categories": [{"id": 5, "name": "cat"}, {"id": 0, "name": "cat"}],
        "annotations": [{"id": 1, "image_id": 70, "category_id": 5, "bbox": [0, 0, 10, 10], "area": 100, "iscrowd": 0}],
    }
    (tmp_path / "truth.json").write_text(json.dumps(reference))
    graph = Engine().load("coco-results")
    path = graph.run(detections=FOUND, reference=tmp_path / "truth.json", output=tmp_path / "out")["results"]
    truth = COCO(tmp_path / "truth.json")
    scoring = COCOeval(truth, truth.loadRes(str(path)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[1] == pytest.approx(1)
    assert graph.run(detections=FOUND)["results"][2] == {
        "image_id": "y",
        "category_id": "cat",
        "bbox": [0, 0, 5, 5],
        "score": 0,
    }
    with pytest.raises(RunError, match="no image `z`"):
        graph.run(detections={"z": FOUND["x"]}, reference=tmp_path / "truth.json")
