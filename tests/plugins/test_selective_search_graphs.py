import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph import Boxes
from sightgraph_plugins.boxes import iou

GRAPHS = ["selective-search", "selective-search-single", "selective-search-fast", "selective-search-quality"]

SPELT_OUT = """
description: Ranked object proposals.
inputs:
  image: Image
  scales: {type: "list[float]", default: [50, 100], doc: Sizes of the first regions.}
nodes:
  color:   {use: image.convert, image: $image, space: {each: [hsv, lab]}}
  regions: {use: segment.felzenszwalb, image: $color, scale: {each: $scales}}
  trees:
    use: selective_search.merge
    image: $color
    regions: $regions
    similarity: {each: [[color, texture, size, fill], [texture, size, fill]]}
  ranked:  {use: selective_search.rank, trees: $trees}
outputs:
  proposals: $ranked
"""
PRESET = """
extends: selective-search-fast
set: {scales: [50, 100], edges.prune: false, ranked.min_side: 20}
"""


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


def as_set(boxes):
    return set(map(tuple, boxes.corners.tolist()))


def scene(factor=1):
    """A red rectangle on a noisy background, and its box."""
    image = np.random.default_rng(0).integers(90, 130, (150, 200, 3), np.uint8)
    image[40:110, 30:90] = (220, 30, 30)
    return image.repeat(factor, axis=0).repeat(factor, axis=1), np.array([[30, 40, 90, 110]]) * factor


@pytest.mark.parametrize("name", [*GRAPHS, "selective-search-masks", "selective-search-levels"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (12, 500), (500, 12), (1, 20000), (20000, 1), (40, 50)])
@pytest.mark.parametrize("colors", [1, 256], ids=["flat", "noise"])
def test_any_image_gives_boxes_inside_it(engine, name, shape, colors):
    image = np.random.default_rng(0).integers(0, colors, (*shape, 3), np.uint8)
    boxes = engine.load(name).run(image=image)["proposals"]
    x0, y0, x1, y1 = boxes.corners.T
    assert ((x0 >= 0) & (x0 < x1) & (x1 <= shape[1]) & (y0 >= 0) & (y0 < y1) & (y1 <= shape[0])).all()
    assert np.isfinite(boxes.scores).all()
    assert len(as_set(boxes)) == len(boxes)
    if min(shape) >= 40:
        assert (0, 0, shape[1], shape[0]) in as_set(boxes)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_large_photo_gives_boxes_in_its_own_pixels_and_a_small_picture(engine, name):
    image, box = scene(factor=18)  # Nearly 10 megapixels.
    result = engine.load(name).run(image=image)
    assert iou(box, result["proposals"].corners).max() > 0.93
    assert result["picture"].shape == (480, 640, 3)


@pytest.mark.parametrize("name", GRAPHS)
def test_tied_weights_give_the_same_boxes_every_time(engine, name):
    tiles = np.random.default_rng(0).integers(0, 2, (12, 12, 3), np.uint8) * 255
    image = tiles.repeat(10, axis=0).repeat(10, axis=1)
    first = engine.load(name).run(image=image)["proposals"]
    np.random.random(10)
    with sightgraph.Engine(workers=1) as other:
        second = other.load(name).run(image=image)["proposals"]
    assert len(first) > 10
    np.testing.assert_array_equal(first.corners, second.corners)


def test_the_ranker_puts_objects_of_unseen_photos_first(engine):
    objects = [
        (data.coffee(), [[170, 18, 412, 305], [76, 66, 480, 390]]),  # The cup and the saucer.
        (data.astronaut(), [[20, 15, 365, 512], [278, 343, 505, 512]]),  # The astronaut and the helmet.
    ]
    best = []
    for image, boxes in objects:
        proposals = engine.load("selective-search").run(image=image)["proposals"]
        assert (np.diff(proposals.scores) <= 0).all()
        best.extend(iou(boxes, proposals[:50].corners).max(axis=1))
    assert np.mean(best) > 0.7


def test_sharing_work_between_nodes_changes_no_box(engine, photo, tmp_path):
    found = []
    for index, text in enumerate([SPELT_OUT, PRESET]):
        (path := tmp_path / f"{index}.yaml").write_text(text)
        found.append(as_set(engine.load(path).run(image=photo)["proposals"]))
    assert len(found[0]) > 50
    assert found[0] == found[1]


def test_masks_have_the_size_of_the_photo(engine):
    image, _ = scene(factor=3)
    masks = engine.load("selective-search-masks").run(image=image)["masks"]
    red = image[..., 0] == 220
    assert max((masks.mask(i) & red).sum() / (masks.mask(i) | red).sum() for i in range(10)) > 0.9


def test_proposals_are_scored_by_a_graph(engine):
    truth, found = {"a": Boxes([[0, 0, 10, 10]], labels="cat")}, {"a": Boxes([[0, 0, 10, 8]])}
    result = engine.load("evaluate-proposals").run(truth=sightgraph.Many(truth), proposals=sightgraph.Many(found))
    assert result["summary"]["mabo"] == pytest.approx([0.8] * 4)
