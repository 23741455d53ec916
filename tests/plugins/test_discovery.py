import cv2
import numpy as np
import pytest
from scipy.stats import entropy

import sightgraph
from sightgraph import Segments, Work
from sightgraph_plugins import discovery, features, learn, segment
from sightgraph_plugins.discovery import Pool, Scores
from sightgraph_plugins.discovery.merging import border_totals
from sightgraph_plugins.discovery.tallies import rooted, tally

GRAPHS = ["discover", "discover-paper", "discover-paper-mixed"]


def masks_of(pool):
    return pool.members[:, pool.atoms]


def blocks(random, side=4, count=4):
    return random.integers(0, count, (5, 6), np.int32).repeat(side, axis=0).repeat(side, axis=1)


def planted(count=12):
    """Photos of a striped disc or a chequered square on grass, and each one's kind and mask."""
    random, photos, truth = np.random.default_rng(0), {}, {}
    y, x = np.mgrid[:96, :128]
    for number in range(count):
        image = cv2.GaussianBlur(random.integers((20, 90, 20), (70, 190, 70), (96, 128, 3), np.uint8), None, 0.8)
        dx, dy = x - random.integers(40, 88), y - random.integers(36, 60)
        if number % 2:
            mask = np.hypot(dx, dy) < 32
            image[mask] = np.where(x[mask, None] % 8 < 4, (220, 40, 40), (170, 20, 20))
        else:
            mask = np.maximum(abs(dx), abs(dy)) < 28
            image[mask] = np.where((x // 3 + y // 3)[mask, None] % 2, (60, 60, 230), (30, 30, 170))
        photos[f"p{number}"], truth[f"p{number}"] = image, (number % 2, mask)
    return photos, truth


def topic_fits(segments, truth):
    """For each of four topics and each kind, the mean IoU of its best four segments."""
    fits = np.zeros((4, 2))
    for topic in range(4):
        best = segments[segments.categories == topic + 1][:4]
        for row, key in enumerate(best.keys):
            kind, mask = truth[key]
            fits[topic, kind] += (best.mask(row) & mask).sum() / (best.mask(row) | mask).sum() / 4
    return fits


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


def test_joined_pools_hold_each_distinct_segment_once(random):
    one, other = blocks(random), 7 * blocks(random)
    extra = random.random((3, *one.shape)) < 0.5
    sources = [one, other, one, Segments.from_masks(extra), Segments()]
    pool = discovery.join_pools(np.zeros((*one.shape, 3), np.uint8), dict(enumerate(map(discovery.to_pool, sources))))
    expected = [*(labels == value for labels in (one, other) for value in np.unique(labels)), *extra]
    np.testing.assert_array_equal(masks_of(pool), expected)
    flat = np.reshape(expected, (len(expected), -1)).astype(float)
    np.testing.assert_allclose(pool.intersections(), flat @ flat.T / one.size, atol=1e-6)


def test_documents_count_the_words_under_each_segment(random):
    labels, words = blocks(random), features.Words(random.integers(0, 9, (10, 12), np.int32), 2, 9)
    corpus = discovery.count_words(discovery.to_pool(labels), {"a": words, "b": words}, fewest=0)
    counts = [np.bincount(words.labels[labels[::2, ::2] == value], minlength=9) for value in np.unique(labels)]
    np.testing.assert_array_equal(corpus.matrix().toarray(), np.tile(counts, 2))


def test_scores_are_minus_the_divergence_and_empty_documents_are_not_ranked(random):
    counts = random.poisson(2, (12, 20))
    counts[3] = 0
    corpus = learn.Corpus.from_dense(counts)
    topics = learn.lda(corpus, random, Work(), topics=3)
    expected = [[-entropy(row, words) if row.any() else -np.inf for row in counts] for words in topics.words]
    np.testing.assert_allclose(discovery.divergence_scores(corpus, topics).values, expected, atol=1e-5)


def test_merging_takes_the_cheapest_border_each_time(photo):
    regions = segment.region_graph(segment.felzenszwalb(photo, scale=200, min_size=120))
    edges, words = segment.local_edges(photo), features.color_words(photo)
    pool = discovery.merge_regions(regions, edges, words, words, edge_power=1, size_power=0.5)
    borders, tallies = border_totals(regions, edges), tally(regions.labels, words)

    def cost(one, other):
        first, second = regions.pairs.T
        length, strength = borders[(one[first] & other[second]) | (other[first] & one[second])].sum(axis=0)
        a, b = (regions.sizes[part].sum() for part in (one, other))
        likeness = rooted(tallies[one].sum(axis=0)) @ rooted(tallies[other].sum(axis=0))
        return (strength / length + 0.02) * (1.02 - likeness) * np.sqrt(a * b / (a + b)) if length else np.inf

    standing = list(np.eye(len(regions), dtype=bool))
    assert len(standing) > 8
    for made in pool.members[len(regions) :]:
        _, i, j = min((cost(standing[i], standing[j]), i, j) for i in range(len(standing)) for j in range(i))
        standing.append(standing.pop(i) | standing.pop(j))
        np.testing.assert_array_equal(made, standing[-1])
    assert len(standing) == 1


def test_a_part_is_withdrawn_only_where_its_whole_scores_better():
    pool = Pool.unjudged(np.array([[0, 1, 1, 1, 2]], np.int32), np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1]], bool))
    scores = Scores(np.array([[3, 2, 1], [1, 4, -np.inf]], np.float32))
    found = discovery.suppress_copies(np.zeros((2, 10, 3), np.uint8), pool, scores)
    ranked = discovery.rank_segments({"a": found}, Work())
    assert list(zip(ranked.categories, ranked.scores, strict=True)) == [(2, 4), (1, 3), (1, 1)]
    np.testing.assert_array_equal(ranked.mask(1), [[1] * 8 + [0] * 2] * 2)
    np.testing.assert_array_equal(discovery.topic_map(pool, scores), [[2, 1, 1, 1, 1]])


def test_layout_and_place_ignore_mirroring(photo, random):
    image, labels = photo[:80, :72], blocks(random, 4).repeat(4, axis=0).repeat(3, axis=1)
    found = []
    for flip in (np.s_[:], np.s_[:, ::-1]):
        pool = discovery.to_pool(np.ascontiguousarray(labels[flip]))
        cells = features.hog_pyramid(np.ascontiguousarray(image[flip]))
        found.append(np.hstack([discovery.describe_layout(pool, cells).values, discovery.describe_place(pool).values]))
    assert np.linalg.norm(found[0] - found[1], axis=1).max() < 0.1  # HOG itself breaks ties to one side.


def test_color_words_part_hues_and_join_near_shades():
    image = np.array([[[200, 30, 30], [203, 32, 31], [30, 200, 30], [128, 128, 128], [0, 0, 0]]], np.uint8)
    words = features.color_words(image, step=1)
    assert words.labels[0, 0] == words.labels[0, 1]
    assert len(np.unique(words.labels)) == 4
    assert 0 < words.labels.min() <= words.labels.max() < words.size


@pytest.mark.parametrize("graph", ["discover", "discover-paper-mixed"])
def test_planted_objects_get_a_topic_each(engine, graph):
    photos, truth = planted()
    segments = engine.load(graph).run(collection=photos, topics=4, only="segments")["segments"]
    assert topic_fits(segments, truth).max(axis=0).min() > 0.7


@pytest.mark.parametrize(("graph", "options"), [*((graph, {}) for graph in GRAPHS), (GRAPHS[1], {"fit": "learn.plsa"})])
def test_blank_tiny_and_grey_photos_fail_nothing(engine, graph, options, photo):
    photos = planted(3)[0] | {
        "blank": np.full((40, 50, 3), 200, np.uint8),
        "dot": photo[:1, :1],
        "strip": np.tile(photo[:3], (1, 9, 1)),
        "grey": photo[..., [1, 1, 1]],
    }
    results = engine.load(graph).run(collection=photos, topics=3, **options)
    assert np.isfinite(results["segments"].scores).all()
    assert set(results["segments"].categories) == {1, 2, 3}
    assert len(results["montages"]) == 3
    assert {key: labels.shape for key, labels in results["topic_map"].items()} == {
        key: image.shape[:2] for key, image in photos.items()
    }


def test_a_collection_of_blanks_gives_no_nan(engine):
    photos = {str(number): np.zeros((30, 30, 3), np.uint8) for number in range(3)}
    assert np.isfinite(engine.load("discover").run(collection=photos, topics=2)["segments"].scores).all()


@pytest.mark.parametrize("graph", GRAPHS[:2])
def test_more_topics_than_segments_is_explained(engine, graph):
    with pytest.raises(sightgraph.SightgraphError, match=r"500.*segments"):
        engine.load(graph).run(collection=planted(2)[0], topics=500)


def test_learned_features_part_the_planted_kinds(engine):
    photos, truth = planted(8)
    segments = engine.load("discover-deep").run(collection=photos, topics=4, only="segments")["segments"]
    assert topic_fits(segments, truth).max(axis=0).min() > 0.7
