import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sightgraph import Many, Work
from sightgraph_plugins.features import Words, assign_words, bag_of_words, dense_sift, fit_vocabulary, sample_sift


def plain_sift(plane, x, y, cell):
    dy, dx = (slope[1:-1, 1:-1] for slope in np.gradient(np.pad(plane.astype(float), 1, "edge")))
    apart = (np.arctan2(dy, dx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    votes = np.hypot(dx, dy)[..., None] * (1 - abs(apart)).clip(0)
    cells = np.arange(4)[:, None] - 1.5
    down, along = (
        (1 - abs((np.arange(side) - at) / cell - cells)).clip(0) * np.exp(-(cells**2) / 8)
        for side, at in zip(plane.shape, (y, x), strict=True)
    )
    values = np.einsum("iy,jx,yxd->ijd", down, along, votes).ravel()
    values = values.clip(0, 0.2 * np.linalg.norm(values))
    return (512 * values / np.linalg.norm(values)).clip(0, 255)


@pytest.mark.parametrize(("step", "cell"), [(4, 4), (1, 3), (6, 4), (5, 2), (16, 2), (2, 8)])
def test_descriptors_match_the_definition(step, cell):
    image = np.random.default_rng(0).integers(0, 256, (29, 43, 3), np.uint8)
    found = dense_sift(image, step=step, cell=cell, color="rgb", sigma=0, min_contrast=0).descriptors
    assert found.shape == (-(-29 // step), -(-43 // step), 384)
    for row, column in [(0, 0), (1, 2), (found.shape[0] - 1, found.shape[1] - 1)]:
        x, y = (place * step + (step - 1) / 2 for place in (column, row))
        expected = np.concatenate([plain_sift(image[..., channel], x, y, cell) for channel in range(3)])
        assert abs(found[row, column] - expected).max() < 1


def test_descriptors_resemble_opencvs(photo):
    ours = dense_sift(photo, step=5, cell=6, sigma=1.5).descriptors[4:12, 4:10].reshape(-1, 16, 8).astype(float)
    points = [cv2.KeyPoint(5 * x + 2, 5 * y + 2, 4, 0) for y in range(4, 12) for x in range(4, 10)]
    theirs = cv2.SIFT_create().compute(photo[..., ::-1].copy(), points)[1].reshape(-1, 16, 8)
    theirs = theirs[..., -np.arange(8)]  # Its y runs up.
    assert ((ours * theirs).sum(axis=(1, 2)) / 512**2).min() > 0.97


def test_a_grey_photo_has_no_opponent_colour(photo):
    found = dense_sift(photo[..., [1, 1, 1]], color="opponent").descriptors
    assert not found[..., :256].any()
    assert found[..., 256:].any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (2, 90), (90, 1)])
def test_blank_images_hold_only_the_flat_word(shape):
    sift, random = dense_sift(np.full((*shape, 3), 200, np.uint8)), np.random.default_rng(0)
    vocabulary = fit_vocabulary(Many({"blank": sample_sift(sift, random)}), random, Work())
    assert bag_of_words(assign_words(sift, vocabulary)).tolist() == [1]


@pytest.mark.parametrize("dimensions", [None, 16])
def test_each_descriptor_gets_its_nearest_word(photo, dimensions):
    sift, random = dense_sift(np.pad(photo, [(0, 40), (0, 0), (0, 0)])), np.random.default_rng(0)
    samples = Many({"photo": sample_sift(sift, random)})
    vocabulary = fit_vocabulary(samples, random, Work(), size=12, dimensions=dimensions)
    points = sift.descriptors.reshape(-1, 128)
    projected = points @ vocabulary.projection if dimensions else points
    expected = (1 + cdist(projected, vocabulary.centers).argmin(axis=1)) * points.any(axis=1)
    assert np.array_equal(assign_words(sift, vocabulary).labels.ravel(), expected)
    assert set(expected) == set(range(12))
    with pytest.raises(ValueError, match="same `color`"):
        assign_words(dense_sift(photo, color="rgb"), vocabulary)


def test_a_pyramid_counts_each_cell():
    bag = bag_of_words(Words(np.array([[0, 1], [1, 1]], np.int32), 4, 2), grids=(1, 2))
    assert (8 * bag).tolist() == [1, 3, 1, 0, 0, 1, 0, 1, 0, 1]
