import itertools
from collections import defaultdict

import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins.features import dense_sift
from sightgraph_plugins.flow import match_sift, sift_levels
from sightgraph_plugins.flow.beliefs import propagate
from sightgraph_plugins.flow.sift_flow import match_costs
from sightgraph_plugins.image import resample
from support.files import flat

SMOOTHNESS, CUTOFF, PULL = 9.0, 25.0, 2.0


@pytest.fixture(scope="module")
def graph():
    with sightgraph.Engine(workers=2) as engine:
        yield engine.load("sift-flow", {"longest": 96})


def step_cost(first, second):
    return np.minimum(SMOOTHNESS * np.abs(first - second), CUTOFF)


def plain_propagation(costs, centres, sweeps):
    """The same order of messages, each by trying every pair of labels."""
    pixels, steps = list(np.ndindex(costs.shape[:2])), np.arange(costs.shape[2]) - costs.shape[2] // 2
    inbox = defaultdict(dict)

    def belief(pixel, layer, without=None):
        heard = (message for sender, message in inbox[pixel, layer].items() if sender != without)
        return PULL * np.abs(centres[pixel][layer] + steps) + sum(heard)

    for way in [1, -1] * sweeps:
        for y, x in pixels[::way]:
            inbox[(y, x), 0]["twin"] = (costs[y, x].T + belief((y, x), 1, "twin")).min(axis=1)
            inbox[(y, x), 1]["twin"] = (costs[y, x] + belief((y, x), 0, "twin")).min(axis=1)
            for other, layer in itertools.product({(y, x + way), (y + way, x)} & set(pixels), (0, 1)):
                table = step_cost((centres[other][layer] + steps)[:, None], centres[y, x, layer] + steps)
                message = (table + belief((y, x), layer) / 2 - inbox[(y, x), layer].get(other, 0)).min(axis=1)
                inbox[other, layer][y, x] = message - message.min()
    flow = centres.copy()
    for pixel in pixels:
        total = costs[pixel] + belief(pixel, 0, "twin") + belief(pixel, 1, "twin")[:, None]
        flow[pixel] += steps[list(np.unravel_index(total.argmin(), total.shape))[::-1]]
    return flow


def test_propagation_matches_a_plain_version(random):
    count, sweeps = random.choice([3, 5]), int(random.integers(1, 4))
    costs = random.uniform(0, 120, (5, 6, count, count)).astype(np.float32)
    centres = random.integers(-3, 4, (5, 6, 2), np.int32)
    found = propagate(costs, centres, SMOOTHNESS, CUTOFF, PULL, sweeps)
    assert np.array_equal(found, plain_propagation(costs, centres, sweeps))


def test_propagation_is_exact_where_the_graph_has_no_loop(random):
    along = random.uniform(0, 60, (6, 3)).astype(np.float32)  # Costs that ignore y leave the x layer a chain.
    centres = random.integers(-2, 3, (1, 6, 2), np.int32)
    choices = np.array(list(itertools.product(range(3), repeat=6)))
    flows = choices - 1 + centres[0, :, 0]
    energies = (along[range(6), choices] + PULL * np.abs(flows)).sum(1) + step_cost(flows[:, 1:], flows[:, :-1]).sum(1)
    found = propagate(along[None, :, None].repeat(3, axis=2), centres, SMOOTHNESS, CUTOFF, PULL, 1)
    assert found[0, :, 0].tolist() == flows[energies.argmin()].tolist()


def test_costs_are_distances_up_to_their_median(random):
    source, target = random.integers(0, 256, (2, 4, 5, 128), np.uint8)
    centres, expected = random.integers(-2, 3, (4, 5, 2), np.int32), np.full((4, 5, 3, 3), np.inf)
    for y, x, j, i in np.ndindex(expected.shape):
        column, row = centres[y, x] + (x + i - 1, y + j - 1)
        if 0 <= row < 4 and 0 <= column < 5:
            expected[y, x, j, i] = np.abs(source[y, x].astype(int) - target[row, column]).sum()
    median = np.quantile(expected[np.isfinite(expected)], 0.5, method="lower")
    assert np.array_equal(match_costs(source, target, centres, 1), expected.clip(0, median))


def test_a_sparser_grid_of_colour_descriptors_gives_flow_in_pixels(photo):
    first, second = (sift_levels(dense_sift(part, step=2, color="rgb"), count=2) for part in (photo[6:], photo[:-6]))
    assert np.median(match_sift(first, second), axis=(0, 1)).tolist() == [0, 6]
    with pytest.raises(ValueError, match="differ in size"):
        match_sift(first, sift_levels(dense_sift(photo)))


def test_the_graph_follows_a_shifted_view_of_another_size(graph):
    scene = data.astronaut()
    first, second = scene[:360, :400], resample(scene[40:400, 70:470], (180, 300))
    results = graph.run(image1=first, image2=second)
    places = np.dstack(np.indices((360, 400))[::-1])
    truth = (places - [70, 40] + 0.5) * [0.75, 0.5] - 0.5 - places
    assert np.mean(np.linalg.norm(results["flow1"] - truth, axis=2)[60:, 90:] < 4) > 0.9
    assert np.abs(results["warp2"].astype(int) - second)[:150, :220].mean() < 20


def test_identical_photos_have_no_flow(graph, photo):
    results = graph.run(image1=photo, image2=photo)
    assert not results["flow1"].any()
    assert np.array_equal(results["warp2"], photo)


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (50, 40)])
def test_a_blank_photo_of_any_shape_gives_known_flow(graph, photo, shape):
    results = graph.run(image1=flat(90, shape), image2=photo[..., 0])
    assert (results["flow1"].shape[:2], results["flow2"].shape[:2]) == (shape, photo.shape[:2])
    assert np.abs(results["flow1"]).max() < 1000 > np.abs(results["flow2"]).max()
