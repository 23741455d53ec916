import itertools

import numpy as np
import pytest
from skimage import measure, segmentation
from sklearn.metrics import adjusted_rand_score

from sightgraph_plugins.image import blur
from sightgraph_plugins.segment import felzenszwalb, pixel_graph, region_graph

SHAPES = [(1, 1), (1, 9), (9, 1), (2, 2), (7, 2), (17, 23)]


def plain_edges(image, prune=False):
    """(weight, pixel, neighbour) without a blur, by weight and then by position."""
    height, width, _ = image.shape

    def weight(p, q):
        return np.sqrt(np.float32(np.sum((image[p].astype(int) - image[q]) ** 2)))

    def around(y, x):
        block = itertools.product(range(y - 1, y + 2), range(x - 1, x + 2))
        return {(v, u) for v, u in block if 0 <= v < height and 0 <= u < width} - {(y, x)}

    edges = []
    for y, x in np.ndindex(height, width):
        p = (y, x)
        for q in [(y, x + 1), (y + 1, x), (y + 1, x + 1), (y + 1, x - 1)]:
            if q not in around(*p):
                continue
            detours = (max(weight(p, r), weight(r, q)) for r in around(*p) & around(*q))
            if not (prune and any(detour < weight(p, q) for detour in detours)):
                edges.append((weight(p, q), y * width + x, q[0] * width + q[1]))
    return sorted(edges, key=lambda edge: edge[0])


def plain_felzenszwalb(edges, count, scale, min_size):
    labels, thresholds = np.arange(count), np.full(count, scale, np.float32)
    for weight, p, q in edges:
        a, b = labels[p], labels[q]
        if a != b and weight <= min(thresholds[a], thresholds[b]):
            labels[labels == b] = a
            thresholds[a] = float(weight) + scale / np.sum(labels == a)
    for _, p, q in edges:
        if min(np.sum(labels == labels[p]), np.sum(labels == labels[q])) < min_size:
            labels[labels == labels[q]] = labels[p]
    numbers = {}
    return [numbers.setdefault(label, len(numbers) + 1) for label in labels]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("prune", [False, True])
def test_felzenszwalb_matches_the_plain_version(random, shape, prune):
    image = random.integers(0, 6, (*shape, 3), np.uint8) * 20  # Few colours, so that many weights tie.
    scale, min_size = random.integers(10, 90), random.integers(0, 7)
    edges, graph = plain_edges(image, prune), pixel_graph(image, sigma=0, prune=prune)
    assert len(graph.edges) == len(edges)
    labels = felzenszwalb(graph, scale=scale, min_size=min_size)
    assert labels.shape == shape
    assert labels.ravel().tolist() == plain_felzenszwalb(edges, labels.size, scale, min_size)


def test_felzenszwalb_agrees_with_scikit_image(photo):
    theirs = segmentation.felzenszwalb(blur(photo, 0.8) / 255, scale=50, sigma=0, min_size=50)
    assert adjusted_rand_score(felzenszwalb(photo, scale=50).ravel(), theirs.ravel()) > 0.99


def test_pruning_halves_the_edges_and_changes_little(photo):
    whole, pruned = pixel_graph(photo), pixel_graph(photo, prune=True)
    assert len(pruned.edges) < len(whole.edges) / 2
    assert adjusted_rand_score(*(felzenszwalb(graph, scale=50).ravel() for graph in (whole, pruned))) > 0.9


def test_a_pixel_graph_stands_for_its_image(photo):
    graph = pixel_graph(photo, sigma=2)
    np.testing.assert_array_equal(felzenszwalb(graph, scale=30), felzenszwalb(photo, scale=30, sigma=2))
    with pytest.raises(ValueError, match="already blurred"):
        felzenszwalb(graph, scale=30, sigma=1)


@pytest.mark.parametrize("shape", SHAPES)
def test_region_graph_matches_the_plain_version(random, shape):
    regions = (1 + 3 * random.integers(0, 40, shape)).astype(np.int32)  # With gaps in the numbering.
    graph = region_graph(regions)
    np.testing.assert_array_equal(graph.names[graph.labels], regions)
    properties = measure.regionprops(regions)
    assert graph.sizes.tolist() == [region.area for region in properties]
    assert graph.corners[:, [1, 0, 3, 2]].tolist() == [list(region.bbox) for region in properties]

    expected = [
        (y * shape[1] + x, *sorted([graph.labels[y, x], graph.labels[v, u]]))
        for y, x in np.ndindex(shape)
        for v, u in [(y, x + 1), (y + 1, x)]
        if v < shape[0] and u < shape[1] and regions[y, x] != regions[v, u]
    ]
    assert sorted(zip(graph.border_pixels, *graph.pairs[graph.border_pairs].T, strict=True)) == sorted(expected)
    assert len(graph.pairs) == len({border[1:] for border in expected})


@pytest.mark.parametrize("label", [-1, 2**31 - 1])
def test_labels_that_cannot_index_a_table_are_refused(label):
    with pytest.raises(ValueError, match="labels must lie between"):
        region_graph(np.array([[0, label]], np.int32))
