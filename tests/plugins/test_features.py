import numpy as np
import pytest

from sightgraph_plugins.features import color_histograms, texture_bins, texture_histograms
from sightgraph_plugins.image import derivatives


def plain_histograms(planes, regions, bins):
    rows = [
        np.concatenate([np.bincount(plane[regions == label].astype(int), minlength=bins) for plane in planes])
        for label in range(regions.max() + 1)
    ]
    return np.array([row / max(row.sum(), 1) for row in rows])


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (3, 1), (20, 30)])
def test_histograms_match_the_plain_version(random, shape):
    image = random.integers(0, 256, (*shape, 3), np.uint8)
    regions = 2 * random.integers(0, 3, shape, np.int32)
    colors = np.rint(image.transpose(2, 0, 1) / 255 * 24)
    found = color_histograms(image, regions).values
    np.testing.assert_allclose(found, plain_histograms(colors, regions, 25), atol=1e-6)

    dx, dy = derivatives(image, 1)
    slopes = [
        sign * (np.cos(angle) * dx + np.sin(angle) * dy)[..., channel]
        for angle in np.radians([0, 45, 90, 135])
        for channel in range(3)
        for sign in (1, -1)
    ]
    textures = np.rint(np.array(slopes) / 255 / 0.43 * 9).clip(0, 9)
    found = texture_histograms(image, regions).values
    np.testing.assert_allclose(found, plain_histograms(textures, regions, 10), atol=3e-4)


@pytest.mark.parametrize("describe", [color_histograms, texture_histograms])
def test_stripes_and_dots_differ_from_bytes_and_from_floats(describe):
    image = np.zeros((24, 48, 3), np.uint8)
    image[:, 0:24:4] = image[::4, 24::4] = 255
    regions = np.repeat([[0] * 24 + [1] * 24], 24, axis=0).astype(np.int32)
    stripes, dots = histograms = describe(image, regions).values
    np.testing.assert_allclose(histograms.sum(axis=1), 1, rtol=1e-6)
    assert np.minimum(stripes, dots).sum() < 0.9
    np.testing.assert_array_equal(describe(image / 255, regions).values, histograms)


def test_slopes_beyond_the_last_bin_land_in_it():
    step = np.zeros((8, 8, 3), np.uint8)
    step[:, 4:] = 255
    codes = texture_bins(step, sigma=0.3).codes
    assert (codes.min(), codes.max()) == (2, 18)


def test_regions_of_another_size_are_refused(photo):
    with pytest.raises(ValueError, match="but its regions have"):
        color_histograms(photo, np.zeros((3, 3), np.int32))
