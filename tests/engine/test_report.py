import json
import pickle
import re
import shutil
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

import sightgraph
from sightgraph import Boxes, Flow, Image, Many, Mask, Preview, Segments, Table
from sightgraph._report import budget, gallery
from support import toy
from support.browser import visiting
from support.files import flat, photos, python, write
from support.reports import filled, gallery_of, near, pictures

MARKUP = "<img src=x onerror=alert(1)>\"'&<!--<script>"
RED, BLUE = (200, 0, 0), (0, 0, 200)
INVERT = "inputs: {image: Image}\nnodes: {n: {use: toy.invert, image: $image}}\noutputs: {n: $n}"
CHAIN = """
    inputs: {image: Image}
    nodes:
      grey: {use: toy.grey, image: $image, gain: 0.75}
      bands: {use: toy.bands, values: $grey}
    outputs: {bands: $bands}
"""

pytestmark = pytest.mark.usefixtures("ample_time")


def corner_box(image: Image) -> Boxes:
    return Boxes([[0, 0, image.shape[1] / 2, image.shape[0] / 2]], labels=MARKUP)


@pytest.mark.parametrize("name", ["turned.jpg", "turned.tiff"])
def test_boxes_lie_on_the_upright_photo(graph_of, tmp_path, name):
    upright = filled(BLUE, (2400, 1200))
    upright[:1200, :600] = RED
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(np.rot90(upright)).save(tmp_path / name, exif=exif)
    graph_of(corner_box, image="Image").run(image=tmp_path / name, output=tmp_path / "out")
    _, drawn = pictures(gallery_of(tmp_path / "out"))
    height, width, _ = drawn.shape
    assert height / width == pytest.approx(2, abs=0.01)
    assert near(drawn[height // 4, width // 4], RED)
    assert near(drawn[height // 2 - 2, width // 4], (255, 196, 0))
    assert near(drawn[height // 2 + 12, width // 4], BLUE)


def test_a_dim_sixteen_bit_input_is_stretched(load, tmp_path):
    PIL.Image.fromarray(np.tile(np.arange(200, dtype=np.uint16), (100, 1))).save(tmp_path / "dim.tiff")
    graph = load("inputs: {values: Map}\nnodes: {n: {use: toy.bands, values: $values}}\noutputs: {n: $n}")
    graph.run(values=tmp_path / "dim.tiff", output=tmp_path / "out")
    photo, _ = pictures(gallery_of(tmp_path / "out"))
    assert (photo[50, 0, 0], photo[50, -1, 0]) == pytest.approx((0, 255), abs=4)


def test_a_mask_lies_on_the_photo_that_it_came_from(engine, tmp_path):
    @engine.register
    def nothing(image: Image, other: Image) -> Mask:
        return np.zeros(image.shape[:2], bool)

    nodes = {
        "far": {"use": "toy.invert", "image": "$first"},
        "mask": {"use": "host.nothing", "image": "$second", "other": "$far"},
    }
    graph = engine.load({"inputs": {"first": "Image", "second": "Image"}, "nodes": nodes, "outputs": {"m": "$mask"}})
    graph.run(first=filled(RED), second=filled(BLUE), output=tmp_path)
    assert near(pictures(gallery_of(tmp_path))[-1][60, 60], (0, 0, 116))


def test_flow_has_a_hue_for_each_direction(graph_of, tmp_path):
    def flow() -> Flow:
        return np.float32([[(5, 0), (-5, 0), (0, 0), (1e10, 0)]]).repeat(40, 0).repeat(40, 1)

    graph_of(flow).run(output=tmp_path)
    (colors,) = pictures(gallery_of(tmp_path))
    assert all(map(near, colors[20, 20::40], [(255, 0, 0), (0, 255, 255), (255, 255, 255), (0, 0, 0)]))


def ranked(collection: Many[Image]) -> Table:
    return Table({"key": ["blue", "absent", "red"]})


def topics(collection: Many[Image]) -> Segments:
    return Segments.from_masks([np.ones((120, 120), bool)] * 2, keys=["red", "blue"], categories=[2, 1])


@pytest.mark.parametrize("function", [ranked, topics])
def test_keys_of_a_collection_show_as_its_photos(graph_of, tmp_path, function):
    collection = {"red": filled(RED), "blue": filled(BLUE)}
    graph_of(function, collection="Many[Image]").run(collection=collection, output=tmp_path)
    first, second = pictures(gallery_of(tmp_path))
    assert near(first[60, 60], BLUE)
    assert near(second[60, 60], RED)


def test_a_long_table_is_cut_between_rows(graph_of, tmp_path):
    def lines() -> Table:
        return Table({"text": ["one\ntwo\nthree"] * 900})

    graph_of(lines).run(output=tmp_path)
    assert re.search(r"first \d+ of 900 rows", gallery_of(tmp_path))


def test_a_plugin_shows_its_own_type_and_a_faulty_preview_harms_nothing(engine, load, tmp_path):
    def offer(show):
        hook = sightgraph.hookimpl(lambda: [Preview(toy.Model, show)])
        engine.register_plugin(SimpleNamespace(sightgraph_previews=hook), "views")

    graph = load("inputs: {all: 'Many[Image]'}\nnodes: {m: {use: toy.train, examples: $all}}\noutputs: {m: $m}")
    offer(lambda model: filled(model.weights))
    graph.run(all=[filled(RED)], output=tmp_path)
    for html in gallery_of(tmp_path), graph.run(all=[filled(RED)])._repr_html_():
        assert near(pictures(html)[0][5, 5], RED)
    offer(lambda model: 1 / 0)
    graph.run(all=[filled(RED)], output=tmp_path)
    assert "ZeroDivisionError" in gallery_of(tmp_path)


@pytest.mark.parametrize("edited", [False, True])
def test_a_report_that_no_run_wrote_is_left_alone(load, tmp_path, edited):
    graph, out = load(INVERT), tmp_path / "out"
    if edited:
        graph.run(image=flat(1), output=out)
    write(out / "report.html", "mine\n")
    graph.run(image=flat(2), output=out)
    assert (out / "report.html").read_text() == "mine\n"
    assert "there is no report" in json.loads((out / "run.json").read_text())["notes"][0]


def test_a_run_replaces_its_report_unless_it_is_told_to_write_none(load, tmp_path):
    graph = load(INVERT)
    graph.run(image={"one": flat(1)}, output=tmp_path, report=False)
    assert not (tmp_path / "report.html").exists()
    for key in "two", "three":
        graph.run(image={key: flat(1)}, output=tmp_path)
        assert f"<h3>{key}</h3>" in gallery_of(tmp_path)


def test_a_stopped_run_shows_what_it_finished(load, tmp_path):
    with load(INVERT).stream(image=[flat(level) for level in range(99)], output=tmp_path) as run:
        next(iter(run))
    assert ">Stopped<" in run.summary.report.read_text("utf-8")
    assert gallery_of(tmp_path).count("<article") == 1


def test_without_time_results_are_linked(load, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "_MOST", 0)
    load(CHAIN).run(image=photos(tmp_path / "in", a=1, b=2), output=tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert (pictures(html), "bands/a.png" in html, "bands/b.png" in html) == ([], True, True)


@pytest.mark.parametrize("warm", [False, True])
def test_a_click_on_a_node_shows_its_parameters_and_a_sample(browser, tmp_path, warm):
    with sightgraph.Engine(cache=tmp_path / "cache") as engine:
        engine.register_plugin(toy, "toy")
        graph = engine.load(write(tmp_path / "g.yaml", CHAIN))
        for _ in range(1 + warm):
            graph.run(image=photos(tmp_path / "in", a=10, b=200), output=tmp_path / "out")
    with visiting(browser, tmp_path / "out/report.html") as page:
        expect(page.locator(".drawing")).to_contain_text("2 cached" if warm else " ms")
        page.click('[data-node="grey"]')
        expect(page.locator(".panel:visible")).to_contain_text("0.75")
        expect(page.locator(".panel:visible img")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(page.locator("#details")).to_be_hidden()


def test_a_cluster_sends_back_a_sample_of_each_node(tmp_path):
    photos(tmp_path / "in", a=10)
    write(tmp_path / "g.yaml", CHAIN)
    done = python(tmp_path, "-m", "sightgraph", "run", "g.yaml", "image=in", "--scheduler", "local", "-j", "1")
    assert done.returncode == 0, done.stderr
    panel = (tmp_path / "out/report.html").read_text("utf-8").split('data-panel="grey"')[1].split("data-panel")[0]
    assert len(pictures(panel)) == 1


def test_names_labels_and_causes_stay_text(browser, graph_of, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_ITEMS", 2)
    folder = photos(tmp_path / "in", **{f"{number}{MARKUP}": 9 for number in (1, 2)})
    write(folder / f"0{MARKUP}.png", "no picture")
    list(graph_of(corner_box, image="Image").stream(image=folder, output=tmp_path / "out"))
    with visiting(browser, tmp_path / "out/report.html") as page:
        assert page.locator("article h3").all_inner_texts() == [f"{number}{MARKUP}" for number in range(3)]
        assert page.locator("article .label").inner_text() == MARKUP
        expect(page.locator("#failures .cause")).to_contain_text(MARKUP)
        expect(page.locator('[data-input="image"]')).to_have_class("input failed")
        assert page.locator("[onerror]").count() == 0


def test_tables_sort_by_number_in_light_and_dark(browser, graph_of, tmp_path):
    def scores() -> Table:
        return Table({"name": list("abcde"), "score": [10, np.nan, -2, 9.00000002, 9.00000001]})

    graph_of(scores).run(output=tmp_path)
    backgrounds = set()
    for scheme in "light", "dark":
        with visiting(browser, tmp_path / "report.html", color_scheme=scheme) as page:
            for order in "cedab", "adecb":
                page.click("article th:text-is('score')")
                assert "".join(page.locator("article td:first-child").all_inner_texts()) == order
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_sweep_stands_side_by_side(browser, load, tmp_path):
    load(CHAIN, {"grey.gain": {"each": [0.5, 1]}}).run(image=flat(200), output=tmp_path)
    with visiting(browser, tmp_path / "report.html") as page:
        members = page.locator("article .group figure")
        assert members.locator("b").all_inner_texts() == ["grey.gain=0.5", "grey.gain=1"]
        assert len({member.bounding_box()["y"] for member in members.all()}) == 1


def test_many_items_make_a_small_page_that_finds_each_after_a_move(browser, load, tmp_path):
    load(INVERT).run(image={f"#{number}%": flat(7) for number in range(1000)}, output=tmp_path / "out")
    report = shutil.move(tmp_path / "out", tmp_path / "moved") / "report.html"
    assert report.stat().st_size < 500_000
    with visiting(browser, report) as page:
        expect(page.locator("article")).to_have_count(20)
        page.click("text=Next")
        expect(page.locator(".pager")).to_contain_text("21–40 of 1,000")
        page.fill("input", "999")
        page.click("article img")
        expect(page.locator("#zoom img")).to_have_js_property("naturalWidth", 6)


def test_results_show_in_a_notebook_and_stay_plain(graph_of, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace())
    graph = graph_of(corner_box, image="Image")
    results, (item,) = graph.run(image={"a": filled(RED)}), graph.stream(image=filled(RED))
    for shown in results, item:
        assert near(pictures(shown._repr_html_())[0][-9, -9], RED)
        assert MARKUP not in shown._repr_html_()
    assert type(pickle.loads(pickle.dumps(graph.run(image=flat(1))))) is dict
    assert len(pickle.loads(pickle.dumps(item))["made"]) == 1


def test_outside_a_notebook_results_do_not_hold_their_inputs(load, monkeypatch):
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    image = flat(1)
    alive, results = weakref.ref(image), load(INVERT).run(image={"a": image})
    del image
    assert (alive(), type(results["n"]["a"])) == (None, np.ndarray)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Boxes(), "0 boxes"),
        (Boxes([[9, 9, 2, np.inf]]), "1 box"),
        (Segments.from_masks([np.eye(3, dtype=bool)]), "1 segment"),
        (Table({}), "0 rows"),
        (Many({"a": np.full((2, 2), np.nan, np.float32)}), "<img"),
    ],
)
def test_odd_values_show_by_themselves(value, text):
    assert text in value._repr_html_()


def test_every_argument_is_shown_and_an_input_has_its_true_default(browser, command, tmp_path):
    base = """
        inputs: {image: Image, gain: {type: float, default: 0.25}, amount: {type: int, default: 3}}
        nodes:
          grey: {use: toy.grey, image: $image, gain: $gain}
          level: {use: toy.brightness, image: $image}
          sum: {use: toy.add, x: $level, amount: $amount}
        outputs: {grey: $grey, sum: $sum}
    """
    write(tmp_path / "base.yaml", base)
    write(tmp_path / "g.yaml", "extends: ./base.yaml\nset: {gain: 0.5}")
    write(tmp_path / "level.json", "4")
    photos(tmp_path / "in", a=1)
    given = {"image": "in", "gain": "0.75", "amount": "3", "sum.y": "{each: [1, 2]}", "level": "level.json"}
    done = command("run", "g.yaml", *(f"{name}={text}" for name, text in given.items()))
    assert done.returncode == 0, done.stderr
    with visiting(browser, tmp_path / "out/report.html") as page:

        def fields(selector):
            texts = page.locator(selector).locator("dt, dd").all_inner_texts()
            return dict(zip(texts[::2], texts[1::2], strict=True))

        assert fields("#run").items() >= given.items()
        page.click('[data-input="gain"]')
        assert fields(".panel:visible") == {"given": "0.75", "default": "0.5", "type": "float"}


def test_the_arguments_of_a_program_are_recorded_too(load):
    summary = load(CHAIN, {"grey.gain": 0.75}).stream(image=flat(1), only="bands").summary
    assert summary.arguments == {"grey.gain": "0.75", "image": "a value", "--only": "[bands]"}
