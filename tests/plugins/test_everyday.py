import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import measure as reference
from skimage import segmentation
from skimage.morphology import disk

from sightgraph import Boxes, Many, Table, Work
from sightgraph_plugins import boxes, image, measure, segment


def frozen(array):
    array.flags.writeable = False
    return array


def blobs(random):
    return frozen(ndimage.gaussian_filter(random.normal(size=(40, 50)), 1) > 0.02)


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ({"longest": 30}, (20, 30)),
        ({"longest": 90}, (40, 60)),
        ({"longest": 90, "enlarge": True}, (60, 90)),
        ({"width": 120}, (80, 120)),
        ({"height": 10}, (10, 15)),
        ({"width": 7, "height": 99}, (99, 7)),
        ({"factor": 1.5}, (60, 90)),
        ({"factor": 0.001}, (1, 1)),
    ],
)
def test_resizing(size, shape):
    assert image.resize(np.zeros((40, 60, 3), np.uint8), **size).shape == (*shape, 3)
    assert np.array_equal(image.resize_map(np.ones((40, 60), np.float32), **size), np.ones(shape))


@pytest.mark.parametrize("size", [{}, {"longest": 5, "width": 5}, {"factor": 1e6}])
def test_an_unclear_or_huge_size_is_refused(photo, size):
    with pytest.raises(ValueError, match=r"in one way|megapixels"):
        image.resize(photo, **size)


def test_blurring_matches_scipy(photo):
    values = image.to_map(photo, channel="green")
    expected = ndimage.gaussian_filter(photo[..., 1].astype(float), 2, mode="nearest")
    assert np.abs(image.blur_map(values, sigma=2) * 255 - expected).max() < 0.01
    assert np.abs(image.blur_image(photo, sigma=2)[..., 1] - expected).max() < 0.51
    assert np.array_equal(image.despeckle(values), ndimage.median_filter(values, 3, mode="nearest"))
    assert np.array_equal(image.mirror_map(values), np.fliplr(values))


@pytest.mark.parametrize("method", ["otsu", "li", "triangle", "yen", "mean"])
def test_one_level_in_16_bits_is_enough(method):
    square = np.pad(np.ones((10, 10), bool), 10)
    values = ((30000 + square) / 65535).astype(np.float32)
    assert np.array_equal(image.threshold(values, method=method), square)
    assert np.array_equal(image.threshold(values, method=method, dark=True), ~square)
    assert np.array_equal(image.threshold(values, level=30000.5 / 65535), square)
    assert np.array_equal(image.to_image(values)[..., 0], square * 255)
    edges = image.canny(values)
    assert edges.sum() >= 28
    assert not (edges & ~image.morphology(square, operation="outline", shape="square")).any()


def test_noise_has_too_little_contrast(random):
    noise = random.normal(0.5, 0.01, (50, 50)).astype(np.float32)
    assert image.threshold(noise).any()
    assert not image.threshold(noise, contrast=4).any()


def test_morphology_matches_scipy(random):
    mask = blobs(random)
    grown, shrunk = ndimage.binary_dilation(mask, disk(2)), ndimage.binary_erosion(mask, disk(2), border_value=1)
    for operation, expected in {
        "dilate": grown,
        "erode": shrunk,
        "open": ndimage.binary_dilation(shrunk, disk(2)),
        "close": ndimage.binary_erosion(grown, disk(2), border_value=1),
        "outline": grown & ~shrunk,
    }.items():
        assert np.array_equal(image.morphology(mask, operation=operation, radius=2), expected)
    assert np.array_equal(image.fill_holes(mask), ndimage.binary_fill_holes(mask))
    assert np.allclose(image.distance(mask), ndimage.distance_transform_edt(mask))
    parts = reference.label(mask)
    assert np.array_equal(segment.components(mask), parts)
    assert np.array_equal(segment.components(mask, diagonal=False), ndimage.label(mask)[0])
    assert np.array_equal(image.remove_small(mask, min_area=9), mask & (np.bincount(parts.ravel()) >= 9)[parts])


def test_only_prominent_hills_are_seeds():
    hills = np.array([[0, 5, 4.5, 5, 1, 3, 0]], np.float32)
    assert segment.peaks(hills, prominence=0.1).tolist() == [[0, 1, 0, 2, 0, 3, 0]]
    assert segment.peaks(hills, prominence=1).tolist() == [[0, 1, 1, 1, 0, 2, 0]]
    assert segment.peaks(hills, prominence=3).max() == 1
    assert segment.watershed(-hills)[0, 1::2].tolist() == [1, 2, 3]


def test_trimming_goes_by_each_regions_own_brightness():
    profile = np.array([[1, 4, 6, 10, 10, 10, 4]], np.float32)
    labels = np.repeat(np.int32([[1, 2]]), 7, axis=1)
    trimmed = segment.trim(labels, np.hstack([profile, 100 * profile]))
    assert trimmed.tolist() == [[0, 0, 1, 1, 1, 1, 0, 0, 0, 2, 2, 2, 2, 0]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tilted_dome_leaves_less_than_with_a_plain_top_hat(sign):
    y, x = np.mgrid[-1:1:150j, -1:1:200j]
    spot = 0.1 * (np.hypot(x - 0.3, y) < 0.05)
    values = sign * (0.2 * x - 0.1 * (x * x + y * y) + spot).astype(np.float32)
    plain = ndimage.white_tophat(sign * values, 41)
    found = image.subtract_background(values, radius=20, dark=sign < 0)
    assert np.abs(found - spot).max() < np.abs(plain - spot).max() / 2


def test_superpixels_keep_to_one_side_of_an_edge():
    right = np.tile(np.arange(60) >= 27, (60, 1))
    for pixels in (right.astype(np.float32) / 1000, np.dstack([right * np.uint8(200)] * 3)):
        labels = segment.slic(pixels, side=15)
        assert labels.max() >= 11
        assert not set(labels[:, :26].ravel()) & set(labels[:, 28:].ravel())


def test_superpixels_agree_with_scikit_image(photo):
    lab = cv2.GaussianBlur(image.convert(photo, space="lab"), (0, 0), 0.8).astype(np.float32)
    options = {"max_num_iter": 4, "convert2lab": False, "min_size_factor": 0.3, "start_label": 1}
    expected = segmentation.slic(lab, lab[..., 0].size // 8**2, 0.12, **options)
    assert np.mean(segment.slic(photo, side=8) == expected) > 0.99


def test_measurements_agree_with_scikit_image(random):
    labels = random.integers(1, 9, (6, 7), np.int32).repeat(7, axis=0).repeat(8, axis=1)[:40, :50] * blobs(random)
    values = random.random(labels.shape, np.float32)
    names = {"area": "area", "perimeter": "perimeter_crofton", "diameter": "equivalent_diameter_area"}
    names |= {"major_axis": "axis_major_length", "minor_axis": "axis_minor_length", "eccentricity": "eccentricity"}
    names |= {f"intensity_{name}": f"intensity_{name}" for name in ("mean", "std", "min", "max")}
    table = measure.regions(labels, values)
    expected = reference.regionprops_table(labels, values, [*names.values(), "centroid"])
    for ours, theirs in (names | {"y": "centroid-0", "x": "centroid-1"}).items():
        np.testing.assert_allclose(table[ours], expected[theirs], atol=1e-5, err_msg=ours)


def test_a_rectangle_is_measured_in_the_files_own_numbers():
    labels, counts = np.zeros((20, 30), np.int32), np.arange(600).reshape(20, 30) * 101
    labels[2:6, 10:20], labels[19, 0] = 2_000_000_000, -3
    table = measure.regions(labels, counts.astype(np.float32) / 65535, pixel_size=0.5, full_scale=65535)
    row, inside = {name: values[1] for name, values in table.columns.items()}, counts[2:6, 10:20]
    assert table["label"].tolist() == [-3, 2_000_000_000]
    assert table["on_border"].tolist() == [True, False]
    assert [row[name] for name in ("area", "x", "y", "x0", "y0", "x1", "y1")] == [10, 14.5, 3.5, 10, 2, 20, 6]
    assert [row[f"intensity_{name}"] for name in ("min", "max", "sum")] == [inside.min(), inside.max(), inside.sum()]
    assert row["major_axis"] == pytest.approx(2 * np.arange(10).std())
    assert measure.regions(labels, background=None)["area"].tolist() == [1, 559, 40]
    assert np.array_equal(segment.keep_regions(labels, table[:1]), np.minimum(labels, 0))
    assert boxes.from_table(table).corners.tolist() == [[0, 19, 1, 20], [10, 2, 20, 6]]
    with pytest.raises(ValueError, match="`labels` is 30×20, `image` is 30×5"):
        measure.regions(labels, np.zeros((5, 30), np.float32))


def test_crops_stop_at_the_border(photo):
    found = Boxes([[-5, 2.5, 10, 8], [500, 0, 600, 9], [20, 30, 25, 999]], [1, 3, 2])
    crops = boxes.crop(photo, found)
    assert list(crops) == ["1", "3"]
    assert np.array_equal(crops["1"], photo[2:8, :10])
    assert np.array_equal(boxes.crop(photo, found, margin=2)["3"], photo[28:, 18:27])
    assert boxes.best(found, count=2).scores.tolist() == boxes.best(found, min_score=2).scores.tolist() == [3, 2]
    assert np.array_equal(boxes.from_table(boxes.to_table(found)).corners, found.corners)


def test_a_montage_shows_the_first_images_in_order():
    tiles = Many({str(level): np.full((5, 5, 3), level, np.uint8) for level in (100, 150, 200)})
    sheet = image.montage(tiles, Work(), count=2, side=20, captions=False)
    assert [level for level in sheet[15, :, 0] if level >= 100] == [100] * 20 + [150] * 20
    assert image.montage(Many({}), Work()).size


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 300), (30, 30)])
@pytest.mark.parametrize("fill", [0, 1, None])
def test_blank_tiny_and_thin_images(shape, fill):
    values = np.random.default_rng(0).random(shape) if fill is None else np.full(shape, fill)
    values = frozen(values.astype(np.float32))
    mask, photo = frozen(values > 0.5), frozen(image.to_image(values))
    seeds = frozen(segment.peaks(image.distance(mask), mask, prominence=1))
    results = [
        *(step(values) for step in (image.blur_map, image.despeckle, image.subtract_background, image.canny)),
        *(image.threshold(photo, method=method) for method in ("otsu", "li", "triangle", "yen")),
        *(image.fill_holes(mask), image.morphology(mask, operation="close"), image.remove_small(mask, min_area=2)),
        *(segment.slic(photo), segment.slic(values), segment.watershed(values), segment.trim(seeds, values)),
    ]
    assert {result.shape for result in results} == {shape}
    assert np.array_equal(segment.watershed(values, seeds, mask) > 0, mask)
    table = measure.regions(mask, photo)
    assert table["area"].sum() == mask.sum()
    assert len(boxes.crop_map(values, boxes.from_table(table))) == len(table)
    assert not segment.keep_regions(seeds, Table({"label": []})).any()
