import cv2
import numpy as np
import pytest
from scipy import ndimage

from sightgraph import Engine
from sightgraph_plugins import segment
from sightgraph_plugins.segment import edge_cues, edges

INNER = np.s_[12:-12, 12:-12]


def halves(angle, first=(60, 60, 60), second=(190, 190, 190), size=72):
    """Two colours that meet along `angle`, and each pixel's distance from that line."""
    y, x = np.mgrid[:size, :size] - size // 2
    across = y * np.cos(angle) - x * np.sin(angle)
    share = (across + 0.5).clip(0, 1)[..., None]
    return np.rint(share * first + (1 - share) * second).astype(np.uint8), abs(across)


@pytest.mark.parametrize("degrees", [0, 30, 45, 90, 120, 160])
@pytest.mark.parametrize("colors", [(), ((200, 90, 90), (60, 140, 90))], ids=["brightness", "colour"])
def test_a_step_gives_one_thin_line_in_its_place_and_direction(degrees, colors):
    image, distance = halves(np.radians(degrees), *colors)
    found = segment.local_edges(image)
    line = found.strength[INNER] > 0.25
    assert distance[INNER][line].max() <= 1.5
    assert 48 <= line.sum() <= 1.6 * 48
    assert abs(np.sin(found.orientation[INNER][line] - np.radians(degrees))).max() < 0.15


def test_a_texture_has_a_stronger_edge_at_its_border_than_inside(random):
    image = np.full((96, 96, 3), 128, np.uint8)
    image[:, 48:] = random.integers(48, 209, (96, 48, 1))
    strength = segment.local_edges(image).strength
    assert strength[:, 44:52].max(axis=1).mean() > 2 * strength[:, 68:76].max(axis=1).mean()


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (3, 5), (33, 47)])
def test_any_size_works_and_a_blank_has_no_edges(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    found = segment.local_edges(noise)
    for values, top in ((found.strength, 1), (found.soft, 1), (found.orientation, np.float32(np.pi))):
        assert (values.shape, values.dtype) == (shape, np.float32)
        assert 0 <= values.min() <= values.max() <= top
    assert ((found.strength == 0) | (found.strength == found.soft)).all()
    assert not segment.local_edges(np.full_like(noise, (200, 30, 90))).soft.any()


def test_bands_leave_no_seams(photo, monkeypatch):
    tall = np.tile(photo, (6, 1, 1))
    whole = segment.local_edges(tall)
    monkeypatch.setattr(edges, "_PIXELS_AT_ONCE", 1)
    monkeypatch.setattr(edge_cues, "_PIXELS_IN_STRIP", 999)
    np.testing.assert_allclose(segment.local_edges(tall).soft, whole.soft, atol=1e-5)


def test_histograms_sum_to_one_and_keep_the_mean_lightness(random):
    lab = random.integers(0, 256, (6, 8, 3), np.uint8)
    histograms = edge_cues._cell_histograms(lab, *random.normal(0, 9, (2, 6, 8)).astype(np.float32))
    assert histograms.min() >= 0
    np.testing.assert_allclose(np.add.reduceat(histograms, edge_cues._STARTS, axis=2), 1, rtol=1e-5)
    means = lab[..., 0].reshape(3, 2, 4, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(histograms[..., :12] @ np.linspace(0, 255, 12), means, rtol=1e-5)


def summed_products(dx, dy, starts):
    sums = [np.add.reduceat(product, starts, axis=2) for product in (dx * dx, dx * dy, dy * dy)]
    return np.stack(sums, axis=3).reshape(*dx.shape[:2], -1)


def test_tensors_agree_with_numpy(random):
    roots = random.random((5, 7, 48), np.float32)
    dx, dy = (ndimage.correlate1d(roots, [-1, 0, 1], axis, mode="nearest") for axis in (1, 0))
    expected = summed_products(dx, dy, edge_cues._STARTS)
    np.testing.assert_allclose(edge_cues._histogram_tensors(roots).mT, expected, atol=1e-5)

    slopes = random.normal(0, 20, (4, 5, 7, 3)).astype(np.float32)
    scaled = slopes * edge_cues._LAB_GAINS
    expected = np.dstack([summed_products(*scaled[:2], [0, 1]), summed_products(*2 * scaled[2:], [0, 1])])
    planes = tuple(slopes[scale + axis, ..., plane].copy() for scale in (0, 2) for plane in range(3) for axis in (0, 1))
    tensors = np.empty((12, 7), np.float32)
    edge_cues._lab_tensors(planes, 3, tensors)
    np.testing.assert_allclose(tensors.T, expected[3], atol=1e-4)


def test_cells_are_stretched_as_opencv_would(random):
    cells, rows = random.random((3, 2, 4), np.float32), np.empty((12, 2, 16), np.float32)
    for y in range(12):
        edge_cues._between_rows(edge_cues._widened(cells, 16), y, 12, rows[y], 0, 16)
    np.testing.assert_allclose(rows.mT, cv2.resize(cells.mT.copy(), (16, 12)), atol=1e-6)


def test_steering_projects_on_the_eigenvectors_of_the_summed_tensor(random):
    slopes = random.normal(size=(1, 12, 16, 2)).astype(np.float32)
    tensors = summed_products(slopes[..., 0], slopes[..., 1], range(16))
    cues = np.empty((32, 12), np.float32)
    edge_cues._steer(tensors[0].T.copy(), cues, 0)
    along, across = np.moveaxis(abs(slopes @ np.linalg.eigh(slopes.mT @ slopes)[1]), 3, 0)
    np.testing.assert_allclose(cues.T, np.dstack([across, along])[0], atol=2e-3)


def test_thinning_agrees_with_scipy(random):
    soft, angle = random.random((2, 12, 15), np.float32) * np.float32([[[1]], [[np.pi]]])
    places, step = np.indices(soft.shape), np.array([np.cos(angle), -np.sin(angle)])
    sides = [ndimage.map_coordinates(soft, places + sign * step, float, order=1, mode="nearest") for sign in (1, -1)]
    expected = np.where(soft > np.maximum(*sides), soft, 0)
    np.testing.assert_array_equal(edges._thinned(soft, angle)[1:-1, 1:-1], expected[1:-1, 1:-1])


@pytest.mark.parametrize("size", [100, 1200])
def test_the_graph_gives_a_thin_line_in_the_originals_pixels(size):
    image, distance = halves(0.3, size=size)
    graph = Engine().load("local-edges")
    line = graph.run(image=image)["boundaries"] > 0.25
    assert line.shape == (size, size)
    assert distance[line].max() <= 2.5
    assert 0.9 * size < line.sum() < 1.5 * size
    assert (segment.edge_map(segment.local_edges(image[::2, ::2]), image, thin=False) > 0.25).sum() > 3 * size
