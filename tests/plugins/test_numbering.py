"""In labels, 0 always means background."""

from functools import partial

import numpy as np
import pytest

from sightgraph import Many
from sightgraph_plugins import discovery, features, image, measure, mrf, segment, selective_search


def by_strongest_channel(photo, **options):
    maps = Many({name: -image.to_map(photo, channel=name) for name in ("red", "green", "blue")})
    costs = mrf.map_costs(maps, meaning="cost", **options)
    return mrf.best_labels(mrf.region_energy(mrf.pixel_energy(costs, smoothness=0), segment.slic(photo, side=4)))


PARTITIONS = {
    "felzenszwalb": partial(segment.felzenszwalb, scale=100),
    "slic": segment.slic,
    "cuts": lambda photo: segment.normalized_cuts(segment.cut_spectrum(segment.contour_energy(photo)), segments=5),
    "watershed": lambda photo: segment.watershed(image.gradient_magnitude(photo, sigma=3)),
    "mrf": by_strongest_channel,
}


@pytest.mark.parametrize("name", PARTITIONS)
def test_every_region_of_a_partition_is_measured_drawn_and_kept(photo, name):
    labels = PARTITIONS[name](photo)
    table = measure.regions(labels)
    assert labels.min() == 1
    assert (len(table), table["area"].sum()) == (len(np.unique(labels)), labels.size)
    assert image.draw_labels(np.zeros_like(photo), labels).any(axis=2).all()
    assert np.array_equal(segment.keep_regions(labels, table[:1]) > 0, labels == 1)


def test_an_mrf_gives_0_only_to_a_background(photo):
    assert np.array_equal(by_strongest_channel(photo, background=True), by_strongest_channel(photo) - 1)
    energy = mrf.pixel_energy(mrf.binary_costs(image.to_map(photo)))
    assert np.array_equal(mrf.best_labels(energy), mrf.best_mask(energy))


def test_costs_of_ones_own_count_from_0():
    costs = mrf.Costs(np.float32([[[0, 100], [100, 0]]]))
    assert mrf.best_labels(mrf.pixel_energy(costs)).tolist() == [[0, 1]]


def test_a_partition_that_is_numbered_from_0_loses_no_region(photo):
    def results(labels):
        graph, colors = segment.region_graph(labels), features.color_histograms(photo, labels)
        textures, terms = features.texture_histograms(photo, labels), ["color", "texture", "size"]
        energy = mrf.pixel_energy(mrf.binary_costs(image.to_map(photo)))
        assert np.array_equal(graph.names[graph.labels], labels)
        return [
            graph.pairs,
            colors.values[graph.names],
            selective_search.merge(photo, graph, colors, textures, similarity=terms).children,
            selective_search.merge(photo, labels, similarity=terms).children,
            discovery.to_pool(labels).atoms,
            mrf.region_energy(energy, labels).unary,
        ]

    labels = segment.felzenszwalb(photo, scale=100)
    np.testing.assert_equal(results(labels - 1), results(labels))
