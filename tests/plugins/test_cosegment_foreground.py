import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import sightgraph
from sightgraph import Boxes
from sightgraph_plugins import cosegment, features, segment
from sightgraph_plugins.cosegment.foreground.cutting import _best_threshold
from sightgraph_plugins.cosegment.foreground.patches import _paths
from sightgraph_plugins.image import resample, resample_mask

GUESS = {
    "inputs": {"image1": "Image", "image2": "Image"},
    "nodes": {
        "features1": {"use": "features.hog_pyramid", "image": "$image1", "cell": 4},
        "features2": {"use": "features.hog_pyramid", "image": "$image2", "cell": 4},
        "guess": {
            "use": "cosegment-foreground",
            "image": "$image1",
            "other": "$image2",
            "features": "$features1",
            "other_features": "$features2",
        },
    },
    "outputs": {name: f"$guess.{name}" for name in ("likelihood", "mask", "other_likelihood", "other_mask")},
}


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def texture(seed, shape=(120, 160)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(*shape, 3)), (2, 2, 0))
    return (128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def scene(seed, center, ground, shape=(120, 160)):
    """A mottled red ellipse on a plainer ground."""
    mask = cv2.ellipse(np.zeros(shape, np.uint8), center, (38, 26), 15, 0, 360, 1, -1) > 0
    thing = np.roll(texture(0, shape), center[::-1], (0, 1)) // 2 + np.uint8([120, 0, 0])
    return np.where(mask[..., None], thing, texture(seed, shape) // 8 + np.uint8(ground)), mask


def patches_of(image):
    regions = segment.felzenszwalb(image, scale=10, sigma=0.5, min_size=28)
    return cosegment.describe_patches(image, regions, segment.local_edges(image), Boxes(np.zeros((0, 4))))


def test_colour_models_are_distributions_that_tell_the_sides_apart():
    image, mask = scene(1, (70, 60), (40, 120, 40))
    models = cosegment.fit_colors(image, mask)
    costs = models.costs(image)
    np.testing.assert_allclose(np.exp(-models.table.astype(float)).sum(axis=(0, 1, 2)), 1, atol=1e-4)
    assert np.array_equal(costs[..., 1] < costs[..., 0], mask)


def test_colour_models_take_an_empty_side_and_refuse_a_wrong_size():
    assert np.isfinite(cosegment.fit_colors(texture(0), np.zeros((120, 160), np.float32)).table).all()
    with pytest.raises(ValueError, match="weights have shape"):
        cosegment.fit_colors(texture(0), np.zeros((3, 3), np.float32))


def test_walks_and_barriers_agree_with_floyd_and_warshall():
    random = np.random.default_rng(0)
    graph = segment.region_graph(np.arange(20, dtype=np.int32).reshape(4, 5))
    unlike, flat = random.random((20, 20), np.float32) * 80, np.zeros((4, 5), np.float32)
    walks, barriers = _paths(graph, segment.Edges(flat, flat, flat), unlike)
    first, second = graph.pairs.T
    steps = unlike[first, second] / 80
    lengths = (steps - np.quantile(steps, 0.3)).clip(0) + 0.02
    for found, links, join in ((walks, lengths, np.add), (barriers, steps, np.maximum)):
        expected = np.where(np.eye(20), 0, np.inf)
        expected[first, second] = expected[second, first] = links
        for via in range(20):
            expected = np.minimum(expected, join(expected[:, via, None], expected[via]))
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_faint_object_is_still_cut_out():
    image, mask = scene(1, (70, 60), (40, 120, 40))
    likelihood = np.where(mask, 0.3, 0.01).astype(np.float32)
    assert 0.01 < _best_threshold(likelihood) < 0.3
    assert iou(cosegment.cut_out(image, likelihood), mask) > 0.97


def test_the_cut_moves_a_vague_guess_onto_the_outline():
    image, mask = scene(1, (70, 60), (40, 120, 40))
    vague = gaussian_filter(np.roll(mask, 6, axis=1).astype(np.float32), 8)
    assert iou(vague > 0.5, mask) < 0.85
    assert iou(cosegment.cut_out(image, vague, segment.local_edges(image)), mask) > 0.95


def test_sharpening_finds_an_outline_that_enlarging_misses():
    truth = (
        cv2.fillPoly(np.zeros((601, 803), np.uint8), [np.array([(90, 70), (700, 130), (610, 520), (0, 430)])], 1) > 0
    )
    photo = texture(0, truth.shape) // 4 + truth[..., None] * np.uint8(120)
    coarse = resample_mask(truth, (60, 80))
    enlarged = (resample_mask(coarse, truth.shape) != truth).sum()
    assert (cosegment.sharpen_mask(coarse, photo) != truth).sum() < enlarged / 10


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (7, 5), (300, 400)])
@pytest.mark.parametrize("value", [False, True])
def test_sharpening_keeps_a_mask_without_an_outline(shape, value):
    mask = cosegment.sharpen_mask(np.full((30, 40), value), np.zeros((*shape, 3), np.uint8))
    assert np.array_equal(mask, np.full(shape, value))


def telling_features(mask, seed, scale=1.0):
    """Coarse cells with many channels that know the object from the ground, as a learned network's would."""
    random = np.random.default_rng(seed)
    meanings = np.random.default_rng(0).normal(size=(2, 384))
    grid = meanings[resample_mask(mask, (17, 23)).astype(int)] + random.normal(size=(17, 23, 384))
    kind = features.FeatureKind("telling", 384, 7, scale * 12 / 255, -6 * scale)
    return features.Pyramid(kind, np.array([(17, 23)], np.int32), kind.encode(scale * grid.reshape(-1, 384)))


def likelihood_with(pyramids, images, **options):
    first, second = map(patches_of, images)
    forth = cosegment.match_patches(first, second, *pyramids)
    back = cosegment.match_patches(second, first, *pyramids[::-1])
    return cosegment.foreground_likelihoods(first, second, forth, back, **options).likelihood


def test_telling_features_reject_a_decoy_whatever_their_scale():
    (image, mask), (second, decoy) = scene(1, (50, 38), (40, 120, 40)), scene(1, (110, 84), (40, 120, 40))
    image[decoy] = second[decoy]
    other, other_mask = scene(2, (80, 60), (90, 110, 200))
    images = (image, other)

    def found(scale, **options):
        pyramids = [telling_features(mask, 1, scale), telling_features(other_mask, 2, scale)]
        return likelihood_with(pyramids, images, **options)

    def margin(likelihood):
        return likelihood[mask].mean() - likelihood[decoy].mean()

    with_hog = likelihood_with([features.hog_pyramid(image) for image in images], images)
    assert max(margin(with_hog), margin(found(1, feature_weight=0))) < margin(found(1))
    assert margin(found(1, feature_weight=8)) > 0.5
    np.testing.assert_allclose(found(1), found(64), atol=1e-3)


def test_features_of_two_kinds_are_refused():
    image, mask = scene(1, (70, 60), (40, 120, 40))
    patches = patches_of(image)
    with pytest.raises(ValueError, match="cannot be compared"):
        cosegment.match_patches(patches, patches, features.hog_pyramid(image), telling_features(mask, 0))


def confidence(first, second, shift=0.0, error=0.0):
    ones = np.ones(first.shape[:2], np.float32)
    flow = np.dstack([shift * ones, 0 * ones])
    pyramids = [features.hog_pyramid(image, cell=4) for image in (first, second)]
    return cosegment.flow_confidence(flow, error * ones, *pyramids, ones, second)


def test_confidence_needs_both_a_match_and_a_way_back():
    image, blank = texture(0), np.zeros((120, 160, 3), np.uint8)
    moved = np.roll(image, 20, axis=1)
    assert confidence(image, image).min() > 0.9
    assert confidence(image, moved, shift=20)[:, :120].mean() > 0.9
    assert confidence(image, moved).max() < 0.1
    assert confidence(image, image, error=20).max() < 0.1
    assert confidence(image, texture(1)).max() < 0.1
    assert confidence(blank, blank).max() < 0.1


def test_the_other_photo_settles_a_doubt_only_where_the_flow_is_trusted():
    _, mask = scene(1, (70, 60), (0, 0, 0))
    doubt = np.full(mask.shape, 0.5, np.float32)
    theirs, flow = np.roll(mask, 15, axis=1).astype(np.float32), np.dstack([30 * doubt, 0 * doubt])
    assert iou(cosegment.pool_evidence(doubt, theirs, doubt, flow, 2 * doubt) > 0.5, mask) > 0.97
    np.testing.assert_allclose(cosegment.pool_evidence(doubt, theirs, doubt, flow, 0 * doubt), 0.5, atol=1e-6)


def test_the_first_guess_finds_the_object_in_both_photos():
    (first, mask), (second, other_mask) = scene(1, (70, 60), (40, 120, 40)), scene(2, (95, 70), (90, 110, 200))
    with sightgraph.Engine() as engine:
        result = engine.load(GUESS).run(image1=first, image2=resample(second, (180, 240)))
    assert iou(result["mask"], mask) > 0.9
    assert iou(result["other_mask"], resample_mask(other_mask, (180, 240))) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (90, 70)])
def test_blank_and_thin_photos_give_a_guess(shape):
    with sightgraph.Engine() as engine:
        result = engine.load(GUESS).run(image1=np.zeros((*shape, 3), np.uint8), image2=texture(0, shape[::-1]))
    assert result["mask"].shape == shape
    for name in ("likelihood", "other_likelihood"):
        assert ((result[name] >= 0) & (result[name] <= 1)).all()
