"""Small functions that several systems share."""

from dataclasses import replace

import numpy as np
import pytest

from sightgraph_plugins import features, learn, segment


@pytest.mark.parametrize(
    ("change", "named"),
    [({"cell": 6}, "features with 6-pixel cells"), ({"mirror": ()}, "ones that differ in `mirror`:")],
)
def test_unlike_features_are_refused_by_what_differs(change, named):
    kind = features.hog_kind(8)
    features.require_kind(kind, "the index holds", replace(kind), "the query has")
    with pytest.raises(ValueError, match=f"the index holds .* 8-pixel cells, but the query has .*{named}"):
        features.require_kind(kind, "the index holds", replace(kind, **change), "the query has")


def test_a_perceptron_is_read_in_order_and_judges_along_the_last_axis(tmp_path):
    # |x − 1|, doubled, less 3. The names are not in alphabetical order.
    layers = {"wide": [[1, -1], [-1, 1]], "narrow": [[2], [2], [0]], "last": [1, -3]}
    np.savez(tmp_path / "layers.npz", **{name: np.array(layer, np.float32) for name, layer in layers.items()})
    network, cues = learn.Perceptron.load(tmp_path / "layers.npz"), np.array([[[-1], [1], [2.5]]], np.float32)
    assert network.scores(cues).tolist() == [[1, -3, 0]]
    np.testing.assert_allclose(network.chances(cues, 3), 1 / (1 + np.exp([[-4, 0, -3]])), rtol=1e-6)


@pytest.mark.parametrize("channels", [(), (1,), (3,)])
def test_region_means_keep_the_channels(random, channels):
    regions, values = random.choice([0, 1, 3], (9, 7)), random.random((9, 7, *channels))
    expected = [values[regions == n].mean(axis=0) if n != 2 else np.zeros(channels) for n in range(4)]
    np.testing.assert_allclose(segment.region_means(regions, values), expected, strict=True)


def test_merging_joins_borders_and_drops_inner_ones():
    pairs, rows = segment.merged_pairs(np.array([[0, 1], [0, 2], [1, 2], [2, 3]]), np.array([7, 7, 5, 0]))
    assert pairs.tolist() == [[0, 5], [5, 7]]
    assert rows.tolist() == [-1, 1, 1, 0]
