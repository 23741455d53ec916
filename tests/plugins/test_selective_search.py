import itertools

import numpy as np
import pytest

from sightgraph import Boxes, Many
from sightgraph_plugins import selective_search as search
from sightgraph_plugins.features import color_histograms, texture_histograms
from sightgraph_plugins.image import convert, resample
from sightgraph_plugins.segment import felzenszwalb, region_graph
from sightgraph_plugins.selective_search.region_cues import border_sums

ALL = ["color", "texture", "size", "fill"]


def grow(image, space="rgb"):
    color = convert(image, space=space)
    return search.merge(color, felzenszwalb(color, scale=50), similarity=ALL)


@pytest.fixture(scope="module")
def tree(photo):
    return grow(photo)


@pytest.fixture(scope="module")
def trees(photo, tree):
    return Many({"rgb": tree, "hsv": grow(photo, "hsv")})


def plain_masks(tree):
    masks = [tree.leaves.labels == leaf for leaf in range(len(tree.leaves))]
    for a, b in tree.children:
        masks.append(masks[a] | masks[b])
    return masks


def box_of(mask):
    ys, xs = np.nonzero(mask)
    return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1


def border(a, b):
    """For each pixel, how many sides it shares with its right and lower neighbours across the two masks."""
    sides = np.zeros(a.shape)
    sides[:, :-1] += (a[:, :-1] & b[:, 1:]) | (b[:, :-1] & a[:, 1:])
    sides[:-1] += (a[:-1] & b[1:]) | (b[:-1] & a[1:])
    return sides


def plain_similarity(image, a, b, weights):
    regions = (a + 2 * b).astype(np.int32)
    x0, y0, x1, y1 = box_of(a | b)
    terms = {
        "color": color_histograms(image, regions).values[1:].min(axis=0).sum(),
        "texture": texture_histograms(image, regions).values[1:].min(axis=0).sum(),
        "size": 1 - np.mean(a | b),
        "fill": 1 - ((x1 - x0) * (y1 - y0) - np.sum(a | b)) / a.size,
    }
    return sum(weight * terms[name] for name, weight in weights.items())


@pytest.mark.parametrize("terms", [ALL, ["color"], ["texture", "size"], ["size"], ["fill"]])
def test_each_merge_joins_the_most_similar_touching_pair(photo, random, terms):
    y, x = random.integers(0, 40, 2)
    image = photo[y : y + 24, x : x + 30]
    weights = {term: random.uniform(0.5, 2) for term in terms}
    tree = search.merge(image, felzenszwalb(image, scale=10, min_size=25), similarity=weights)
    masks, alive = plain_masks(tree), set(range(len(tree.leaves)))
    assert len(alive) > 5
    for new, chosen in enumerate(tree.children, len(alive)):
        pairs = [(a, b) for a, b in itertools.combinations(sorted(alive), 2) if border(masks[a], masks[b]).any()]
        scores = {(a, b): plain_similarity(image, masks[a], masks[b], weights) for a, b in pairs}
        assert scores[tuple(chosen)] == pytest.approx(max(scores.values()), abs=1e-5)
        alive = alive - set(chosen) | {new}
    assert tree.sizes.tolist() == [mask.sum() for mask in masks]
    assert list(map(tuple, tree.corners)) == [box_of(mask) for mask in masks]


def test_shared_parts_and_gaps_in_the_labels_change_nothing(photo, tree):
    regions = 2 * tree.leaves.labels + 1
    shared = region_graph(regions), color_histograms(photo, regions), texture_histograms(photo, regions)
    for parts in ([regions], shared):
        again = search.merge(photo, *parts, similarity=dict.fromkeys(ALL, 1))
        np.testing.assert_array_equal(again.children, tree.children)
    with pytest.raises(ValueError, match="other regions"):
        search.merge(photo, tree.leaves, shared[1], similarity=ALL)


def test_rank_follows_the_paper(trees):
    draws, rows = np.random.default_rng(3), []
    for tree in trees.values():
        count = len(tree.leaves)
        positions = [count] * count + list(range(count - 1, 0, -1))
        rows += [(p * draws.random(), tuple(box)) for p, box in zip(positions, tree.corners, strict=True)]
    wanted = dict.fromkeys(b for _, b in sorted(rows) if min(b[2] - b[0], b[3] - b[1]) >= 10)
    ranked = search.rank(trees, np.random.default_rng(3), min_side=10)
    assert list(map(tuple, ranked.corners)) == list(wanted)
    assert (np.diff(ranked.scores) <= 0).all()
    assert len(search.rank(trees, draws, limit=7)) == 7


def test_trees_of_several_sizes_are_pooled_in_the_largest(photo, tree):
    small = grow(resample(photo, (48, 25)))
    mixed = Many({"small": small, "large": tree})
    found = set(map(tuple, search.rank(mixed, np.random.default_rng(0), min_side=0).corners))
    assert found == set(map(tuple, [*tree.corners, *small.corners * [3, 2, 3, 2]]))
    candidates = search.describe(photo, mixed, search.contours(mixed), min_side=0)
    assert set(map(tuple, candidates.corners)) == found
    assert np.isfinite(candidates.cues).all()


def test_contours_and_border_sums_match_the_masks(tree):
    masks, edges = plain_masks(tree), np.random.default_rng(0).random(tree.shape, np.float32)
    seams = [border(masks[a], masks[b]) for a, b in tree.children]
    expected = sum(seam / 2 / np.sqrt(position) for position, seam in enumerate(reversed(seams), 1))
    np.testing.assert_allclose(search.contours(Many({"a": tree, "b": tree})), expected, atol=1e-6)

    def sums(borders):
        return np.array([[line.sum(), (line * edges).sum()] for line in borders]).T

    outlines, found_seams, interiors = border_sums(tree, [edges]).transpose(0, 2, 1)
    np.testing.assert_allclose(outlines, sums(border(mask, ~mask) for mask in masks), atol=1e-6)
    np.testing.assert_allclose(found_seams[:, len(tree.leaves) :], sums(seams))
    np.testing.assert_allclose(interiors[:, -1:], sums([sum(seams)]))


def test_pairs_add_the_box_around_parts_that_intersect():
    parts = Boxes([[0, 0, 10, 10], [0, 8, 10, 20], [50, 50, 60, 60], [2, 2, 5, 5]], [4, 2, 1, 0])
    paired = search.add_pairs(parts, discount=0.5)
    assert paired.scores.tolist() == [4, 2.5, 2, 1, 0]
    assert paired.corners[1].tolist() == [0, 0, 10, 20]
    assert len(search.add_pairs(parts, limit=0)) == 4
    assert len(search.add_pairs(Boxes())) == 0


def test_masks_are_the_distinct_regions_at_the_size_of_the_photo(photo, tree):
    large = photo.repeat(2, axis=0).repeat(3, axis=1)
    expected = [mask.repeat(2, axis=0).repeat(3, axis=1) for mask in plain_masks(tree)]
    twice, random = Many({"a": tree, "b": tree}), np.random.default_rng(0)
    found = search.masks(large, twice, random, limit=10000)
    assert sorted(found.mask(i).tobytes() for i in range(len(found))) == sorted(m.tobytes() for m in expected)

    boxes = Boxes([box_of(expected[row]) for row in (3, 3, 9, 20)], [4, 3, 2, 1])
    found = search.masks(large, twice, random, boxes, limit=2)
    assert found.scores.tolist() == [4, 2]
    np.testing.assert_array_equal(found.mask(1), expected[9])


def test_levels_run_from_the_photo_to_six_regions(photo, tree):
    height, width = tree.shape
    picture = search.draw_levels(photo, tree, levels=5)
    np.testing.assert_array_equal(picture[2 : height + 2, 2 : width + 2], photo)
    last = picture[-height - 2 : -2, -width - 2 : -2]
    assert len(np.unique(last[last.any(axis=2)], axis=0)) == 6
