"""Each of the five systems, on a folder as people have them: mixed formats, odd names, grey, blank and tiny files."""

import numpy as np
import PIL.Image
import pytest

import sightgraph
from sightgraph import Boxes, Mask, read_file
from support.checked import PHOTOS, TURNED

GREY = "grey, été.v2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my photos")
    for (name, photo), suffix in zip(TURNED.items(), [".JPG", ".png", ".TIFF", ".webp"] * 3, strict=True):
        PIL.Image.fromarray(photo).save(folder / f"{name}{suffix}")
    PIL.Image.fromarray(PHOTOS["coffee"]).convert("L").save(folder / f"{GREY}.JPEG")
    PIL.Image.new("RGBA", (40, 30)).save(folder / "=blank.PNG")
    PIL.Image.new("1", (1, 1)).save(folder / "dot.bmp")
    return folder


@pytest.mark.parametrize(
    ("name", "items", "one", "options"),
    [
        ("selective-search", "image", None, {}),
        ("exemplar-search", "collection", "query", {"size": 96}),
        ("scene-segment", "collection", "query", {"size": 96}),
        ("discover", "collection", None, {"topics": 2, "size": 96}),
        ("cosegment", "image1", "image2", {"longest": 64}),
    ],
)
def test_nothing_fails_and_nothing_is_passed_over(folder, tmp_path, name, items, one, options):
    given = {items: folder / "grey*" if name == "cosegment" else folder}
    if one:
        given[one] = folder / (f"{GREY}.JPEG" if one == "query" else "coffee-0.webp")
    with sightgraph.Engine(workers=2) as engine:
        run = engine.load(name, options).stream(**given, output=tmp_path)
        assert run.results()
    assert (run.summary.failures, run.summary.notes, run.summary.skipped) == ([], [], {})


def test_results_of_a_turned_jpeg_are_in_its_upright_frame(tmp_path):
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(PHOTOS["astronaut"][:20, :60]).save(photo := tmp_path / "turned.jpg", exif=exif)
    with sightgraph.Engine(workers=1) as engine:
        boxes = engine.load("selective-search").run(image=photo, output=tmp_path / "a")["proposals"]
        mask = engine.load("cosegment", {"longest": 64}).run(image1=photo, image2=photo, output=tmp_path / "b")["mask1"]
    assert np.array_equal(read_file(boxes, Boxes).corners.max(axis=0)[2:], [20, 60])
    assert read_file(mask, Mask).shape == (60, 20)
