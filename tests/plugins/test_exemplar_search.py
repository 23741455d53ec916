from dataclasses import replace

import numpy as np
import pytest

from sightgraph import Many, Work
from sightgraph_plugins.exemplar import search
from sightgraph_plugins.features.hog import FeatureKind, Pyramid

# Nothing like HOG, so that these tests fail if a step assumes HOG's layout.
KIND = FeatureKind("toy", channels=5, cell=14, step=0.01, offset=-1.0, mirror=(1, 0, 2, 4, 3), unsigned=(2, 3, 4))
SHAPES = np.array([[9, 12], [6, 8], [2, 3]], np.int32)


def toy_index(random, count=6, planted=None):
    """Random pyramids. `planted` maps a photo's number to the 4×5 cells at row 2, column 3 of its first level."""
    entries = {}
    for number in range(count):
        cells = random.integers(0, 256, (SHAPES.prod(axis=1).sum(), KIND.channels), np.uint8)
        if planted and number in planted:
            cells[:108].reshape(9, 12, -1)[2:6, 3:8] = KIND.encode(planted[number])
        entries[str(number)] = search.index_entry(np.zeros((90, 240, 3), np.uint8), Pyramid(KIND, SHAPES, cells))
    return search.build_index(Many(entries))


def toy_exemplar(random):
    return search.Exemplar(KIND, np.arange(5), random.uniform(-1, 1.5, (1, 4, 5, 5)).astype(np.float32))


def toy_template(random, channels):
    weights = random.normal(size=(4, 5, len(channels))).astype(np.float32)
    return search.Template(KIND, np.array(channels), random.random(len(channels), np.float32), weights, 0.5)


@pytest.mark.parametrize("flips", [False, True])
@pytest.mark.parametrize("channels", [range(5), KIND.unsigned])
def test_the_scanner_finds_what_a_plain_loop_finds(random, channels, flips):
    index, first = toy_index(random, 2), toy_template(random, channels)
    templates = [first, *(replace(first, weights=toy_template(random, channels).weights) for _ in range(2))]
    found = search.scan_levels(templates, index, np.arange(6), Work(), flips=flips, overhang=0.25)
    for template, hits in zip(templates, found, strict=True):
        assert len(hits) == 6 * (1 + flips)
        for (level, _, _, flipped), score in zip(hits.windows, hits.scores, strict=True):
            grid, weights = index.level(level)[..., channels] - template.mean, template.weights
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(grid, ((1, 1), (1, 1), (0, 0))), weights.shape)
            scores = np.sum(windows * (template.mirrored(weights) if flipped else weights), axis=(2, 3, 4, 5))
            assert score == pytest.approx(scores.max() + 0.5, abs=1e-3)
        cut = search.window_features(template, index, hits)
        np.testing.assert_allclose(np.tensordot(cut, template.weights, 3) + 0.5, hits.scores, atol=1e-3)


def test_the_covariance_is_that_of_real_windows():
    noise = np.random.default_rng(0).normal(size=(60, 19, 20)).astype(np.float32)
    grids = np.stack([noise[:, 1:, 2:], noise[:, :-1, 1:-1] + 3], axis=-1)  # Channel 1 is 0, moved down and right.
    background = search.estimate_background(grids)
    covariance = search.Covariance(background, 2, 3)
    matrix = np.array([covariance.times(unit.reshape(2, 3, 2)).ravel() for unit in np.eye(12)])
    windows = np.lib.stride_tricks.sliding_window_view(grids, (1, 2, 3, 2)).reshape(-1, 12)
    np.testing.assert_allclose(matrix, np.cov(windows.T), atol=0.15)
    np.testing.assert_allclose(background.mean, [0, 3], atol=0.05)
    solved = covariance.solve(windows[0].reshape(2, 3, 2), 0.1, tolerance=1e-5)
    np.testing.assert_allclose(solved.ravel(), np.linalg.solve(matrix + 0.1 * np.eye(12), windows[0]), atol=1e-2)


def test_planted_copies_are_found_with_their_windows(random):
    exemplar = toy_exemplar(random)
    index = toy_index(random, planted={1: exemplar.views[0], 4: exemplar.views[0][:, ::-1][..., KIND.mirror]})
    start = search.whitened_template(exemplar, index)
    template = search.train_svm(exemplar, start, search.scan_index(start, index, Work()), index, Work())
    hits = search.rescore_hits(search.scan_index(template, index, Work()), template, index, Work())
    matches = search.rank_hits(hits, index, count=2)
    assert dict(zip(matches["key"], matches["flipped"], strict=True)) == {"1": False, "4": True}
    assert [matches[side].tolist() for side in ("x0", "y0", "x1", "y1")] == [[60] * 2, [20] * 2, [160] * 2, [60] * 2]


def test_true_matches_do_not_become_negatives(random):
    exemplar = toy_exemplar(random)
    index = toy_index(random, 10, planted=dict.fromkeys(range(6), exemplar.views[0]))
    start = search.whitened_template(exemplar, index)
    hits = search.scan_index(start, index, Work())
    for negatives in (None, index, toy_index(random)):
        template = search.train_svm(exemplar, start, hits, index, Work(), negatives, cost=1)
        scores = search.rank_hits(search.scan_index(template, index, Work()), index)["score"]
        np.testing.assert_allclose(scores[:6], 1, atol=0.05)
        assert scores[6:].max() < 0


def test_mining_pushes_down_the_hardest_windows(random):
    exemplar, index, negatives = toy_exemplar(random), toy_index(random, 1), toy_index(random)
    start = search.whitened_template(exemplar, index)
    hits = search.scan_index(start, index, Work())
    once, often = (
        search.train_svm(exemplar, start, hits, index, Work(), negatives, cost=1, rounds=rounds, windows=10)
        for rounds in (1, 15)
    )
    assert search.scan_index(often, negatives, Work()).scores[0] < -0.95
    assert search.scan_index(once, negatives, Work()).scores[0] > -0.9


def test_rigid_parts_give_the_cosine_and_loose_ones_more(random):
    index, template = toy_index(random), toy_template(random, range(5))
    hits = search.scan_index(template, index, Work())
    rigid, loose = (search.rescore_hits(hits, template, index, Work(), stiffness=value) for value in (1e6, 0))
    windows = search.window_features(template, index, rigid).reshape(len(hits), -1)
    cosines = windows @ template.weights.ravel() / np.linalg.norm(windows, axis=1) / np.linalg.norm(template.weights)
    np.testing.assert_allclose(rigid.scores, cosines, atol=1e-5)
    assert loose.scores.mean() > rigid.scores.mean() + 0.01


def test_a_shortlist_limits_the_scan_but_not_below_the_count(random):
    index, template = toy_index(random), toy_template(random, range(5))
    hits = search.scan_index(template, index, Work())
    for count in (1, 4):
        some = search.scan_index(template, index, Work(), hits, keep=2, count=count)
        assert set(some.photos(index)) == set(hits.best_of_each_photo(index)[: max(2, count)].photos(index))


def test_features_that_do_not_fit_are_refused(random):
    index, template = toy_index(random, 1), toy_template(random, range(5))
    with pytest.raises(ValueError, match="14-pixel cells, but the template has `toy` features with 8-pixel"):
        search.scan_index(replace(template, kind=replace(KIND, cell=8)), index, Work())
    with pytest.raises(ValueError, match="set flips to false"):
        replace(template, kind=replace(KIND, mirror=())).mirrored(template.weights)


def test_a_blend_lies_between_the_svm_and_its_start(random):
    exemplar, index = toy_exemplar(random), toy_index(random)
    start = search.whitened_template(exemplar, index)
    hits = search.scan_index(start, index, Work())
    svm, half = (search.train_svm(exemplar, start, hits, index, Work(), blend=share).weights for share in (0, 0.5))
    other = 2 * half - svm
    np.testing.assert_allclose(other / np.linalg.norm(svm), start.weights / np.linalg.norm(start.weights), atol=1e-5)


def test_bare_paper_and_signs_can_be_made_to_ask_for_nothing(random):
    index, exemplar = toy_index(random), toy_exemplar(random)
    exemplar.views[0, 0], exemplar.views[0, 1] = 0, 1
    [relaxed] = search.relax_sketch(exemplar, index, blanks=0, signs=0).views - index.background.mean
    assert abs(relaxed[0]).max() < 1e-6
    assert abs(relaxed[..., :2]).max() < 1e-6
    np.testing.assert_allclose(relaxed[1, 0, 2:], 1 - index.background.mean[2:], atol=1e-6)


def test_the_separable_covariance_is_that_of_a_field_that_fades_with_distance():
    fading = [0.6 ** abs(np.subtract.outer(np.arange(side), np.arange(side))) for side in (3, 4)]
    truth = np.kron(np.kron(*fading), [[1, 0.5], [0.5, 2]])
    grids = np.random.default_rng(0).multivariate_normal(np.ones(24), truth, 3000).reshape(-1, 3, 4, 2)
    background = search.estimate_separable_background(grids.astype(np.float32)).select(np.arange(2))
    covariance = search.Covariance(background, 3, 4)
    matrix = np.array([covariance.times(unit.reshape(3, 4, 2)).ravel() for unit in np.eye(24)])
    np.testing.assert_allclose(matrix, truth, atol=0.08)


def test_pooled_views_are_averages_of_the_same_length():
    grid = np.zeros((6, 10, 5), np.float32)
    grid[::2, :, 0] = grid[1::2, :, 1] = 1
    pyramid = Pyramid(KIND, np.array([[6, 10]], np.int32), KIND.encode(grid.reshape(-1, 5)))
    views = search.collect_views(Many({"0": pyramid}), cells=8).views
    np.testing.assert_allclose(views, np.tile([0.5**0.5, 0.5**0.5, 0, 0, 0], (1, 2, 4, 1)), atol=1e-3)


def test_only_what_doodles_share_is_discounted(random):
    index, exemplar = toy_index(random), toy_exemplar(random)
    mean = index.background.mean
    doodle = Pyramid(KIND, np.array([[1, 1]], np.int32), KIND.encode(mean + np.eye(1, 5)))
    after = search.discount_style(exemplar, Many({"0": doodle}), index, strength=index.background.variance)
    np.testing.assert_allclose(after.views - mean, (exemplar.views - mean) * [0.5, 1, 1, 1, 1], atol=0.02)


@pytest.mark.parametrize(("count", "expanded"), [(20, True), (6, False)])
def test_a_query_becomes_its_best_window_unless_the_collection_is_small(random, count, expanded):
    exemplar, found = toy_exemplar(random), toy_exemplar(random).views[0]
    found[:3] = exemplar.views[0, :3]
    index = toy_index(random, count, planted={2: found})
    template = search.whitened_template(exemplar, index)
    [view] = search.expand_query(exemplar, template, search.scan_index(template, index, Work()), index, share=1).views
    assert np.corrcoef(view.ravel(), (found if expanded else exemplar.views).ravel())[0, 1] > 0.999
