import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph import Many
from sightgraph_plugins.exemplar.baselines import VectorEntry, build_vector_index, rank_vectors
from sightgraph_plugins.image import resize

GRAPHS = ["tiny-image-search", "color-histogram-search", "gist-search", "bag-of-words-search"]


@pytest.fixture(scope="module")
def collection():
    photos = {name: resize(getattr(data, name)(), longest=120) for name in ("astronaut", "chelsea", "coffee", "rocket")}
    return {**photos, "blank": np.zeros((40, 50, 3), np.uint8), "dot": np.full((1, 1, 3), 9, np.uint8)}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_mirrored_photo_in_a_box_is_found_from_a_saved_index(name, collection):
    engine, query = sightgraph.Engine(), np.vstack([collection["rocket"], collection["coffee"][:, ::-1] // 8 * 8])
    index = engine.load(name).run(collection=collection, only=["index"])["index"]
    box = [0, len(collection["rocket"]), 120, len(query)]
    matches = engine.load(name).run(query=query, box=box, index=index)["matches"]
    assert [matches[column][0] for column in ("key", "x0", "y0", "x1", "y1")] == ["coffee", 0, 0, 120, 80]
    assert matches["flipped"][0] == (name != "color-histogram-search")
    assert len(matches) == len(collection)
    assert (np.diff(matches["score"]) <= 0).all()


def test_a_blank_query_is_named_as_the_cause(collection):
    with pytest.raises(sightgraph.SightgraphError, match="query is blank"):
        sightgraph.Engine().load("gist-search").run(query=collection["blank"], collection=collection)


def test_histograms_score_by_their_bhattacharyya_coefficient(random):
    query, *others = random.dirichlet(np.ones(9), 6).astype(np.float32)
    index = build_vector_index(Many({str(n): VectorEntry((1, 1), row) for n, row in enumerate(others)}), power=0.5)
    expected = np.sort(np.sqrt(query * others).sum(axis=1))[::-1]
    np.testing.assert_allclose(rank_vectors(Many({"plain": query}), index)["score"], expected, rtol=1e-5)
    with pytest.raises(ValueError, match="same features"):
        rank_vectors(Many({"plain": query[:4]}), index)
