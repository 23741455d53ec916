import math

import numpy as np
import PIL.Image
import pytest

import sightgraph
from sightgraph import Labels, Mask, Table
from sightgraph_plugins.evaluate import flow_accuracy, mask_iou, pck
from support.files import flat

PAIRS = Table({"name": ["cats"], "image1": ["pets/a.jpg"], "image2": ["pets/b.jpg"]})


def steady(shape, dx):
    return np.full((*shape, 2), (dx, 0), np.float32)


def points(rows):
    return Table(dict(zip("xy", np.array(rows, float).T, strict=True)))


def scores(graph, **inputs):
    results = sightgraph.Engine().load(graph).run(**{"pairs": PAIRS} | inputs)
    count, mean, missing, unlisted = (column[0] for column in results["summary"].columns.values())
    assert (missing, unlisted) == (0, 0)
    return [count, mean, *(column[0] for column in results["sides"].columns.values())]


def test_flow_accuracy_matches_a_plain_version(random):
    found, truth = random.normal(0, 2, (2, 8, 9, 2)).astype(np.float32)
    truth[random.random((8, 9)) < 0.3] = 1e10
    found[random.random((8, 9)) < 0.2] = np.nan
    judged = [pixel for pixel in np.ndindex(8, 9) if truth[pixel][0] < 1e9]
    right = [pixel for pixel in judged if math.dist(found[pixel], truth[pixel]) <= 0.05 * 70]
    assert flow_accuracy(found, truth, flat(0, (70, 20))) == len(right) / len(judged)


def test_mask_iou_matches_sets(random):
    masks = random.random((2, 6, 7)) < 0.5
    first, second = (set(np.flatnonzero(mask)) for mask in masks)
    assert mask_iou(*masks) == len(first & second) / len(first | second)
    assert mask_iou(*np.zeros((2, 3, 3), bool)) == 0


def test_pck_measures_by_the_box_round_the_shown_partners():
    truth = points([[0, 0], [10, 50], [20, 20], [5, 5], [np.nan, 900]])
    assert pck(points([[3, 4], [10, 55.1], [20, 20], [np.nan, 5], [0, 0]]), truth) == 2 / 4


@pytest.mark.parametrize("keys", [("pets/flow1", "pets/flow2"), ("cats/flow1", "flow2/cats")])
def test_each_direction_is_judged_by_the_size_of_its_target(keys):
    truth = dict(zip(keys, [steady((4, 20), 0), steady((100, 4), 0)], strict=True))
    found = {"flow1": {"cats": steady((4, 20), 5)}, "flow2": {"cats": steady((100, 4), 5)}}
    assert scores("evaluate-flow", truth=truth, **found) == [1, 0.5, "cats", 1, 0]


def test_masks_are_averaged_and_not_pooled():
    small, large = np.ones((1, 1), bool), np.ones((4, 4), bool)
    truth = {"pets/mask1": small, "pets/mask2": np.eye(4, dtype=bool)}
    found = {"mask1": {"cats": small}, "mask2": {"cats": large}}
    assert scores("evaluate-masks", truth=truth, **found) == [1, 0.625, "cats", 1, 0.25]


def test_keypoints_move_by_their_nearest_pixel_and_need_both_ends():
    flow = steady((30, 30), 3)
    flow[:, 5] = 500
    truth = {"a": points([[4.4, 0], [4.6, 20], [np.nan, 0]]), "b": points([[7.4, 0], [7.6, 20], [9, 9]])}
    found = {"flow1": {"cats": flow}, "flow2": {"cats": steady((30, 30), -3)}}
    assert scores("evaluate-keypoints", truth=truth, **found) == [1, 0.75, "cats", 0.5, 1]


@pytest.mark.parametrize("unknown", [np.nan, np.inf, 1e10])
def test_unknown_flow_is_wrong(unknown):
    found = {"flow1": {"cats": steady((9, 9), unknown)}, "flow2": {"cats": steady((9, 9), 0)}}
    flows = dict.fromkeys(["pets/flow1", "pets/flow2"], steady((9, 9), 0))
    assert scores("evaluate-flow", truth=flows, **found) == [1, 0.5, "cats", 0, 1]
    keypoints = dict.fromkeys("ab", points([[1, 1], [5, 5]]))
    assert scores("evaluate-keypoints", truth=keypoints, **found) == [1, 0.5, "cats", 0, 1]


def saved(path, pixels, mode="L"):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = PIL.Image.fromarray(np.uint8(pixels))
    if mode == "P":
        picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [224, 224, 192] * 253)  # As in PASCAL VOC.
    picture.convert(mode).save(path)
    return path


@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_void_pixels_of_a_true_mask_are_not_scored(tmp_path, mode):
    for side in "12":
        path = saved(tmp_path / f"pets/mask{side}.png", [[0, 255, 255, 1, 2]], mode)
    found = {"mask1": {"cats": np.bool_([[0, 1, 0, 1, 1]])}, "mask2": {"cats": np.bool_([[1, 1, 1, 1, 0]])}}
    assert scores("evaluate-masks", truth=tmp_path, **found) == pytest.approx([1, 2 / 3, "cats", 1, 1 / 3])
    assert sightgraph.read_file(path, Mask).tolist() == [[False, False, False, True, True]]


@pytest.mark.parametrize("pixels", [[0, 0, 255, 255], [10, 10, 255, 255], [0, 20, 230, 255], [0, 0, 1, 1]])
def test_255_is_the_object_in_any_other_mask(tmp_path, pixels):
    path = saved(tmp_path / "mask.png", [pixels])
    for kind in (Mask, Mask | Labels):
        assert sightgraph.read_file(path, kind).tolist() == [[False, False, True, True]]


def test_numbered_regions_are_labels_where_either_will_do(tmp_path):
    assert sightgraph.read_file(saved(tmp_path / "a.png", [[0, 1, 90]]), Mask | Labels).tolist() == [[0, 1, 90]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"flow2": {"dogs": steady((2, 3), 0)}}, "`flow2` has no key in common"),
        ({"flow1": {"cats": steady((5, 6), 0)}}, "`cats`: the flow is 6×5 pixels, but its ground truth is 3×2"),
        ({"truth": {"a": steady((2, 3), 0)}}, "has none of `pets/flow1`"),
        ({"truth": {"pets/flow1": steady((2, 3), 1e10), "pets/flow2": steady((2, 3), 0)}}, "unknown at every pixel"),
        ({"pairs": Table({"name": ["cats"]})}, "needs the columns"),
        ({"pairs": PAIRS[[0, 0]]}, "names `cats` twice"),
    ],
)
def test_what_cannot_be_scored_is_named(change, message):
    flow = steady((2, 3), 0)
    inputs = {"flow1": {"cats": flow}, "flow2": {"cats": flow}, "truth": {"pets/flow1": flow, "pets/flow2": flow}}
    with pytest.raises(sightgraph.RunError, match=message):
        scores("evaluate-flow", **inputs | change)
