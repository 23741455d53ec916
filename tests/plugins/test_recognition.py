"""The detector's parts, against plain versions and libraries."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from sklearn.svm import SVC

from sightgraph import Boxes, Many, Work
from sightgraph_plugins import recognition
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.features import FeatureKind, Pyramid, color_pyramid, dense_sift, hog_pyramid, sift_pyramid
from sightgraph_plugins.learn import fit_byte_svm, fit_svm, svm_objective
from sightgraph_plugins.recognition import KNOTS, UNIT, Classes, Classifiers, Features, box_vectors

IMAGE = np.zeros((60, 80, 3), np.uint8)
SHAPES = np.array([[30, 40], [15, 20], [6, 8]], np.int32)


def noise(random, channels, shapes=SHAPES):
    cells = random.integers(0, 256, (shapes.prod(axis=1).sum(), channels), np.uint8)
    return Pyramid(FeatureKind("noise", channels, 2, 1), shapes, cells)


def encoded(features, random, **settings):
    sample = Many({"only": recognition.sample_features(features, random)})
    encoding = recognition.fit_encoding(sample, random, Work(), **{"words": 5, "dimensions": 4, **settings})
    return recognition.encode(IMAGE, features, encoding), encoding


def random_boxes(random, count):
    return np.sort(random.uniform(0, [80, 60], (count, 2, 2)), axis=1).reshape(-1, 4).astype(np.float32)


def places(box, points):
    """Each cell's centre, with the box as the unit square, and whether the box reads its level."""
    area = np.prod(box[2:] - box[:2]) / (80 * 60)
    centres = [(np.indices(shape).reshape(2, -1).T[:, ::-1] + 0.5) / shape[::-1] * [80, 60] for shape in SHAPES]
    read = [area * shape.prod() <= points for shape in SHAPES[:-1]] + [True]
    return (np.concatenate(centres) - box[:2]) / (box[2:] - box[:2]), np.repeat(read, SHAPES.prod(axis=1))


def grid_cells(place, read, grid):
    return [read & (np.floor(place * grid) == (x, y)).all(axis=1) for y in range(grid) for x in range(grid)]


def test_spatial_pyramids_count_each_cells_words(random):
    photo, encoding = encoded(Features((noise(random, 7),), None), random, method="words", grid=4, points=200, words=20)
    boxes = random_boxes(random, 8)
    for box, vector in zip(boxes, box_vectors(photo, boxes, encoding), strict=True):
        cells = [cell for grid in (1, 2, 3, 4) for cell in grid_cells(*places(box, 200), grid)]
        counts = np.concatenate([np.bincount(photo.codes[0].words[cell], minlength=20) for cell in cells])
        np.testing.assert_allclose(KNOTS[vector], (counts / max(1, cells[0].sum())).clip(0, KNOTS[-1]), rtol=0.27)


def test_fisher_vectors_match_their_formula(random):
    pyramid = noise(random, 40)
    photo, encoding = encoded(Features((pyramid,), None), random, grid=2, points=200, dimensions=32)
    book, codes, boxes = encoding.codebooks[0], photo.codes[0], random_boxes(random, 8)
    exact = (pyramid.cells @ book.projection - book.centers[codes.words]) / book.deviations[codes.words]
    residuals = codes.residuals / 32
    np.testing.assert_allclose(residuals, exact.clip(-127 / 32, 127 / 32), atol=0.02)
    moments = np.hstack([residuals, (residuals**2 - 1) / np.sqrt(2)])
    for box, vector in zip(boxes, box_vectors(photo, boxes, encoding), strict=True):
        place, read = places(box, 200)
        whole = grid_cells(place, read, 1)[0]
        ring = places(box, 100)[1] & ~whole & (np.abs(place - 0.5) < 0.75).all(axis=1)
        cells = [*grid_cells(place, read, 2), whole, ring]
        sums = np.array([[moments[cell & (codes.words == word)].sum(axis=0) for word in range(5)] for cell in cells])
        roots = (np.sign(sums) * np.sqrt(np.abs(sums))).reshape(len(cells), -1)
        expected = UNIT * roots / np.linalg.norm(roots, axis=1, keepdims=True).clip(1e-9)
        np.testing.assert_allclose(vector[: roots.size], expected.ravel().clip(-127, 127), atol=0.6)


def test_a_small_boxs_template_is_bilinear(random):
    pyramid = noise(random, 5, SHAPES[2:])
    photo, encoding = encoded(Features((), pyramid), random, template_grid=6, template_weight=0.5)
    box = np.array([20, 15, 50, 45]) + random.uniform(-4, 4, 4)
    x, y = (box[axis] + np.arange(6) / 5 * (box[axis + 2] - box[axis]) for axis in (0, 1))
    at = np.meshgrid(y / 10 - 0.5, x / 10 - 0.5, indexing="ij")
    sampled = np.dstack([map_coordinates(plane, at, order=1) for plane in pyramid.level(0).transpose(2, 0, 1)])
    expected = (sampled - encoding.template_mean) * UNIT * 0.5 / (6 * encoding.template_length)
    np.testing.assert_allclose(box_vectors(photo, box[None], encoding)[0, :180], expected.ravel(), atol=0.51)


def test_lookup_tables_score_as_libsvm_does_with_the_intersection_kernel(random):
    rows = random.integers(0, len(KNOTS), (100, 70)).astype(np.int8)
    positive = rows[:, :9].sum(axis=1) + random.normal(0, 5, 100) > 68
    kernel = np.minimum(KNOTS[rows][:, None], KNOTS[rows[:70]]).sum(axis=2)
    expected = SVC(kernel="precomputed", C=0.5, tol=1e-6).fit(kernel[:70], positive[:70]).decision_function(kernel)
    svm = fit_byte_svm(rows[:70], positive[:70], 0.5, knots=KNOTS, tolerance=1e-6)
    np.testing.assert_allclose(Classifiers.of([svm]).score(rows)[:, 0], expected, atol=0.01)
    with pytest.raises(ValueError, match="number of one"):
        fit_byte_svm(rows, positive, 1, knots=KNOTS[:5])


def test_bytes_reach_the_same_optimum_as_floats(random):
    rows = random.integers(-127, 128, (80, 2500)).astype(np.int8)
    positive, floats = np.arange(80) < 20, rows.astype(np.float32)
    ours, theirs = fit_byte_svm(rows, positive, 5e-8), fit_svm(floats, positive, 5e-8)
    objectives = [svm_objective(svm.weights, svm.bias, floats, positive, 5e-8) for svm in (ours, theirs)]
    assert objectives[0] == pytest.approx(objectives[1], rel=0.005)
    np.testing.assert_allclose(Classifiers.of([ours]).score(rows)[:, 0], floats @ ours.weights + ours.bias, atol=1e-4)


def test_first_negatives_miss_every_object_of_their_class(random):
    photo, encoding = encoded(Features((), noise(random, 5)), random)
    corners = [[10, 10, 40, 40], [22, 10, 52, 40], [50, 30, 78, 58]]
    truth, proposals = Boxes(corners, 1, ["cat", "cat", "dog"], [False, True, False]), random_boxes(random, 600)
    lesson, classes = recognition.Lesson(photo, Boxes(proposals), truth), Classes(("cat", "dog"))
    examples = recognition.first_examples(lesson, classes, encoding, random, copies=0, near=600, background=0)
    every = np.concatenate([truth.corners, proposals])
    known = {vector.tobytes(): row for row, vector in enumerate(box_vectors(photo, every, encoding))}
    boxes = every[[known[vector.tobytes()] for vector in examples.vectors]]
    assert [boxes[signs > 0].tolist() for signs in examples.signs.T] == [corners[:1], corners[2:]]
    misses = boxes[examples.near[:, 0]]
    assert len(misses) > 10
    assert iou(misses, corners[:1]).min() >= 0.2
    assert iou(boxes[examples.signs[:, 0] < 0], corners[:2]).max() < 0.5
    assert np.triu(iou(misses, misses), 1).max() <= 0.7


def test_a_vote_weighs_the_overlapping_boxes_of_one_class():
    voters = Boxes(
        [[0, 0, 10, 10], [2, 0, 12, 10], [0, 1, 10, 11], [30, 0, 40, 10]], [np.log(3), 0, 5, 5], list("aaba")
    )
    boxes = Boxes([[0, 0, 10, 10], [70, 70, 80, 80]], 1, "a")
    voted = recognition.vote_boxes(boxes, voters, temperature=1)
    np.testing.assert_allclose(voted.corners, [[0.5, 0, 10.5, 10], [70, 70, 80, 80]], atol=1e-5)


def test_other_features_than_the_models_are_refused(random):
    pyramid = noise(random, 7)
    _, encoding = encoded(Features((pyramid,), None), random)
    other = replace(pyramid, kind=replace(pyramid.kind, name="learned"))
    with pytest.raises(ValueError, match=r"trained on noise .* given learned"):
        recognition.encode(IMAGE, Features((other,), None), encoding)


def test_root_sift_is_the_root_of_each_share(photo):
    photo = photo[:, :72]
    plain, roots = dense_sift(photo).descriptors.astype(float), sift_pyramid(photo).level(0)
    shares = plain / plain.sum(axis=2, keepdims=True).clip(1)
    np.testing.assert_allclose((roots / 512) ** 2, shares, atol=0.004)


def test_colour_cells_hold_means_and_deviations():
    image = np.zeros((6, 12, 3), np.uint8)
    image[::2, 6:] = 255
    cells = color_pyramid(image).level(0)[0]
    np.testing.assert_allclose(cells, [[0, 128, 128, 0, 0, 0], [127.5, 128, 128, 20 * 127.5**0.5, 0, 0]], atol=1)


def test_mirrored_features_are_those_of_the_mirror_image(random):
    image = random.integers(0, 256, (64, 96, 3), np.uint8)
    hog, expected = (hog_pyramid(side, cell=8, per_octave=1, smallest=3) for side in (image, image[:, ::-1].copy()))
    mirrored = recognition.mirror_features(Features((hog,), hog))
    assert len(hog.shapes) == 3
    for pyramid in mirrored.pyramids:
        assert np.abs(pyramid.cells.astype(int) - expected.cells).mean() < 1


def test_features_without_a_rule_are_not_mirrored(random):
    with pytest.raises(ValueError, match="`noise` features cannot be mirrored"):
        recognition.mirror_features(Features((), noise(random, 3)))
