"""Graph cuts as nodes."""

from itertools import product

import numpy as np
import pytest

import sightgraph
from sightgraph_plugins import mrf

GRAPH = """
inputs: {image: Image, maps: "Many[Map]"}
nodes:
  costs:   {use: mrf.map_costs, maps: $maps}
  pixels:  {use: mrf.pixel_energy, costs: $costs, image: $image}
  regions: {use: segment.felzenszwalb, image: $image, scale: 50}
  coarse:  {use: mrf.region_energy, energy: $pixels, regions: $regions}
  fine:    {use: mrf.best_labels, energy: $pixels}
  swapped: {use: mrf.best_labels, energy: $coarse, moves: swap, distances: [[0, 1, 4], [1, 0, 1], [4, 1, 0]]}
outputs: {fine: $fine, swapped: $swapped}
"""


def total(labels, energy):
    return mrf.energy(np.ravel(labels), energy.unary, energy.pairs, energy.weights)


def test_a_graph_recovers_stripes_from_noisy_probabilities(tmp_path):
    truth = np.arange(3).repeat(16)[None].repeat(32, axis=0)
    clean = np.eye(3)[truth]
    noisy = (0.2 * clean + 0.8 * np.random.default_rng(0).random(clean.shape)).astype(np.float32)
    assert (noisy.argmax(axis=2) == truth).mean() < 0.7
    (tmp_path / "graph.yaml").write_text(GRAPH)
    with sightgraph.Engine(workers=1) as engine:
        maps = {name: noisy[..., label] for label, name in enumerate("abc")}
        results = engine.load(tmp_path / "graph.yaml").run(image=(255 * clean).astype(np.uint8), maps=maps)
    assert (results["fine"] == truth + 1).mean() > 0.98
    assert (results["swapped"] == truth + 1).mean() > 0.9


def test_regions_keep_the_energy_of_their_pixels_and_are_cut_exactly(random):
    costs = mrf.binary_costs(random.random((6, 7), np.float32))
    pixels = mrf.pixel_energy(costs, random.integers(256, size=(6, 7, 3), dtype=np.uint8), smoothness=0.05)
    regions = mrf.region_energy(pixels, random.choice([-3, 0, 5, 9, 70000], (6, 7)))
    options = np.array(list(product((0, 1), repeat=5)))
    totals = [total(labels[regions.nodes], pixels) for labels in options]
    assert [total(labels, regions) for labels in options] == pytest.approx(totals)
    assert total(mrf.best_mask(regions), pixels) == pytest.approx(min(totals))


@pytest.mark.parametrize("guide", ["image", "boundaries"])
def test_the_cut_between_two_certain_pixels_follows_an_edge(guide):
    probability = np.full((8, 12), 0.5, np.float32)
    probability[4, 0], probability[4, -1] = 0, 1
    guides = {"image": np.zeros((8, 12, 3), np.uint8), "boundaries": np.zeros((8, 12), np.float32)}
    guides["image"][:, 5:], guides["boundaries"][:, 4] = 255, 1
    mask = mrf.best_mask(mrf.pixel_energy(mrf.binary_costs(probability), **{guide: guides[guide]}))
    assert not mask[:, :4].any()
    assert mask[:, 5:].all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 4)])
def test_blank_and_tiny_images(shape):
    costs = mrf.binary_costs(np.full(shape, 0.9, np.float32))
    energy = mrf.pixel_energy(costs, np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.float32))
    assert mrf.best_mask(energy).all()
    assert mrf.best_labels(mrf.region_energy(energy, np.zeros(shape, np.int32))).all()


def test_bad_input_is_refused():
    half = np.full((2, 3), 0.5, np.float32)
    costs = mrf.map_costs({"a": half, "b": -half}, meaning="cost")
    whole = mrf.region_energy(mrf.pixel_energy(costs), np.zeros((2, 3), np.int32))
    for call, message in (
        (lambda: mrf.binary_costs(3 * half), "between 0 and 1"),
        (lambda: mrf.binary_costs(np.nan * half), "between 0 and 1"),
        (lambda: mrf.map_costs({"a": half, "b": half.T}), "single size"),
        (lambda: mrf.pixel_energy(costs, np.zeros((3, 2, 3), np.uint8)), "height and width"),
        (lambda: mrf.pixel_energy(costs, boundaries=3 * half), "between 0 and 1"),
        (lambda: mrf.region_energy(whole, np.eye(2, 3, dtype=np.int32)), "split"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
