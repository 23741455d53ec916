import numpy as np
import pytest

from sightgraph_plugins.features.hog import hog_cells, hog_kind, hog_pyramid


def plain_hog(image, cell):
    """The published definition, pixel by pixel. It has no outer ring."""
    pixels = image.astype(float)
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    angles = np.radians(20 * np.arange(9))
    bins = np.zeros((rows + 2, columns + 2, 18))
    for y in range(1, rows * cell - 1):
        for x in range(1, columns * cell - 1):
            dx, dy = pixels[y, x + 1] - pixels[y, x - 1], pixels[y + 1, x] - pixels[y - 1, x]
            channel = np.argmax(dx**2 + dy**2)
            along = np.round(dx[channel] * np.cos(angles) + dy[channel] * np.sin(angles), 9)
            best = np.argmax(abs(along))
            (row, down), (column, right) = (divmod((place + 0.5) / cell + 0.5, 1) for place in (y, x))
            shares = np.outer([1 - down, down], [1 - right, right]) * np.hypot(dx, dy)[channel] / 255
            bins[int(row) : int(row) + 2, int(column) : int(column) + 2, best + 9 * (along[best] < 0)] += shares
    signed = bins[1:-1, 1:-1]
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.sum(unsigned**2, axis=2)
    cells = np.zeros((rows, columns, 31))
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            for block, (top, left) in enumerate([(y, x), (y - 1, x), (y, x - 1), (y - 1, x - 1)]):
                norm = (energy[top : top + 2, left : left + 2].sum() + 1e-4) ** -0.5
                cells[y, x, :27] += np.minimum(np.append(signed[y, x], unsigned[y, x]) * norm, 0.2) / 2
                cells[y, x, 27 + block] = 0.2357 * np.minimum(signed[y, x] * norm, 0.2).sum()
    return cells[1:-1, 1:-1]


@pytest.mark.parametrize("cell", [8, 5])
def test_hog_follows_its_definition(photo, cell):
    image = photo[:40, 20:60].copy()
    np.testing.assert_allclose(hog_cells(image, cell)[1:-1, 1:-1], plain_hog(image, cell), atol=1e-4)


def test_a_step_lights_one_direction_and_a_flat_image_none():
    image = np.zeros((32, 32, 3), np.uint8)
    assert not hog_cells(image + 90).any()
    image[:, 16:] = 200
    assert np.flatnonzero(hog_cells(image)[..., :27].sum(axis=(0, 1))).tolist() == [0, 18]


def test_the_declared_symmetries_hold(random):
    image, kind = random.integers(0, 256, (48, 64, 3), np.uint8), hog_kind()
    cells = hog_cells(image)
    mirrored = hog_cells(image[:, ::-1].copy())
    assert abs(mirrored - cells[:, ::-1][..., kind.mirror]).mean() < 3e-3  # Vertical gradients tie between two bins.
    np.testing.assert_allclose(hog_cells(255 - image)[..., kind.unsigned], cells[..., kind.unsigned], atol=1e-5)


def test_a_pyramid_halves_in_an_octave_and_keeps_the_values(photo):
    image = photo[:, :64].copy()
    pyramid = hog_pyramid(image, per_octave=2, smallest=3)
    assert pyramid.shapes.tolist() == [[12, 8], [8, 6], [6, 4], [4, 3], [3, 2]]
    np.testing.assert_allclose(pyramid.level(0), hog_cells(image), atol=pyramid.kind.step * 0.51)
    assert pyramid.level(4).shape == (3, 2, 31)


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (2, 300), (300, 12)])
def test_any_size_has_cells(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert hog_pyramid(image).shapes.min() >= 1
    assert np.isfinite(hog_cells(image)).all()
