import subprocess
import sys

import numpy as np
import pytest
from scipy.linalg import eigh
from skimage import data

from sightgraph_plugins import segment
from sightgraph_plugins.image import resize
from sightgraph_plugins.segment.aggregates import aggregates
from sightgraph_plugins.segment.cut_descent import descend_on_patches, descend_on_pixels


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)


def grey(plane):
    return np.dstack([plane] * 3).astype(np.uint8)


def cut(image, segments, *, color=False, iterations=8, **options):
    spectrum = segment.cut_spectrum(segment.contour_energy(image, color=color), **options)
    assert np.isfinite(spectrum.values).all()
    assert np.isfinite(spectrum.vectors).all()
    return segment.normalized_cuts(spectrum, segments=segments, iterations=iterations)


def assert_partition(labels, shape, most):
    assert labels.shape == shape
    assert labels.dtype == np.int32
    names, firsts = np.unique(labels, return_index=True)
    assert names.tolist() == list(range(1, len(names) + 1))
    assert len(names) <= most
    assert (np.diff(firsts) > 0).all()


def plain_cut(matrix, labels):
    parts = [labels.ravel() == name for name in np.unique(labels)]
    return sum(matrix[part][:, ~part].sum() / matrix[part].sum() for part in parts)


def walled(phase):
    """Energy whose contours, wherever `phase` changes, let nothing through."""
    return segment.ContourEnergy(np.full((1, *phase.shape), 100, np.float32), phase[None])


@pytest.fixture(scope="module")
def photo():
    return resize(data.coffee(), longest=60)


@pytest.mark.parametrize("shape", [(13, 17), (3, 25), (25, 1)])
def test_affinities_match_a_walk_along_each_line(shape):
    energy = segment.contour_energy(noise(*shape), color=True)
    matrix = segment.contour_affinities(energy, sigma=0.5).to_sparse().toarray()
    assert np.array_equal(matrix, matrix.T)
    assert (matrix.diagonal() == 1).all()
    unbroken = segment.contour_affinities(walled(np.zeros(shape, bool))).to_sparse().toarray()
    assert np.array_equal(matrix > 0, unbroken > 0)
    for i, j in np.argwhere(np.triu(unbroken, 1))[::5]:
        start, end = np.array(divmod(i, shape[1])), np.array(divmod(j, shape[1]))
        count = np.abs(end - start).max()
        assert count <= 10
        y, x = (start + np.rint((end - start) * np.arange(count + 1)[:, None] / count).astype(int)).T
        magnitude, phase = energy.magnitude[:, y, x], energy.phase[:, y, x]
        strongest = ((magnitude[:, 1:] + magnitude[:, :-1]) / 2 * (phase[:, 1:] != phase[:, :-1])).max()
        expected = np.exp(-0.5 * (strongest / (0.5 * energy.magnitude.max())) ** 2)
        assert matrix[i, j] == pytest.approx(expected, rel=1e-4)


def test_stencil_agrees_with_its_sparse_matrix(photo):
    stencil = segment.contour_affinities(segment.contour_energy(photo))
    matrix, random = stencil.to_sparse(), np.random.default_rng(0)
    planes = random.random((2, *photo.shape[:2]), np.float32)
    padded = np.zeros((2, stencil.length), np.float32)
    stencil.pixels(padded)[:] = planes
    products = stencil.pixels(stencil.multiply(padded))
    np.testing.assert_allclose(products.reshape(2, -1), planes.reshape(2, -1) @ matrix, rtol=1e-4)
    labels = random.integers(4, size=photo.shape[:2], dtype=np.int32)
    assert segment.cut_value(stencil, labels) == pytest.approx(plain_cut(matrix, labels), rel=1e-4)


def test_spectrum_is_exact_with_a_patch_for_each_pixel_and_close_with_fewer():
    energy = segment.contour_energy(resize(data.coffee(), longest=36))
    matrix = segment.contour_affinities(energy).to_sparse().toarray().astype(float)
    left, right = matrix + np.eye(len(matrix)) / 2, np.diag(matrix.sum(axis=1) + 1)
    values = eigh(left, right, eigvals_only=True)[::-1][:5]
    exact = segment.cut_spectrum(energy, count=5, regularization=1, patches=len(matrix))
    np.testing.assert_allclose(exact.values, values, atol=1e-6)
    np.testing.assert_allclose(exact.vectors @ left, values[:, None] * exact.vectors @ right, atol=1e-5)
    coarse = segment.cut_spectrum(energy, count=5, regularization=1)
    assert (coarse.values <= values + 1e-6).all()
    np.testing.assert_allclose(coarse.values, values, atol=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_patches_are_bounded_on_both_sides(seed):
    height, width, most = np.random.default_rng(seed).integers([1, 1, 8], [60, 60, 200])
    image = noise(height, width, seed) * np.uint8(seed % 2)
    sizes = np.bincount(aggregates(segment.contour_affinities(segment.contour_energy(image)), most).ravel())
    assert sizes.all()
    assert min(height * width, most // 8) <= len(sizes) <= most


def test_patch_moves_end_where_no_single_move_helps():
    random = np.random.default_rng(0)
    half = random.random((20, 20), np.float32) ** 6
    matrix, starts = half + half.T + np.eye(20, dtype=np.float32), random.integers(3, size=(3, 20))
    labels = descend_on_patches(matrix, starts, 100)
    value = plain_cut(matrix, labels)
    assert value == pytest.approx(min(plain_cut(matrix, descend_on_patches(matrix, s[None], 100)) for s in starts))
    for node, target in np.ndindex(20, 3):
        moved = np.where(np.arange(20) == node, target, labels)
        assert len(set(moved)) < 3 or plain_cut(matrix, moved) > value - 1e-5


def test_every_sweep_of_pixel_moves_lowers_the_cut(photo):
    stencil = segment.contour_affinities(segment.contour_energy(photo))
    labels = np.broadcast_to(np.arange(60, dtype=np.int32) // 15, photo.shape[:2])
    values = [segment.cut_value(stencil, descend_on_pixels(stencil, labels, sweeps)) for sweeps in range(4)]
    assert (np.diff(values) < 0).all()
    stepwise = descend_on_pixels(stencil, descend_on_pixels(stencil, labels, 1), 1)
    assert np.array_equal(stepwise, descend_on_pixels(stencil, labels, 2))


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (1, 3), (2, 2), (1, 5), (2, 3), (3, 3)])
def test_flat_blocks_are_recovered(rows, columns):
    blocks = np.arange(rows * columns).reshape(rows, columns)
    shades = np.where(np.add.outer(range(rows), range(columns)) % 2, 190, 30) + 4 * blocks
    truth = blocks.repeat(31, axis=0).repeat(27, axis=1)
    labels = cut(grey(shades.ravel()[truth]), blocks.size)
    centres = labels[15::31, 13::27].ravel()
    assert len(set(centres)) == blocks.size
    assert (labels == centres[truth]).mean() > 0.97


def test_colour_finds_a_border_of_equal_brightness():
    truth = np.broadcast_to(np.arange(60) >= 17, (40, 60)).astype(int)
    image = np.array([[200, 70, 70], [40, 151, 72]], np.uint8)[truth]
    assert (cut(image, 2, color=True) == truth + 1).mean() > 0.98
    assert (cut(image, 2) == truth + 1).mean() < 0.85


def test_cut_is_as_low_as_scikit_learns(photo):
    from sklearn.cluster import spectral_clustering

    stencil = segment.contour_affinities(segment.contour_energy(photo))
    matrix = stencil.to_sparse().astype(float)
    theirs = [spectral_clustering(matrix, n_clusters=count, random_state=0) for count in (5, 9)]
    ours = [cut(photo, count) for count in (5, 9)]
    assert sum(plain_cut(matrix, labels) for labels in ours) <= sum(plain_cut(matrix, labels) for labels in theirs)


def test_one_spectrum_serves_every_count(photo):
    for segments in (1, 3, 9):
        labels = cut(photo, segments, count=20)
        assert labels.max() == segments
        assert np.array_equal(labels, cut(photo, segments, count=segments))


def test_repeats_agree_even_in_a_fresh_process(photo, tmp_path):
    labels = cut(photo, 7)
    assert all(np.array_equal(cut(photo, 7), labels) for _ in range(10))
    np.save(tmp_path / "photo.npy", photo)
    script = (
        "import numpy as np; from sightgraph_plugins.segment import *;"
        "np.save('labels.npy', normalized_cuts(cut_spectrum(contour_energy(np.load('photo.npy'))), segments=7))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "labels.npy"), labels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (3, 3), (1, 300), (12, 500), (500, 12), (40, 50)])
@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("iterations", [1, 8])
def test_odd_images_give_a_partition(shape, blank, iterations):
    image = np.full((*shape, 3), 77, np.uint8) if blank else noise(*shape)
    for segments in (1, 2, 9):
        assert_partition(cut(image, segments, color=segments == 2, iterations=iterations), shape, segments)


def test_two_pixels_are_two_segments():
    assert cut(grey(np.zeros((1, 2))), 9).tolist() == [[1, 2]]


def test_equal_weights_give_even_segments():
    sizes = np.bincount(cut(grey(np.zeros((60, 60))), 4).ravel())[1:]
    np.testing.assert_allclose(sizes, [900] * 4, rtol=0.2)


@pytest.mark.parametrize("island", [np.s_[5, 5], np.s_[:, 13:]], ids=["isolated pixel", "two components"])
def test_disconnected_parts_are_cut_apart(island):
    phase = np.zeros((30, 30), bool)
    phase[island] = True
    spectrum = segment.cut_spectrum(walled(phase), regularization=0)
    assert np.array_equal(segment.normalized_cuts(spectrum, segments=2), phase + 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("regularization", [0, 0.1])
@pytest.mark.parametrize("cell", [1, 6])
def test_more_components_than_segments_give_a_partition(cell, regularization):
    rows, columns = np.indices((30, 30)) // cell
    phases = np.stack([rows % 2 == 0, columns % 2 == 0])
    energy = segment.ContourEnergy(np.full(phases.shape, 100, np.float32), phases)
    labels = segment.normalized_cuts(segment.cut_spectrum(energy, regularization=regularization), segments=5)
    assert_partition(labels, (30, 30), 5)
    assert segment.cut_value(segment.contour_affinities(energy), labels) == pytest.approx(0)


def test_too_many_segments_or_pixels_are_explained(photo):
    with pytest.raises(ValueError, match=r"5 segments need .* has 4: raise `count`"):
        cut(photo, 5, count=4)
    with pytest.raises(ValueError, match=r"2000×1000: shrink it with image\.resize"):
        segment.cut_spectrum(walled(np.zeros((1000, 2000), bool)))
