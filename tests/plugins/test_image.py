from typing import get_args

import numpy as np
import pytest
from scipy import ndimage
from skimage import color

from sightgraph_plugins.image import Space, blur, convert, derivatives, gradient_magnitude, resample, resize


def stretched(plane):
    return (plane - plane.min()) / np.ptp(plane) * 255


def test_spaces_match_their_formulas(random):
    image = random.integers(0, 256, (20, 30, 3), np.uint8)
    r, g, b = image.transpose(2, 0, 1).astype(float)
    grey, total = 0.299 * r + 0.587 * g + 0.114 * b, r + g + b
    e = 0.060 * r + 0.668 * g + 0.324 * b
    e1, e2 = 0.185 * r + 0.183 * g - 0.310 * b, 0.216 * r - 0.444 * g + 0.056 * b
    hsv = color.rgb2hsv(image) * [256, 255, 255]
    expected = {
        "rgb": image,
        "intensity": np.dstack([grey] * 3),
        "lab": color.rgb2lab(image) * [2.55, 1, 1] + [0, 128, 128],
        "rgi": np.dstack([stretched(r / total), stretched(g / total), grey]),
        "hsv": hsv,
        "normalized_rgb": np.dstack([r, g, b]) / total[..., None] * 255,
        "c": np.dstack([stretched(e1 / (e + 1)), stretched(e2 / (e + 1)), 0 * e]),
        "hue": hsv[..., [0, 0, 0]],
    }
    assert set(expected) == set(get_args(Space))
    for space, values in expected.items():
        error = convert(image, space=space) - values.astype(float)
        assert np.abs((error + 128) % 256 - 128).max() < (3 if space == "lab" else 1.01), space


@pytest.mark.parametrize("space", get_args(Space))
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 3)])
def test_tiny_black_images_stay_flat(space, shape):
    converted = convert(np.zeros((*shape, 3), np.uint8), space=space)
    assert (converted.shape, converted.dtype) == ((*shape, 3), np.uint8)
    assert (converted == converted[0, 0]).all()


def test_grey_has_no_chroma_to_stretch():
    ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    assert not convert(ramp, space="rgi")[..., :2].any()
    assert (convert(ramp, space="normalized_rgb") == 85).all()


@pytest.mark.parametrize("pixels", [np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3), np.int32)])
def test_other_arrays_are_refused(pixels):
    with pytest.raises(ValueError, match="an image needs"):
        convert(pixels, space="hsv")


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (30, 20)])
def test_filters_match_scipy(shape):
    plane = np.random.default_rng(0).integers(0, 256, shape).astype(np.float32)
    smooth = ndimage.gaussian_filter(plane, 1, mode="nearest")
    np.testing.assert_allclose(blur(plane, 1), smooth, atol=1e-3)
    np.testing.assert_array_equal(blur(plane, 0), plane)
    for found, order in zip(derivatives(plane, 1), [(0, 1), (1, 0)], strict=True):
        np.testing.assert_allclose(found, ndimage.gaussian_filter(plane, 1, order, mode="nearest"), atol=0.02)


def test_gradient_of_a_ramp_is_its_slope():
    ramp = np.broadcast_to(np.arange(0, 200, 5, np.uint8)[:, None], (9, 40, 3))
    assert gradient_magnitude(ramp)[4, 20] == pytest.approx(5 / 255, rel=1e-4)


@pytest.mark.parametrize(("shape", "expected"), [((200, 100), (50, 25)), ((1, 20000), (1, 50)), ((30, 40), (30, 40))])
def test_resize_bounds_the_longer_side(shape, expected):
    assert resize(np.zeros((*shape, 3), np.uint8), longest=50).shape == (*expected, 3)


def test_shrinking_averages_and_nearest_does_not_blend():
    stripes = np.tile(np.array([0, 0, 240], np.uint8), (9, 3))
    assert (resample(stripes, (3, 3)) == 80).all()
    labels = np.array([[0, 70000]], np.int32)
    assert resample(labels, (1, 4), nearest=True).tolist() == [[0, 0, 70000, 70000]]


@pytest.mark.parametrize("shape", [(4, 5), (9, 13), (20, 31)])
def test_many_channels_are_resampled_like_one(random, shape):
    cells = random.random((9, 14, 7), np.float32)
    expected = np.dstack([resample(cells[..., channel].copy(), shape) for channel in range(7)])
    np.testing.assert_allclose(resample(cells, shape), expected, atol=1e-5)
