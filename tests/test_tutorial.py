"""The tutorial, followed from top to bottom."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from skimage.measure import label
from skimage.segmentation import find_boundaries

from sightgraph_plugins.image import contact_sheet, fitted
from sightgraph_plugins.segment import felzenszwalb
from support.files import write

TEXT = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
SCALES = 100, 200, 400, 800


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home, said = tmp_path_factory.mktemp("tutorial"), ""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "SIGHTGRAPH_CACHE": str(home / ".cache")}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TEXT, re.DOTALL):
        if language == "yaml":
            write(home / block.split()[1], block)  # Its first line is a comment with its name.
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", block], cwd=home, env=env, capture_output=True, text=True)
            said = done.stderr
            assert (done.returncode != 0) == ("# fails" in block), said
        elif language == "text":
            assert block in said
    return home


@pytest.fixture(scope="module")
def photos(home):
    photos = {path.stem: pixels(path) for path in (home / "data/photos").iterdir()}
    assert len(photos) > 2
    return photos


def pixels(path):
    return np.array(PIL.Image.open(path))


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def count(labels):
    """Of connected pieces, whatever their numbers."""
    return label(labels, background=-1, connectivity=2).max()


def test_the_files_that_it_names_are_there(home):
    assert [name for name in re.findall(r"`(out/[^`*]+)`", TEXT) if not (home / name).exists()] == []


def test_every_region_has_a_row(home, photos):
    for name, photo in photos.items():
        table = rows(home / f"out/regions/table/{name}.csv")
        assert len(table) == count(pixels(home / f"out/regions/regions/{name}.png"))
        assert sum(int(row["area"]) for row in table) == photo[..., 0].size


def test_the_sweep_counts_every_region(home, photos):
    table = rows(home / "out/sweep/table.csv")
    counted = {(row["image"], float(row["regions.scale"])): int(row["count"]) for row in table}
    assert counted == {(n, s): count(felzenszwalb(photo, scale=s)) for n, photo in photos.items() for s in SCALES}
    for row in table:
        assert int(row["count"]) * float(row["mean_area"]) == pytest.approx(photos[row["image"]][..., 0].size)


def test_the_sweep_has_a_labelled_picture_for_each_scale(home, photos):
    captions = [f"regions.scale={scale}" for scale in SCALES]
    for name, photo in photos.items():
        pictures = [pixels(home / f"out/sweep/pictures/{name}/{caption}.png") for caption in captions]
        tiles = [fitted(picture, 400) for picture in pictures]
        expected = contact_sheet(tiles, len(tiles[0]), 400, 2, captions)
        assert np.array_equal(pixels(home / f"out/sweep/sheet/{name}.png"), expected)
        for scale, picture in zip(SCALES, pictures, strict=True):
            labels = felzenszwalb(photo, scale=scale)
            rim = find_boundaries(labels)
            for region in np.unique(labels):  # Each is outlined in one colour, and shows the photo under a tint of it.
                inside = labels == region
                [color] = np.unique(picture[inside & rim], axis=0)
                np.testing.assert_allclose(picture[inside & ~rim], 0.6 * photo[inside & ~rim] + 0.4 * color, atol=1)
