import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import sightgraph
from sightgraph import Table, read_file


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


def field(random, cells, brightness):
    """Disks (x, y, radius) under uneven light, with noise and a hot pixel."""
    y, x = np.mgrid[:200, :260]
    light = np.zeros(x.shape)
    for cx, cy, radius in cells:
        light[np.hypot(x - cx, y - cy) <= radius] = brightness * random.uniform(0.5, 1)
    counts = (
        500 + brightness * x / 1000 + ndimage.gaussian_filter(light, 0.7) + random.normal(0, brightness / 25, x.shape)
    )
    counts[5, 5] = 65535
    return counts.round().clip(0, 65535).astype(np.uint16)


APART = [(30, 30, 9), (90, 40, 14), (200, 50, 7), (255, 120, 12)]
TOUCHING = [(60, 130, 12), (80, 134, 12), (160, 140, 11), (179, 140, 11), (186, 158, 11)]


@pytest.mark.parametrize("brightness", [100, 30000])  # The first is under half a level in 8 bits.
def test_cells_are_counted_and_measured(engine, tmp_path, brightness):
    random, wells = np.random.default_rng(brightness), {"apart": APART, "both": APART + TOUCHING, "empty": []}
    (tmp_path / "wells").mkdir()
    pixels = {name: field(random, cells, brightness) for name, cells in wells.items()}
    for name, counts in pixels.items():
        PIL.Image.fromarray(counts).save(tmp_path / "wells" / f"{name}.tif")
    paths = engine.load("count-cells").run(image=tmp_path / "wells", output=tmp_path / "out")

    summary, cells = read_file(paths["summary"], Table), read_file(paths["cells"]["both"], Table)
    assert dict(zip(summary["image"], summary["count"], strict=True)) == {"apart": 4, "both": 9, "empty": 0}
    labels = read_file(paths["labels"]["both"], sightgraph.Labels)
    for x, y, radius in APART[:3] + TOUCHING:
        row = cells[cells["label"] == labels[y, x]]
        assert np.hypot(row["x"] - x, row["y"] - y) < 1.5
        assert row["diameter"] == pytest.approx(2 * radius, abs=2)
        assert row["intensity_sum"] == pixels["both"][labels == labels[y, x]].sum()


def test_the_five_best_proposals_are_cut_out(engine, photo):
    found = engine.load("crop-proposals").run(image=photo)
    proposals = engine.load("selective-search").run(image=photo)["proposals"]
    assert list(found["crops"]) == ["1", "2", "3", "4", "5"]
    for crop, (x0, y0, x1, y1) in zip(found["crops"].values(), proposals.corners[:5].astype(int), strict=True):
        assert np.array_equal(crop, photo[y0:y1, x0:x1])


def test_the_sweep_finds_the_right_scale(engine):
    truth = np.kron([[1, 2], [3, 4]], np.ones((30, 30))).astype(np.int32)
    photo = (truth[..., None] * 50 + np.random.default_rng(0).normal(0, 5, (60, 60, 3))).astype(np.uint8)
    images, truths = {"a": photo, "b": photo[::-1]}, {"a": truth, "b": truth[::-1]}
    found = engine.load("sweep-scale").run(image=images, truth=truths, scales=[1, 300, 1e6])
    assert found["table"]["scale"].tolist() == [1, 300, 1e6]
    assert found["table"]["images"].tolist() == [2, 2, 2]
    fine, right, whole = found["table"]["covering"]
    assert (fine < 0.1, right > 0.9, whole) == (True, True, 0.25)
    assert found["plot"].shape == (500, 800, 3)
