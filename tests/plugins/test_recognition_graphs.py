"""Training and applying the detectors on drawn shapes."""

import numpy as np
import pytest

import sightgraph
from sightgraph import Boxes
from sightgraph_plugins.boxes import draw, iou
from support.shapes import assert_finds_both, scene, tiled, training

QUICK = {"search": "selective-search-single", "encoding.words": 12, "encoding.dimensions": 16}


def load(name="recognize", workers=1, **overrides):
    return sightgraph.Engine(workers=workers).load(name, QUICK | overrides)


@pytest.fixture(scope="module")
def model():
    return load().run(**training(8), only=["model"])["model"]


@pytest.mark.parametrize("name", ["recognize", "recognize-paper"])
def test_a_saved_model_finds_objects_without_the_training_data(name, tmp_path):
    load(name).run(**training(8), only=["model"], output=tmp_path)
    assert_finds_both(load(name, model=tmp_path / "model.npz"))


def test_features_of_another_size_and_step_need_no_codebook(tmp_path):
    (tmp_path / "coarse.yaml").write_text(
        "inputs: {image: Image}\n"
        "nodes:\n"
        "  grid: {use: features.sift_pyramid, image: $image, color: opponent, step: 14, smallest: 99}\n"
        "  bundled: {use: recognition.bundle_features, template: $grid}\n"
        "outputs: {features: $bundled}\n"
    )
    graph = load(features=str(tmp_path / "coarse.yaml"), **{"encoding.template_grid": 4})
    assert_finds_both(graph, model=graph.run(**training(8), only=["model"])["model"])


def test_the_model_does_not_depend_on_the_workers(model):
    other = load(workers=3).run(**training(8), only=["model"])["model"]
    for part in ("classifiers", "scenes", "regressors"):
        np.testing.assert_array_equal(getattr(other, part).weights, getattr(model, part).weights)


def test_no_likely_box_is_cut_from_the_list_or_from_the_picture(model):
    photo, truth = tiled(scene, 3)
    result = load().run({"scored.keep": 3}, image=photo, model=model, only=["detections", "picture"])
    likely = result["detections"][result["detections"].scores >= -0.5]
    assert (iou(truth.corners, likely.corners).max(axis=1) > 0.5).all()
    np.testing.assert_array_equal(result["picture"], draw(photo, likely, count=len(likely)))


def test_results_are_in_the_originals_pixels(model):
    image, truth = scene(100)
    large = image.repeat(3, axis=0).repeat(3, axis=1)
    found = load(size=144).run(image=large, model=model, classes=["tile"])["detections"]
    assert set(found.labels) == {"tile"}
    assert iou(found.corners[0], 3 * truth.corners[1]) > 0.6


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (12, 500), (60, 80)])
def test_blank_and_tiny_photos_fail_nothing(model, shape):
    found = load().run(image=np.full((*shape, 3), 90, np.uint8), model=model)["detections"]
    assert ((found.corners >= 0) & (found.corners <= shape[::-1] * 2)).all()
    assert np.isfinite(found.scores).all()


def test_an_unknown_class_lists_the_known_ones(model):
    for source in (training(1), {"model": model}):
        with pytest.raises(sightgraph.SightgraphError, match="unknown class `dsic`: the known classes are disc, tile"):
            load().run(image=scene(0)[0], classes=["dsic"], **source)


def test_a_photo_without_annotations_is_named():
    data = training(3)
    del data["train_boxes"]["photo1"]
    with pytest.raises(sightgraph.SightgraphError, match="photo1"):
        load().run(**data, only=["model"])


@pytest.mark.parametrize("name", ["recognize", "recognize-paper"])
def test_one_example_partly_outside_its_photo_is_learnt(name):
    image, truth = scene(0)
    shift = int(truth.corners[0, 1]) + 8
    boxes = Boxes([truth.corners[0] - [0, shift] * 2, [300, 300, 340, 340]], 1, "disc")
    train = {"cut": image[shift:], "blank": np.zeros((40, 40, 3), np.uint8), "dot": np.zeros((1, 1, 3), np.uint8)}
    found = load(name).run(
        train=train, train_boxes={"cut": boxes, "blank": Boxes(), "dot": Boxes()}, image=train["cut"]
    )
    assert iou(found["detections"].corners[0], boxes.corners[0].clip(0)) > 0.6


def test_hard_negatives_remove_false_alarms():
    def false_alarms(**overrides):
        graph = load(**{"examples.near": 0, "mirror_examples.near": 0, "classifiers.share": 1}, **overrides)
        model = graph.run(**training(4), only=["model"])["model"]
        image, truth = scene(100)
        found = graph.run(image=image, model=model, only=["scored"])["scored"]
        return np.sum((found.scores > -0.5) & (iou(found.corners, truth.corners).max(axis=1) < 0.3))

    assert false_alarms() < false_alarms(**{"classifiers.rounds": 0}) / 2
