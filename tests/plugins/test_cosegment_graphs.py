"""The cosegmentation graphs as a user meets them, on awkward photos and tables."""

import numpy as np
import PIL.Image
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins.image import resample
from support.files import flat, python, results

SMALL = {"longest": 128}


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


@pytest.fixture(scope="module")
def graph(engine):
    return engine.load("cosegment")


def scene(ground, left, top):
    """A cat's face as an oval on a ground of 240×320, and where it is."""
    photo = resample(np.dstack([ground] * 3) if ground.ndim == 2 else ground, (240, 320)).copy()
    y, x = np.indices((240, 320))
    inside = ((x - left - 80) / 80) ** 2 + ((y - top - 65) / 65) ** 2 < 1
    photo[inside] = resample(data.chelsea()[20:, 60:400], (130, 160))[y[inside] - top, x[inside] - left]
    return photo, inside


FIRST, FIRST_MASK = scene(data.rocket(), 50, 40)
SECOND, SECOND_MASK = scene(data.grass(), 110, 70)


def check_outputs(found, *photos):
    for side, photo in enumerate(photos, 1):
        for name in ("flow", "mask", "warp", "confidence"):
            assert found[f"{name}{side}"].shape[:2] == photo.shape[:2], name
        assert np.abs(found[f"flow{side}"]).max() < 10 * max(max(each.shape[:2]) for each in photos)
        assert 0 <= found[f"confidence{side}"].min() <= found[f"confidence{side}"].max() <= 1


def check_cat(found, shape, mirrored=False):
    """The first photo's face lands on the second's, which was stretched to `shape`, and both are cut out."""
    places = np.argwhere(FIRST_MASK)[:, ::-1]
    ends = (places + found["flow1"][FIRST_MASK] + 0.5) / shape[::-1] * [320, 240] - 0.5
    if mirrored:
        ends[:, 0] = 319 - ends[:, 0]
    assert np.mean(np.linalg.norm(ends - places - [60, 30], axis=1) < 16) > 0.8
    second = resample(found["mask2"].view(np.uint8), (240, 320), nearest=True)[:, :: -1 if mirrored else 1] > 0
    for mask, truth in (found["mask1"], FIRST_MASK), (second, SECOND_MASK):
        assert (mask & truth).sum() / (mask | truth).sum() > 0.5


@pytest.mark.parametrize("shape", [(60, 80), (330, 300), (3000, 4000)], ids=str)
def test_photos_of_other_sizes_and_shapes_are_matched(graph, shape):
    second = resample(SECOND, shape)
    found = graph.run(image1=FIRST, image2=second)
    check_outputs(found, FIRST, second)
    check_cat(found, shape)


def test_a_mirrored_photo_is_matched_without_the_hierarchy_too(engine):
    check_cat(engine.load("cosegment-flat").run(image1=FIRST, image2=SECOND[:, ::-1]), (240, 320), mirrored=True)


def test_grey_photos_are_matched(graph):
    first, second = (photo.mean(axis=2).astype(np.uint8) for photo in (FIRST, SECOND))
    check_cat(graph.run(image1=first, image2=second), (240, 320))


ODD = {
    "dots": (flat(0, (1, 1)), flat(255, (1, 1))),
    "dot and photo": (flat(9, (1, 1)), FIRST),
    "photo and blank": (FIRST, flat(255, (50, 70))),
    "crossed strips": (resample(FIRST, (2, 900)), resample(SECOND, (700, 1))),
}


@pytest.mark.parametrize("name", ODD)
def test_blank_and_tiny_photos_fail_nothing(graph, name):
    check_outputs(graph.run(SMALL, image1=ODD[name][0], image2=ODD[name][1]), *ODD[name])


SAME = {"photo": FIRST, "symmetric": np.hstack([FIRST[:, :150], FIRST[:, 149::-1]]), "blank": flat(128, (90, 120))}


@pytest.mark.parametrize("name", SAME)
def test_identical_photos_give_zero_flow(graph, name):
    found = graph.run(SMALL, image1=SAME[name], image2=SAME[name].copy())
    assert max(np.abs(found["flow1"]).max(), np.abs(found["flow2"]).max()) < 0.01
    assert np.array_equal(found["warp1"], SAME[name])


def test_unrelated_photos_give_low_confidence(graph):
    def confidence(other):
        return graph.run(image1=FIRST, image2=other, only="confidence1")["confidence1"][FIRST_MASK].mean()

    assert confidence(SECOND) > 0.8
    assert max(confidence(other) for other in (data.astronaut(), data.camera(), data.coins())) < 0.15
    assert confidence(data.coffee()) < 0.4  # The saucer is an oval too, and outlines count for something.


@pytest.fixture
def folder(tmp_path):
    for name, photo in {"a": FIRST, "chat gris, é": SECOND}.items():
        PIL.Image.fromarray(photo[::2, ::2]).save(tmp_path / f"{name}.png")
    return tmp_path


def test_a_spreadsheets_table_gives_the_same_files_on_any_number_of_cores(graph, folder):
    (folder / "plain.csv").write_text('name,image1,image2\n007,a.png,"chat gris, é.png"\n', "utf-8")
    saved = "\ufeffMy pairs;;\r\n;;\r\nName;Image1;Image2;\r\n007; a.png ;chat gris, é.png;\r\n;;\r\n"
    (folder / "saved.csv").write_bytes(saved.encode())
    graph.run(SMALL, table=folder / "plain.csv", output=folder / "plain")
    with sightgraph.Engine(workers=1) as alone:
        alone.load("cosegment").run(SMALL, table=folder / "saved.csv", output=folder / "saved")
    assert {"flow1/007.flo", "mask2/007.png", "warp1/007.png"} <= results(folder / "plain").keys()
    assert results(folder / "saved") == results(folder / "plain")


def test_a_missing_file_is_named_with_its_row(folder):
    (folder / "pairs.csv").write_text("name,image1,image2\none,a.png,a.png\ntwo,a.png,gone.png\n")
    done = python(folder, "-m", "sightgraph", "run", "cosegment", "--table", "pairs.csv")
    assert done.returncode == 2
    assert "pairs.csv:3" in done.stderr
    assert "gone.png" in done.stderr
