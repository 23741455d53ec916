"""A side that shrinks is averaged, whatever the other side does."""

import numpy as np
import pytest

from sightgraph_plugins import flow, image
from sightgraph_plugins.exemplar.rephotography.warping import pull_back


def warped(pixels, shape):
    return flow.warp(
        pixels, flow.rescale(np.zeros((*pixels.shape[:2], 2), np.float32), pixels.shape, shape, pixels.shape)
    )


def striped_flow(pixels, shape):
    field = pixels[..., :2].astype(np.float32)
    return flow.rescale(field, pixels.shape, shape, pixels.shape) - flow.rescale(
        0 * field, pixels.shape, shape, pixels.shape
    )


PATHS = {
    "resize": lambda pixels, shape: image.resize(pixels, height=shape[0], width=shape[1]),
    "map": lambda pixels, shape: 255 * image.resize_map(image.to_map(pixels), height=shape[0], width=shape[1]),
    "restore": lambda pixels, shape: image.restore_image(pixels, image.Size(shape)),
    "deep": lambda pixels, shape: image.resample(np.dstack([pixels] * 3), shape),
    "flow": striped_flow,
    "warp": warped,
    "homography": lambda pixels, shape: pull_back(pixels, np.eye(3), shape),
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("other", [150, 300, 320, 1300])
@pytest.mark.parametrize("turned", [False, True])
def test_fine_stripes_become_grey(path, other, turned):
    stripes, shape = np.zeros((300, 900, 3), np.uint8), (other, 224)
    stripes[:, ::2] = 255
    if turned:
        stripes, shape = stripes.swapaxes(0, 1).copy(), shape[::-1]
    result = PATHS[path](stripes, shape)
    assert result.shape[:2] == shape
    assert np.abs(result[1:-1, 1:-1] - 127.5).max() < 3


@pytest.mark.parametrize("path", PATHS)
def test_the_side_that_does_not_shrink_stays_sharp(path):
    stripes = np.zeros((300, 900, 3), np.uint8)
    stripes[::2] = 255
    result = PATHS[path](stripes, (300, 224))
    assert np.abs(result - stripes[:, :224, 0].reshape(300, 224, *[1] * (result.ndim - 2)).astype(float)).max() < 1


def test_the_side_that_grows_is_bilinear():
    ramp = np.tile(np.arange(4, dtype=np.float32)[:, None], (1, 90))
    expected = np.interp((np.arange(12) + 0.5) / 3 - 0.5, range(4), range(4))
    np.testing.assert_allclose(image.resize_map(ramp, height=12, width=9)[:, 4], expected, atol=1e-6)


def test_a_mask_keeps_only_what_covers_half_of_a_pixel():
    lines = np.zeros((300, 900), bool)
    lines[:, ::4] = True
    assert not image.resample_mask(lines, (320, 224)).any()
    assert image.resample_mask(~lines, (320, 224)).all()
