"""The detector's graphs on drawn scenes: flags, each with a ball on its pole, and rings."""

import json

import cv2
import numpy as np
import PIL.Image
import pytest

import sightgraph
from sightgraph import Boxes, Table
from sightgraph_plugins.boxes import iou
from support.files import results, write
from support.shapes import tiled

SMALL = {"size": 160, "framing.cells": 40, "screens.keep": 40}
FLAG = np.array([[0, 0], [1, 0.3], [0.25, 0.6], [0.25, 1], [0, 1]])


def scene(seed, *, mirrored=False):
    """A photo with its boxes, masks and tags. The flag points right unless the scene is mirrored."""
    random = np.random.default_rng(seed)
    photo = cv2.resize(random.integers(60, 130, (20, 27, 3), np.uint8), (160, 120), interpolation=cv2.INTER_CUBIC)
    masks = np.zeros((120, 160), np.int32)
    x, y, side, radius, down = (int(n) for n in random.integers([4, 12, 56, 25, 34], [14, 40, 70, 32, 86]))
    cv2.fillPoly(masks, [(FLAG * side + (x, y)).astype(np.int32)], 1)
    cv2.circle(masks, (124, down), radius - 4, 2, 8)
    photo[masks > 0] = 230
    flag = [x, y, x + side, y + side]
    ball = [x, y + side // 2, x + side // 2, y + side]
    corners = np.array([flag, [124 - radius, down - radius, 124 + radius, down + radius], ball])
    if mirrored:
        photo, masks, corners = (
            photo[:, ::-1],
            masks[:, ::-1],
            [160, 0, 160, 0] + corners[:, [2, 1, 0, 3]] * ([-1, 1] * 2),
        )
    return photo, Boxes(corners, labels=["flag", "ring", "foot"]), masks, Table({"pose": ["Right", "Frontal", ""]})


def training(count=8):
    scenes = {f"scene-{n}": scene(n) for n in range(count)}
    names = ("train", "train_boxes", "train_masks", "train_tags")
    return {name: {key: parts[n] for key, parts in scenes.items()} for n, name in enumerate(names)}


def best_overlap(found, truth, label):
    return iou(found.corners[found.labels == label][0], truth.corners[truth.labels == label]).max()


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


@pytest.fixture(scope="module")
def graph(engine):
    return engine.load("exemplar-detect", SMALL)


@pytest.fixture(scope="module")
def saved(engine, graph, tmp_path_factory):
    """The graph with a model from a file, and no training data."""
    folder = tmp_path_factory.mktemp("trained")
    graph.run(training(), classes=["ring", "flag"], only="model", output=folder)
    return engine.load("exemplar-detect", {"size": 160, "model": folder / "model.npz"})


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_saved_model_finds_objects_and_transfers_their_labels(saved, mirrored):
    photo, truth, masks, _ = scene(100, mirrored=mirrored)
    result = saved.run({"best.lowest": None, "best.count": 2}, image=photo)
    found, named = result["detections"], result["exemplars"]
    assert set(found.labels) == {"flag", "ring"}
    assert min(best_overlap(found, truth, label) for label in ("flag", "ring")) > 0.8
    assert np.all(np.diff(found.scores) <= 0)
    assert np.array_equal(np.column_stack([named[name] for name in ("x0", "y0", "x1", "y1")]), found.corners)

    row = found.labels.tolist().index("flag")
    assert (named["flipped"][row], named["pose"][row]) == (mirrored, "Left" if mirrored else "Right")
    source = training()["train_boxes"][named["exemplar"][row]].corners[0]
    assert [named[f"exemplar_{name}"][row] for name in ("x0", "y0", "x1", "y1")] == source.tolist()
    painted, true = result["masks"] == row + 1, masks == 1
    assert (painted & true).sum() / (painted | true).sum() > 0.7  # The box would reach 0.45.
    assert best_overlap(result["related"], truth, "foot") > 0.7
    assert result["picture"].shape[0] > 400


@pytest.mark.parametrize("preset", ["nn", "nn-calibrated", "distance", "dalal-triggs"])
def test_a_baseline_finds_the_objects(engine, preset):
    photo, truth, _, _ = scene(101)
    graph = engine.load(f"exemplar-detect-{preset}", SMALL)
    found = graph.run(training(), image=photo, classes=["flag", "ring"])["detections"]
    assert min(best_overlap(found, truth, label) for label in ("flag", "ring")) > 0.6


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (12, 500), (500, 12), (90, 70), (3000, 4000)])
def test_blank_photos_of_any_size_fail_nothing(saved, shape):
    result = saved.run(image=np.full(shape, 99, np.uint8))
    corners = result["detections"].corners
    assert np.all((corners[:, :2] >= 0) & (corners[:, :2] < corners[:, 2:]) & (corners[:, 2:] <= shape[::-1]))
    assert result["masks"].shape == shape
    assert len(result["exemplars"]) == len(corners)


def test_boxes_are_in_the_pixels_of_the_original(saved):
    photo, truth, _, _ = scene(102)
    found = saved.run(image=cv2.resize(photo, None, fx=9, fy=9), classes=["ring"], only="detections")["detections"]
    assert set(found.labels) == {"ring"}
    assert best_overlap(found, Boxes(truth.corners * 9, labels=truth.labels), "ring") > 0.8


def test_a_crowded_photo_loses_no_object(saved):
    photo, truth = tiled(scene, 9)
    found = saved.run(image=photo, size=9 * 160, classes=["ring"], only="detections")["detections"]
    assert (iou(truth.corners[truth.labels == "ring"], found.corners).max(axis=1) > 0.5).all()


def test_a_saved_model_is_applied_at_the_size_that_trained_it(engine, graph, saved, tmp_path):
    model = graph.run(training(), classes=["ring", "flag"], only="model", output=tmp_path)["model"]
    plain, photo = engine.load("exemplar-detect"), scene(102)[0]
    found, expected = plain.run(image=photo, model=model, only="detections"), saved.run(image=photo, only="detections")
    np.testing.assert_array_equal(found["detections"].scores, expected["detections"].scores)


def test_an_unknown_class_lists_the_known_ones(graph, saved):
    with pytest.raises(sightgraph.RunError, match="unknown class `flog`: the known classes are flag, foot, ring"):
        graph.run(training(2), classes=["flog"], only="model")
    with pytest.raises(sightgraph.RunError, match="unknown class `foot`: the known classes are flag, ring"):
        saved.run(image=scene(0)[0], classes=["foot"])


def test_an_unknown_class_stops_the_run_before_the_photos_are_described():
    photos = {name: {f"{n}": next(iter(own.values())) for n in range(60)} for name, own in training(1).items()}
    run = sightgraph.Engine(1).load("exemplar-detect", SMALL).stream(photos, image=scene(0)[0], classes=["flog"])
    summary = run.wait()
    assert [failure.node for failure in summary.failures] == ["learnt"]
    assert sum(node.calls for name, node in summary.nodes.items() if "pyramid" in name) < 5


def test_a_model_refuses_other_features(saved):
    with pytest.raises(sightgraph.RunError, match="8-pixel cells"):
        saved.run({"pyramid.cell": 6}, image=scene(0)[0])


@pytest.mark.parametrize("options", [{}, {"training.flips": False, "training.channels": 4}])
def test_one_photo_with_one_box_is_enough(graph, options):
    (photo, boxes, _, _), (other, truth, _, _) = scene(0), scene(103)
    result = graph.run(options, train={"a": photo}, train_boxes={"a": boxes[:1]}, image=other)
    assert best_overlap(result["detections"], truth, "flag") > 0.6
    assert set(result["exemplars"]["exemplar"]) == {"a"}


def test_odd_boxes_and_photos_train(graph):
    inputs = {name: training(3)[name] for name in ("train", "train_boxes")}
    corners = [[-30, 40, 50, 300], [200, 10, 260, 50], [5, 5, 5, 50], [9, 9, 10, 10], [0, 0, 160, 2], [0, 0, 160, 120]]
    inputs["train_boxes"]["scene-0"] = Boxes(corners, labels=["part", "gone", "gone", "dot", "line", ""])
    inputs["train"] |= {"empty": np.zeros((50, 60), np.uint8), "tiny": np.zeros((1, 1), np.uint8)}
    inputs["train_boxes"] |= {"empty": Boxes(), "tiny": Boxes([[0, 0, 1, 1]], labels="blank")}
    result = graph.run(inputs, image=scene(1)[0])
    boxes = result["model"].examples.boxes
    assert set(boxes.labels) == {"part", "dot", "line", "object", "blank", "flag", "ring", "foot"}
    assert boxes.corners[boxes.labels == "part"].tolist() == [[0, 40, 50, 120]]
    assert np.isfinite(result["detections"].scores).all()


def test_photos_without_any_box_are_refused(graph):
    with pytest.raises(sightgraph.RunError, match="no boxes to learn from"):
        graph.run(train={"a": scene(0)[0]}, train_boxes={"a": Boxes()}, only="model")


@pytest.fixture
def folder(tmp_path):
    """Three photos, and their flags as VOC files and as one COCO file."""
    coco = {"categories": [{"id": 1, "name": "flag"}], "images": [], "annotations": []}
    (tmp_path / "photos").mkdir()
    for n in range(3):
        photo, boxes, _, _ = scene(n)
        x0, y0, x1, y1 = boxes.corners[0].tolist()
        PIL.Image.fromarray(photo).save(tmp_path / f"photos/{n}.png")
        box = f"<bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin><xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox>"
        write(
            tmp_path / f"voc/{n}.xml",
            f"<annotation><object><name>flag</name><pose>Right</pose>{box}</object></annotation>",
        )
        coco["images"].append({"id": n, "file_name": f"{n}.png"})
        coco["annotations"].append({"id": n, "image_id": n, "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0]})
    write(tmp_path / "coco.json", json.dumps(coco))
    return tmp_path


def test_voc_and_coco_give_the_same_bytes_on_any_number_of_workers(folder):
    for workers, boxes in ((1, "voc"), (3, "coco.json")):
        with sightgraph.Engine(workers=workers) as engine:
            inputs = {"train": folder / "photos", "train_boxes": folder / boxes, "image": folder / "photos"}
            engine.load("exemplar-detect", SMALL).run(inputs, output=folder / str(workers))
    assert results(folder / "1") == results(folder / "3")
    assert "model.npz" in results(folder / "1")


def test_voc_files_serve_as_tags(graph, folder):
    inputs = {"train": folder / "photos", "train_boxes": folder / "voc", "train_tags": folder / "voc"}
    named = graph.run(inputs, image=scene(104, mirrored=True)[0])["exemplars"]
    assert named["pose"][0] == "Left"


def test_a_photo_with_no_annotation_file_is_named(graph, folder):
    (folder / "voc/1.xml").unlink()
    with pytest.raises(sightgraph.RunError) as caught:
        graph.run(train=folder / "photos", train_boxes=folder / "voc", only="model")
    assert [failure.item for failure in caught.value.failures] == ["1"]
    assert set(caught.value.results["model"].examples.keys) == {"0", "2"}
