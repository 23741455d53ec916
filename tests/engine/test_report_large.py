"""Long tables, large photos, and more items than the report draws."""

import re

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

import sightgraph
from sightgraph import Boxes, Image, Labels, Map, Mask, Table
from sightgraph._report import budget, gallery, keeper
from support.browser import visiting
from support.files import flat
from support.reports import filled, gallery_of, near, pictures

RED, BLUE = (200, 0, 0), (0, 0, 200)


def measured(rows):
    order = np.random.default_rng(0).permutation(rows)
    return {
        "area": order,
        "score": np.where(order % 7 == 0, np.nan, order * -0.5),
        "name": np.where(order % 5 == 0, "", [f"{'cC'[n % 2]}ell {n}" for n in order]),
    }


@pytest.mark.usefixtures("ample_time")
@pytest.mark.parametrize("rows", [100, 20_002])
def test_a_heading_gives_the_ends_of_the_whole_table(browser, graph_of, tmp_path, rows):
    def cells(image: Image) -> Table:
        return Table(measured(rows))

    graph_of(cells, image="Image").run(image=[flat(1)] * 3, output=tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 200_000
    ends = {"area": (0, rows - 1), "score": (rows - 1, 1), "name": (1, rows - 1)}
    with visiting(browser, tmp_path / "report.html") as page:
        page.click('[data-node="made"]')
        for figure in page.locator(".panel:visible figure"), page.locator("article .result figure").first:
            for column, areas in ends.items():
                for area in areas:
                    figure.locator(f"th:text-is('{column}')").click()
                    shown = figure.locator("tr:visible td:first-child").all_inner_texts()
                    assert shown[0] == str(area)
                    assert sorted(shown, key=int, reverse=area > 1) == shown
                    expect(figure).to_contain_text(f"first {len(shown)} of {rows:,} rows")
            page.keyboard.press("Escape")


def test_a_part_of_a_table_never_sorts(graph_of, tmp_path, monkeypatch, ample_time):
    def cells() -> Table:
        return Table(measured(600))

    monkeypatch.setattr(keeper, "_LARGE_TABLE", np.inf)
    monkeypatch.setattr(gallery, "_WHOLE_TABLE_SLOWER", 10**9)
    graph_of(cells).run(output=tmp_path)
    assert "first 500 of 600 rows, too long to sort here" in gallery_of(tmp_path)
    assert "sortable" not in gallery_of(tmp_path)


def corner(image: Image) -> Boxes:
    return Boxes([[0, 0, image.shape[1] / 2, image.shape[0] / 2]])


def red(image: Image) -> Mask:
    return image[..., 0] > 100


def save_turned(path, shape):
    """Red in the top left quarter, once it is upright."""
    upright = filled(BLUE, shape)
    upright[: shape[0] // 2, : shape[1] // 2] = RED
    exif = PIL.Image.Exif()
    exif[274] = 6
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(np.rot90(upright)).save(path, exif=exif)


def test_large_photos_and_masks_are_never_decoded_for_the_report(tmp_path, monkeypatch, ample_time):
    for name in "a.jpg", "b.tiff", "c.jpg":
        save_turned(tmp_path / "in" / name, (1500, 1000))
    monkeypatch.delattr(keeper, "read_photo")
    monkeypatch.delattr(gallery, "reader_for")
    nodes = {name: {"use": f"host.{name}", "image": "$image"} for name in ("corner", "red")}
    with sightgraph.Engine(cache=tmp_path / "cache") as engine:
        engine.register(corner)
        engine.register(red)
        graph = engine.load({"inputs": {"image": "Image"}, "nodes": nodes, "outputs": {"b": "$corner", "m": "$red"}})
        for _ in "cold", "cached":
            graph.run(image=tmp_path / "in", output=tmp_path / "out")
            drawn = pictures(gallery_of(tmp_path / "out"))
            assert len(drawn) == 9
            assert all(near(p[50, 50], color) for p, color in zip(drawn, [RED, RED, (223, 82, 0)] * 3, strict=True))


@pytest.mark.usefixtures("ample_time")
def test_pictures_shrink_so_that_the_first_items_fit(graph_of, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "_BYTES_FOR_DRAWING", 2_500_000)
    noise = np.random.default_rng(0).integers(256, size=(380, 380, 3), dtype=np.uint8)
    graph_of(corner, image="Image").run(image=[noise] * 24, output=tmp_path)
    assert len(pictures(gallery_of(tmp_path))) == 48


def test_items_that_are_not_drawn_have_their_photos(browser, graph_of, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "_MOST", 0)
    monkeypatch.setattr(keeper, "MOST_ITEMS", 1)
    for name in "a#.jpg", "b.tiff":
        save_turned(tmp_path / "in" / name, (90, 60))
    graph = graph_of(corner, image="Image")
    graph.run(image=tmp_path / "in", output=tmp_path / "out")
    (tmp_path / "deep").mkdir()
    with visiting(browser, (tmp_path / "out").rename(tmp_path / "deep/moved") / "report.html") as page:
        for article in page.locator("article").nth(0), page.locator("article").nth(1):
            expect(article.locator("img")).to_have_js_property("naturalHeight", 90)
            expect(article).to_contain_text("not drawn, since the report ran out of time")
    monkeypatch.setattr(keeper, "_ROOM_OF_TILES", 0)
    graph.run(image=tmp_path / "in", output=tmp_path / "out")
    with visiting(browser, tmp_path / "out/report.html") as page:
        expect(page.locator("article").nth(1)).to_contain_text("browsers cannot read its format")


def wide(image: Image) -> Map:
    return np.float32(image[..., 0] * 10.0)


def negative(image: Image) -> Labels:
    return -image[..., 0].astype(np.int32)


def lossy(image: Image) -> Table:
    return Table({"digits": ["1", "2"]})


@pytest.mark.usefixtures("ample_time")
@pytest.mark.parametrize(("function", "note"), [(wide, "70 .dark"), (negative, "labels -7"), (lossy, "2 rows")])
def test_a_result_in_a_fallback_format_is_shown(engine, load, tmp_path, function, note):
    engine.register(function, "host.made")
    graph = load("inputs: {image: Image}\nnodes: {n: {use: host.made, image: $image}}\noutputs: {image: $image}")
    path = graph.run(image=flat(7), only="n", output=tmp_path)["n"]
    assert path.suffix in (".tiff", ".npz")
    assert re.search(note, gallery_of(tmp_path))
