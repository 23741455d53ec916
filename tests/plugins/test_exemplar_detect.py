"""The detector's parts, against plain versions and libraries."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from sightgraph import Boxes, Table, Work
from sightgraph_plugins.boxes import iou, suppress
from sightgraph_plugins.exemplar.detection import Matches, Trials, count_cooccurrence, fit_sigmoids, training_photo
from sightgraph_plugins.exemplar.detection.basis import fit_basis
from sightgraph_plugins.exemplar.detection.calibration import context, fit_logistic
from sightgraph_plugins.exemplar.detection.firing import Firings
from sightgraph_plugins.exemplar.detection.frames import placed, relative
from sightgraph_plugins.exemplar.detection.gallery import Gallery
from sightgraph_plugins.exemplar.detection.grids import Grids, stack_pyramids
from sightgraph_plugins.exemplar.detection.mining import Templates
from sightgraph_plugins.exemplar.detection.screening import Screen, screen_photo
from sightgraph_plugins.exemplar.detection.transfer import detection_mask, example_mask, mirrored_text
from sightgraph_plugins.features.hog import hog_pyramid

LEVELS = np.array([[0, 0, 5, 6], [1, 30, 9, 11], [1, 129, 4, 7], [1, 157, 1, 1]])


@pytest.fixture
def grids(random):
    return Grids(LEVELS, random.integers(-127, 128, (158, 6), np.int8))


def plain_window(grids, level, top, left, shape):
    _, start, rows, columns = grids.levels[level]
    padded = np.pad(
        grids.cells[start : start + rows * columns].reshape(rows, columns, -1), [(30, 30), (30, 30), (0, 0)]
    )
    return padded[30 + top : 30 + top + shape[0], 30 + left : 30 + left + shape[1]].astype(float)


def some_windows(random, count):
    return random.integers([0, -8, -8], [4, 13, 13], (count, 3)).astype(np.int32)


def some_boxes(random, count):
    low = random.uniform(0, 0.3, (count, 2))
    return np.hstack([low, low + random.uniform(0.3, 0.6, (count, 2))]).astype(np.float32)


def some_firings(random, count):
    strengths, photos = random.exponential(size=count).astype(np.float32), np.sort(random.integers(0, 3, count))
    return Firings(
        random.integers(0, 8, count), some_boxes(random, count), strengths - 1, strengths, np.arange(count), photos
    )


def test_windows_are_cut_with_zeros_beyond_the_level(grids, random):
    windows = some_windows(random, 200)
    assert np.array_equal(grids.cut(windows, (3, 5)), [plain_window(grids, *window, (3, 5)) for window in windows])


def test_templates_score_as_their_formula(grids, random):
    weights, squares = random.normal(size=(2, 3, 2, 3, 5, 6)).astype(np.float32)
    biases, windows = np.array([1000, 0, -5000], np.float32), some_windows(random, 300)
    x = np.array([plain_window(grids, *window, (3, 5)) for window in windows])[:, None, None]
    expected = np.sum(weights * x + squares * x**2, axis=(3, 4, 5)) + biases[:, None]
    assert Templates(weights, squares, biases, biases).score(grids, windows) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("sides", [1, 2])
def test_a_screen_passes_the_best_windows(grids, random, sides):
    weights = random.normal(size=(sides, 4, 5, 3)).astype(np.float32)
    scores = {
        (level, top, left): np.sum(
            weights * plain_window(grids, level, top, left, (4, 5))[..., :3], axis=(1, 2, 3)
        ).max()
        for level in (1, 2, 3)
        for top in range(-1, LEVELS[level, 2] - 2)
        for left in range(-2, LEVELS[level, 3] - 2)
    }
    few, every = screen_photo(grids, 1, (Screen(weights, (1, 2), 10), Screen(weights, (1, 2), 1000)))
    assert set(map(tuple, few.tolist())) == set(sorted(scores, key=scores.get)[-10:])
    assert set(map(tuple, every.tolist())) == set(scores)


def test_mirrored_channels_are_those_of_the_mirrored_photo(photo):
    pyramids = [hog_pyramid(np.ascontiguousarray(pixels), smallest=99) for pixels in (photo[:, :72], photo[:, 71::-1])]
    basis = fit_basis(pyramids[:1], 12, flips=True)
    plain, mirror = stack_pyramids(pyramids, basis).cut(np.array([[0, 0, 0], [1, 0, 0]]), (12, 9))
    assert np.corrcoef(basis.mirrored(plain[None]).ravel(), mirror.ravel())[0, 1] > 0.98
    assert np.corrcoef(plain[:, ::-1].ravel(), mirror.ravel())[0, 1] < 0.8


def test_placing_undoes_relative_and_mirrors_inside_the_frame(random):
    boxes, frames = some_boxes(random, 9), some_boxes(random, 9)
    offsets = relative(boxes, frames)
    assert placed(offsets, frames, np.zeros(9, bool)) == pytest.approx(boxes, abs=1e-5)
    boxes[:, [0, 2]] = frames[:, :1] + frames[:, 2:3] - boxes[:, [2, 0]]
    assert placed(offsets, frames, np.ones(9, bool)) == pytest.approx(boxes, abs=1e-5)


def test_logistic_lines_reach_the_optimum(random):
    values, groups = random.exponential(2, 300), random.integers(0, 3, 300)
    true = np.where(groups == 2, False, values + groups * random.normal(size=300) > 3)
    prior = np.tile([3.0, -3.0], (4, 1))

    def loss(line, group):
        odds = (line[0] * values + line[1])[groups == group]
        return (
            np.sum(np.logaddexp(0, np.where(true[groups == group], -odds, odds))) + np.sum((line - prior[0]) ** 2) / 4
        )

    expected = np.array([minimize(loss, [0, 0], (group,)).x for group in range(4)])
    assert fit_logistic(values, true, groups, prior, 0.5) == pytest.approx(expected, abs=0.01)


def test_calibration_trusts_the_exemplar_that_was_right(random):
    firings = some_firings(random, 400)
    overlaps = np.where((firings.ids // 2 == 1) & (firings.strengths > 0.5), 0.8, 0.1)
    slopes, intercepts = fit_sigmoids(Trials({"a": 5}, {"a": firings}, {"a": overlaps}), Work()).lines["a"].T
    odds = 2 * slopes + intercepts
    assert odds[1] > 0 > odds[4] > odds[[0, 2, 3]].max()  # The last one never fired.


def test_cooccurrence_matches_the_plain_version(random):
    firings, overlaps = some_firings(random, 90), random.uniform(0, 0.8, 90).astype(np.float32)
    near, expected = iou(firings.boxes, firings.boxes) >= 0.5, np.zeros((8, 8))
    for photo, own in np.ndindex(3, 8):
        here = firings.photos == photo
        if true := np.flatnonzero(here & (firings.ids == own) & (overlaps >= 0.5)).tolist():
            row = max(true, key=firings.strengths.__getitem__)
            others = np.unique(firings.ids[here & near[row]])
            expected[own, others] += overlaps[row] / len(others)
    counts = count_cooccurrence(Trials({"a": 4}, {"a": firings}, {"a": overlaps}), Work()).counts["a"]
    assert counts == pytest.approx(expected, abs=1e-5)
    ids, strengths = context(firings.boxes[:1], firings)
    assert strengths[0].tolist() == [firings.strengths[near[0] & (firings.ids == n)].max(initial=0) for n in ids]


def test_suppression_by_the_weaker_box_drops_only_a_box_inside_a_better_one():
    corners = [[0, 0, 100, 100], [10, 10, 30, 30]]
    assert len(suppress(Boxes(corners, [2, 1]))) == 2
    assert suppress(Boxes(corners, [2, 1]), over="weaker").scores.tolist() == [2]
    assert len(suppress(Boxes(corners, [1, 2]), over="weaker")) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Left", "Right"), ("SideFaceRight", "SideFaceLeft"), ("front_left", "front_right"), ("upright", "upright")],
)
def test_a_mirror_swaps_left_and_right(text, expected):
    assert mirrored_text(text) == expected


def test_a_thin_object_keeps_its_own_mask_and_not_that_of_its_surroundings(photo):
    masks = np.ones(photo.shape[:2], np.int32)
    masks[20:60, 10:18] = masks[52:60, 10:50] = 7
    [example] = training_photo(photo, hog_pyramid(photo), Boxes([[10, 20, 50, 60]]), masks).examples
    assert np.array_equal(example_mask(example, (40, 40), flipped=True), masks[20:60, 49:9:-1] == 7)


def test_colours_pull_a_copied_mask_onto_the_object(photo):
    masks, true = np.zeros(photo.shape[:2], np.int32), np.zeros(photo.shape[:2], bool)
    masks[20:70, 10:36] = masks[50:70, 10:60] = 1
    true[20:70, 10:31] = true[45:70, 10:60] = True
    boxes, image = Boxes([[10, 20, 60, 70]]), np.where(true[..., None], np.uint8([0, 0, 255]), photo)
    model = SimpleNamespace(examples=Gallery.of(training_photo(photo, hog_pyramid(photo), boxes, masks).examples))
    matches = Matches(boxes, np.array([0]), np.array([False]))
    copied, refined = (detection_mask(matches, 0, model, image, refine) for refine in (False, True))
    assert np.sum(refined != true[20:70, 10:60]) < np.sum(copied != true[20:70, 10:60]) / 5


def test_tags_follow_their_boxes_and_misfits_are_refused(photo):
    pyramid, boxes = hog_pyramid(photo), Boxes([[0, 0, 20, 20], [30, 30, 60, 60], [0, 70, 9, 90]])
    tags = Table({"x0": [30, 0], "y0": [30, 0], "x1": [60, 20], "y1": [60, 20], "make": ["b", "a"]})
    examples = training_photo(photo, pyramid, boxes, tags=tags).examples
    assert [example.tags for example in examples] == [{"make": "a"}, {"make": "b"}, {}]
    with pytest.raises(ValueError, match="1 rows of tags for 3 boxes"):
        training_photo(photo, pyramid, boxes, tags=Table({"make": ["a"]}))
    with pytest.raises(ValueError, match="the masks are 5×4"):
        training_photo(photo, pyramid, boxes, np.zeros((4, 5), np.int32))
