"""An image in another colour space reaches only the nodes that are right for it."""

from typing import get_args

import cv2
import numpy as np
import pytest

from sightgraph import Engine, GraphError
from sightgraph_plugins import image

KEEPING = [
    ({"use": "image.resize", "longest": 40}, ""),
    ({"use": "image.shrink", "longest": 40}, ".image"),
    ({"use": "image.blur_image"}, ""),
    ({"use": "image.mirror_image"}, ""),
    ({"use": "image.restore_image", "original": "$image"}, ""),
    ({"use": "boxes.crop", "boxes": "$boxes"}, ""),
    ({"use": "flow.warp", "flow": "$flow"}, ""),
]


def load(space, output="$last", **nodes):
    inputs = {"image": "Image"} | {name.lower(): {"type": name, "default": None} for name in ("Boxes", "Flow", "Map")}
    color = {"use": "image.convert", "image": "$image", "space": space}
    return Engine(workers=1).load({"inputs": inputs, "nodes": {"color": color, **nodes}, "outputs": {"out": output}})


@pytest.mark.parametrize("space", [*get_args(image.Space), {"each": ["rgb", "intensity"]}, {"each": ["rgb", "lab"]}])
def test_only_rgb_reaches_a_node_that_assumes_it(space, photo):
    last = {"use": "image.threshold", "image": "$color"}
    if space in ("rgb", "intensity", {"each": ["rgb", "intensity"]}):
        assert len(load(space, last=last).run(image=photo)["out"])
    else:
        with pytest.raises(GraphError, match=r"needs RGB.*`\$image`"):
            load(space, last=last)


@pytest.mark.parametrize(
    "use",
    [
        "segment.local_edges",
        "segment.slic",
        "segment.contour_energy",
        "image.canny",
        "features.dense_sift",
        "local-edges",
    ],
)
def test_hsv_is_refused_where_rgb_is_needed(use):
    with pytest.raises(GraphError, match="is given Channels"):
        load("hsv", "$color", last={"use": use, "image": "$color"})


@pytest.mark.parametrize(("between", "field"), KEEPING, ids=[node["use"] for node, _ in KEEPING])
def test_no_node_passes_hsv_off_as_rgb(between, field):
    nodes = {"kept": between | {"image": "$color"}, "last": {"use": "segment.local_edges", "image": f"$kept{field}"}}
    assert list(load("rgb", **nodes).outputs) == ["out"]
    with pytest.raises(GraphError, match=r"`last\.image` takes Image but is given Channels"):
        load("hsv", **nodes)


def test_each_of_a_pair_keeps_its_own_type():
    pair = {"use": "flow.common_size", "image1": "$image", "image2": "$color", "longest": 40}
    assert list(load("lab", pair=pair, last={"use": "segment.slic", "image": "$pair.image1"}).outputs) == ["out"]
    with pytest.raises(GraphError, match="is given Channels"):
        load("lab", pair=pair, last={"use": "segment.slic", "image": "$pair.image2"})


def test_channels_are_picked_by_number_and_have_no_names(photo):
    picked = load("hsv", last={"use": "image.to_map", "image": "$color", "channel": 2}).run(image=photo)["out"]
    np.testing.assert_allclose(picked, cv2.cvtColor(photo, cv2.COLOR_RGB2HSV_FULL)[..., 1] / 255, atol=1e-6)
    for given in ({}, {"channel": "red"}, {"channel": {"each": [1, "grey"]}}):
        with pytest.raises(GraphError, match="pick one by number"):
            load("hsv", last={"use": "image.to_map", "image": "$color", **given})


def test_a_map_has_no_colour_to_pick():
    with pytest.raises(GraphError, match="a Map has one channel, and so no `red`"):
        load("rgb", last={"use": "image.to_map", "image": "$map", "channel": "red"})


@pytest.mark.parametrize("space", ["rgb", "intensity", "c", {"each": ["rgb", "hue"]}])
def test_selective_search_takes_any_space(space, photo):
    found = Engine(workers=1).load("selective-search", {"color.space": space}).run(image=photo)
    assert len(found["proposals"]) > 20
