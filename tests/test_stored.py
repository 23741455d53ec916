"""What people stored with release 0.2.0 still opens and works. `stored/make.py` made the files."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from typer.testing import CliRunner

import sightgraph
from sightgraph._cli.commands import app
from sightgraph_plugins.boxes import iou
from support.files import python, results, write

STORED = Path(__file__).with_name("stored") / "0.2.0"
CALLS = json.loads((STORED / "calls.json").read_text())

# The changelog's upgrade steps for graph files, as a pattern and its replacement.
UPGRADES = {}


def calls(*starts):
    return pytest.mark.parametrize("name", [name for name in CALLS if name.startswith(starts)])


def read(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    return np.array(PIL.Image.open(path)) if path.suffix == ".png" else json.loads(path.read_text())


def box(row):
    return np.array([row[side] for side in ("x0", "y0", "x1", "y1")], float)


@pytest.fixture
def result(name, tmp_path, monkeypatch):
    """Makes the call, and gives a function from a result file's path to what it holds now and what it held then."""
    monkeypatch.chdir(STORED)
    call = CALLS[name]
    with sightgraph.Engine() as engine:
        engine.load(call["graph"]).run(call["arguments"], only=call["only"], output=tmp_path, report=False)
    return lambda path: (read(tmp_path / path), read(STORED / "gave" / name / path))


def test_every_saved_file_is_used():
    used = {value for call in CALLS.values() for value in call["arguments"].values() if value.endswith(".npz")}
    assert used == {path.relative_to(STORED).as_posix() for path in STORED.rglob("*.npz")}


@calls("exemplar-search", "sketch-search", "tiny-image", "color-histogram", "gist", "bag-of-words")
def test_an_index_finds_the_street(name, result):
    now, then = result("matches/sketch.csv" if name.startswith("sketch") else "matches/street.csv")
    if name != "sketch-search-deep":  # The tiny network is untrained, so a drawing tells it nothing.
        assert now[0]["key"] == "street3"
    now, then = ({row["key"]: float(row["score"]) for row in rows} for rows in (now, then))
    assert now == pytest.approx(then, abs=0.04)


@calls("rephotograph")
def test_an_index_aligns_the_crop(name, result):
    best = result("matches/street.csv")[0][0]
    assert (best["key"], best["trusted"]) == ("street3", "true")
    corners = np.array([[0, 0, 1], [160, 120, 1]]) @ np.transpose(result("homography/street.json")[0])
    np.testing.assert_allclose(corners[:, :2] / corners[:, 2:], [[16, 12], [176, 132]], atol=3)


@calls("geolocate")
def test_an_index_keeps_its_places(name, result):
    assert result("location/street.geojson")[0]["geometry"]["coordinates"] == pytest.approx([2.03, 48.03], abs=0.003)


@calls("explore")
def test_an_index_can_be_toured(name, result):
    now, then = ([row["key"] for row in rows] for rows in result("tour.csv"))
    assert now == then


@calls("scene-segment")
def test_an_index_rebuilds_a_scene_from_its_own_photo(name, result):
    segments = result("segments/dusk.png")[0]
    best = {int(row["segment"]): row["key"] for row in reversed(result("sources/dusk.csv")[0])}
    ground = segments[60:]  # Every street has the same sky.
    assert np.isin(ground, [segment for segment, key in best.items() if key == "street3"]).mean() > 0.8


@calls("exemplar-detect", "recognize")
def test_a_model_detects_both_shapes(name, result):
    now, then = (sorted(rows[:2], key=lambda row: row["label"]) for rows in result("detections/shapes.csv"))
    for found, earlier, (label, truth) in zip(now, then, read(STORED / "photos/shapes.json").items(), strict=True):
        assert found["label"] == label
        assert iou(box(found), np.array(truth)) > 0.6
        assert float(found["score"]) == pytest.approx(float(earlier["score"]), abs=0.25)


@calls("discover")
def test_saved_topics_tell_the_shapes_apart(name, result):
    now, then = result("topic_map/shapes.png")
    places = [55, 39, 5], [32, 110, 70]  # In the tile, the disc and the background.
    assert len(set(now[places])) == 3
    assert now[places].tolist() == then[places].tolist()


@calls("cosegment")
def test_fitted_judges_find_the_ball(name, result):
    truth = read(STORED / "photos/ball1-mask.png")
    for mask in result("mask1/ball1.png"):
        assert (truth & (mask > 0)).sum() / (truth | (mask > 0)).sum() > 0.9


def test_a_run_into_an_old_output_folder_replaces_its_own_files_and_keeps_an_edited_one(tmp_path):
    out = shutil.copytree(STORED / "output", tmp_path / "out")
    edited = write(out / "proposals/ball2.csv", "x0,y0,x1,y1\n1,2,3,4\n").read_bytes()
    before, report = results(out), (out / "report.html").read_bytes()
    photo = f"image={STORED / 'photos/ball1.png'}"
    done = python(tmp_path, "-m", "sightgraph", "run", "selective-search-single", photo, "ranked.limit=3", "-o", "out")
    assert done.returncode == 0, done.stderr
    assert (len(read(STORED / "output/proposals/ball1.csv")), len(read(out / "proposals/ball1.csv"))) == (5, 3)
    assert results(out)["picture/ball1.jpg"] != before["picture/ball1.jpg"]
    assert (out / "report.html").read_bytes() != report
    assert results(out)["proposals/ball2.csv"] == edited


@pytest.mark.parametrize("path", sorted(STORED.glob("graphs/*.yaml")), ids=lambda path: path.stem)
def test_a_graph_from_the_old_docs_passes_check(path, tmp_path):
    text = path.read_text("utf-8")
    for pattern, replacement in UPGRADES.items():
        text = re.sub(pattern, replacement, text)
    done = CliRunner().invoke(app, ["check", str(write(tmp_path / path.name, text))])
    assert done.exit_code == 0, done.output
