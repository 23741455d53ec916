import json

import cv2
import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.image import resize

BOX = [90, 20, 210, 150]


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


def house(ink, paper, thickness):
    """A house with a round window, in a picture of 200×240."""
    picture = np.full((200, 240, len(ink)), paper, np.uint8)
    outline = np.array([[60, 170], [60, 90], [120, 40], [180, 90], [180, 170]])
    if thickness < 0:
        return cv2.circle(cv2.fillPoly(picture, [outline], ink), (120, 115), 25, paper, -1)
    return cv2.circle(cv2.polylines(picture, [outline], True, ink, thickness), (120, 115), 25, ink, thickness)


@pytest.fixture(scope="module")
def photos():
    names = ("astronaut", "coffee", "chelsea", "rocket", "camera")
    photos = {name: resize(getattr(data, name)(), longest=300) for name in names}
    grain = np.random.default_rng(0).integers(0, 30, (200, 240, 3), np.uint8)
    odd = {"dot": np.zeros((1, 1, 3), np.uint8), "flat": np.full((80, 90, 3), 99, np.uint8), "strip": grain[:4]}
    return photos | odd | {"house": house((150, 60, 40), (120, 160, 200), -1) + grain}


@pytest.fixture(scope="module")
def index(engine, photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    engine.load("exemplar-search").run(collection=photos, only="index", output=folder)
    return folder / "index.npz"


def first_window(matches):
    return [matches[side][0] for side in ("x0", "y0", "x1", "y1")]


@pytest.mark.parametrize("name", ["exemplar-search", "exemplar-search-lda", "exemplar-search-hog"])
def test_a_grey_mirrored_crop_finds_its_place(engine, photos, index, name):
    query = photos["coffee"][10:190, 40:260].mean(axis=2).astype(np.uint8)[:, ::-1]
    results = engine.load(name, {"index": index}).run(query=query)
    matches = results["matches"]
    assert (matches["key"][0], matches["flipped"][0], len(matches)) == ("coffee", True, len(photos))
    assert iou(first_window(matches), [40, 10, 260, 190]) > 0.75
    assert np.all(np.diff(matches["score"]) <= 0)
    assert results["uniqueness"].shape == query.shape
    assert results["weights"].std() > 10 < results["picture"].std()


def test_a_box_in_a_large_photo(engine, photos, index):
    large = cv2.resize(photos["astronaut"], (3600, 3600))
    results = engine.load("exemplar-search", {"index": index}).run(query=large, box=[12 * side for side in BOX])
    assert results["matches"]["key"][0] == "astronaut"
    assert iou(first_window(results["matches"]), BOX) > 0.75
    heat = results["uniqueness"]
    assert heat[240:1800, 1080:2520].sum() == pytest.approx(heat.sum(), rel=1e-3)
    assert 0.9 < heat.max() <= 1


def test_a_saved_index_and_one_worker_change_nothing(engine, photos, index):
    supplied = engine.load("exemplar-search", {"index": index}).run(query=photos["rocket"])["matches"]
    with sightgraph.Engine(workers=1) as alone:
        built = alone.load("exemplar-search").run(query=photos["rocket"], collection=photos)["matches"]
    for name, column in built.columns.items():
        np.testing.assert_array_equal(column, supplied[name])


def test_other_negatives_and_features(engine, photos):
    graph = engine.load("exemplar-search", {"features": {"use": "features.hog_pyramid", "cell": 6}})
    collection = {name: photos[name] for name in ("coffee", "rocket")}
    own, other = (
        graph.run(query=photos["rocket"], collection=collection, **negatives)["matches"]
        for negatives in ({}, {"negatives": [photos["chelsea"], photos["camera"]]})
    )
    assert own["key"][0] == other["key"][0] == "rocket"
    assert own["score"][0] != other["score"][0]


@pytest.mark.parametrize("name", ["rocket", "flat", "dot"])
def test_a_collection_of_one(engine, photos, name):
    matches = engine.load("exemplar-search").run(query=photos["rocket"], collection={name: photos[name]})["matches"]
    assert matches["key"].tolist() == [name]
    assert np.isfinite(matches["score"]).all()


@pytest.mark.parametrize(
    ("ink", "paper"),
    [
        ((0, 0, 0), (255, 255, 255)),
        ((190, 190, 190), (235, 232, 225)),
        ((255, 255, 255), (0, 0, 0)),
        ((0, 0, 0, 255), (0, 0, 0, 0)),
    ],
    ids=["pen", "pencil", "chalk", "transparent"],
)
def test_a_sketch_finds_its_subject_in_any_ink(engine, index, ink, paper):
    matches = engine.load("sketch-search", {"index": index}).run(query=house(ink, paper, 2))["matches"]
    assert matches["key"][0] == "house"
    assert iou(first_window(matches), [60, 40, 180, 170]) > 0.7


def test_a_filled_shape_keeps_its_outline(engine, index):
    matches = engine.load("sketch-search", {"index": index}).run(query=house((0,) * 3, (255,) * 3, -1))["matches"]
    assert matches["key"][0] == "house"
    assert iou(first_window(matches), [60, 40, 180, 170]) > 0.7


def test_added_photos_are_the_only_ones_described_again(photos, tmp_path):
    described = []
    with sightgraph.Engine(workers=1, cache=tmp_path / "cache") as engine:
        for count in (3, 5):
            some = dict(list(photos.items())[:count])
            engine.load("exemplar-search").run(collection=some, only="index", output=tmp_path / "out")
            described.append(json.loads((tmp_path / "out/run.json").read_text())["nodes"]["pyramids"]["calls"])
    assert described == [3, 2]


def test_a_photographed_sketch_loses_its_shadow_and_grain(engine, index):
    shade = np.linspace(0.55, 0.95, 240)[:, None]
    grain = np.random.default_rng(0).normal(0, 3, (200, 240, 1))
    sketch = (house((150,) * 3, (250,) * 3, 2) * shade + grain).astype(np.uint8)
    matches = engine.load("sketch-search", {"index": index}).run(query=sketch)["matches"]
    assert matches["key"][0] == "house"
    assert iou(first_window(matches), [60, 40, 180, 170]) > 0.7


@pytest.mark.parametrize("name", ["sketch-search-lda", "sketch-search-hog"])
def test_the_sketch_presets_rank_every_photo(engine, photos, index, name):
    matches = engine.load(name, {"index": index}).run(query=house((0,) * 3, (255,) * 3, 2))["matches"]
    assert sorted(matches["key"]) == sorted(photos)


@pytest.mark.parametrize("name", ["exemplar-search", "sketch-search"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (60, 80, 3)])
def test_a_blank_query_is_named(engine, index, name, shape):
    with pytest.raises(sightgraph.RunError, match="is blank"):
        engine.load(name, {"index": index}).run(query=np.full(shape, 200, np.uint8))


@pytest.mark.parametrize("shape", [(3, 3), (2, 300), (300, 1)])
def test_a_tiny_or_thin_query_runs(engine, index, shape):
    query = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.isfinite(engine.load("exemplar-search", {"index": index}).run(query=query)["matches"]["score"]).all()


@pytest.mark.parametrize(("box", "cause"), [([1, 2, 3], "four numbers"), ([400, 0, 500, 90], "holds no pixel")])
def test_a_bad_box_is_named(engine, photos, index, box, cause):
    with pytest.raises(sightgraph.RunError, match=cause):
        engine.load("exemplar-search", {"index": index}).run(query=photos["coffee"], box=box)


def test_an_empty_collection_is_named(engine, photos, tmp_path):
    with pytest.raises(sightgraph.SightgraphError, match="collection"):
        engine.load("exemplar-search").run(query=photos["coffee"], collection=tmp_path)
