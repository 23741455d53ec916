import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data

from sightgraph_plugins.features import scene_gist
from sightgraph_plugins.image import resample


def plain_gist(square, grid):
    """Every filter at full resolution."""
    side, grey = len(square), square.mean(axis=2)
    logs = np.log1p((grey - grey.min()) * 255 / np.ptp(grey))
    detail = logs - gaussian_filter(logs, 0.0487 * side, mode="nearest")
    even = detail / (0.2 + np.sqrt(gaussian_filter(detail**2, 0.0487 * side, mode="nearest")))
    margin = side // 8
    spectrum = np.fft.fft2(np.pad(even, margin, "symmetric"))
    fx, fy = np.meshgrid(*[np.fft.fftfreq(len(spectrum))] * 2)
    maps = []
    for scale, turn in np.ndindex(4, 8):
        askew = (np.arctan2(fy, fx) + np.pi * turn / 8 + np.pi) % (2 * np.pi) - np.pi
        gain = np.exp(-3.5 * (np.hypot(fx, fy) * 1.85**scale / 0.3 - 1) ** 2 - 2 * np.pi * askew**2)
        energy = abs(np.fft.ifft2(spectrum * gain))[margin:-margin, margin:-margin]
        maps.append(energy.reshape(grid, side // grid, grid, -1).mean(axis=(1, 3)))
    return np.dstack(maps)


@pytest.mark.parametrize(("side", "grid", "tolerance"), [(128, 4, 0.03), (256, 4, 0.03), (256, 32, 0.08)])
def test_it_matches_filtering_at_full_resolution(side, grid, tolerance):
    square = resample(data.astronaut(), (side, side))
    expected = plain_gist(square, grid)
    error = np.linalg.norm(scene_gist(square, side=side, grid=grid).energy - expected) / np.linalg.norm(expected)
    assert error < tolerance


def test_a_fine_grid_pools_to_a_coarse_one(photo):
    pooled, coarse = scene_gist(photo, grid=32).pooled(4), scene_gist(photo)
    np.testing.assert_allclose(pooled.energy, coarse.energy, atol=1e-5)
    np.testing.assert_allclose(pooled.color, coarse.color, atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (300, 300)])
def test_a_blank_image_has_colour_and_no_energy(shape):
    gist = scene_gist(np.full((*shape, 3), (255, 51, 0), np.uint8))
    assert not gist.energy.any()
    np.testing.assert_allclose(gist.color, np.broadcast_to([1, 0.2, 0], (4, 4, 3)), atol=1e-5)
