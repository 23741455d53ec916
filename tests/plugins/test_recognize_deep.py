"""`recognize-deep` with the real model, on drawn shapes."""

import numpy as np
import pytest

import sightgraph
from sightgraph_plugins.deep.network import Network
from support.shapes import assert_finds_both, scene, training


def load(name="recognize-deep", **overrides):
    return sightgraph.Engine(workers=1).load(name, {"search": "selective-search-single"} | overrides)


@pytest.fixture(scope="module")
def model():
    return load().run(**training(8), only=["model"])["model"]


def test_it_finds_the_objects_that_it_was_taught(model):
    assert_finds_both(load(), model=model)


def test_the_network_sees_each_photo_once(monkeypatch):
    seen, tokens = [], Network.tokens
    monkeypatch.setattr(Network, "tokens", lambda self, image: seen.append(image) or tokens(self, image))
    load().run(**training(3), image=scene(100)[0])
    assert len(seen) == 4


@pytest.mark.parametrize("shape", [(1, 1), (12, 500), (60, 80)])
def test_blank_and_tiny_photos_fail_nothing(model, shape):
    found = load().run(image=np.full((*shape, 3), 90, np.uint8), model=model)["detections"]
    assert np.isfinite(found.scores).all()
    assert np.isfinite(found.corners).all()


def test_network_chooses_the_model_for_training_and_for_detection(model, tmp_path):
    for arguments in (training(1) | {"only": ["model"]}, {"model": model, "image": scene(0)[0]}):
        with pytest.raises(sightgraph.SightgraphError, match=r"has no config\.json"):
            load().run(**arguments, network=str(tmp_path))


def test_a_saved_model_refuses_another_cell_by_name(tmp_path):
    model = load().run(**training(2), cell=24, only="model", output=tmp_path)["model"]
    assert len(load().run(image=scene(0)[0], model=model, cell=24)["detections"])
    with pytest.raises(sightgraph.InputError, match="made with `cell=24`, but this run has `cell=18`"):
        load().run(image=scene(0)[0], model=model)


def test_the_plain_graph_refuses_its_model(model):
    with pytest.raises(sightgraph.SightgraphError, match="the model was trained on transformer"):
        load("recognize").run(image=scene(0)[0], model=model)
