"""Each type's files: what is written reads back, and files as people save them read alike."""

import csv
import io
import json
from dataclasses import astuple

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO

import sightgraph
from sightgraph import Boxes, FormatError, InputError, Location, RunError, Segments, Table, read_file
from sightgraph._formats import sheets
from support.files import write

RANDOM = np.random.default_rng(0)
BOXES = Boxes([[1, 2, 30.5, 40], [0, 0, 5, 6]], [0.75, 0.1], ["cat", "=big, dog"], [False, True])
VOC = """<annotation><object><name>cat</name><difficult>1</difficult>
<part><name>head</name><bndbox><xmin>3</xmin><ymin>3</ymin><xmax>4</xmax><ymax>4</ymax></bndbox></part>
<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>10</xmax><ymax>20</ymax></bndbox></object></annotation>"""


@pytest.fixture
def save(engine, tmp_path):
    def save(value, type, **options):
        graph = engine.load({"inputs": {"x": type}, "outputs": {"x": {"from": "$x", **options}}})
        return graph.run(x=value, output=tmp_path / "out")["x"]

    return save


def read_text(tmp_path, name, text, type):
    (tmp_path / name).write_bytes(text.encode())
    return read_file(tmp_path / name, type)


@pytest.mark.parametrize(
    ("type", "value", "format", "suffix"),
    [
        ("Image", RANDOM.integers(0, 256, (3, 4, 3), np.uint8), None, ".png"),
        ("Map", RANDOM.integers(0, 65536, (3, 4)).astype(np.float32) / 65535, None, ".png"),
        ("Map", RANDOM.normal(size=(3, 4)).astype(np.float32), "tiff", ".tiff"),
        ("Mask", RANDOM.random((3, 4)) > 0.5, None, ".png"),
        ("Labels", RANDOM.integers(0, 65536, (3, 4), np.int32), None, ".png"),
        ("Labels", RANDOM.integers(-5, 10**6, (3, 4), np.int32), "tif", ".tiff"),
        ("Flow", RANDOM.normal(size=(3, 4, 2)).astype(np.float32), None, ".flo"),
        ("Homography", RANDOM.normal(size=(3, 3)), None, ".json"),
        ("Boxes", BOXES, None, ".csv"),
        ("Boxes", Boxes(), None, ".csv"),
        ("Boxes", BOXES, "npz", ".npz"),
        ("Location", Location(-33.5, 151.25), None, ".geojson"),
        ("Table", Table({"key": ["007", "12"], "n": [1, -2], "x": [0.1, 1e-9], "ok": [True, False]}), None, ".csv"),
    ],
)
def test_what_is_written_reads_back(save, type, value, format, suffix):
    path = save(value, type, **({"format": format} if format else {}))
    back = read_file(path, getattr(sightgraph, type))
    assert path.suffix == suffix
    np.testing.assert_equal(*(v if isinstance(v, np.ndarray) else astuple(v) for v in (back, value)))


def test_boxes_are_written_best_first(save):
    path = save(Boxes([[0, 0, 1, 1], [2, 3, 4, 5]], [0.1, 0.5]), "Boxes")
    assert path.read_text() == "x0,y0,x1,y1,score\n2,3,4,5,0.5\n0,0,1,1,0.1\n"


@pytest.mark.parametrize(
    ("type", "value", "cause"),
    [
        ("Map", np.full((2, 2), 1.5), "format: tiff"),
        ("Map", np.full((2, 2), np.nan), "must lie in 0..1"),
        ("Labels", np.full((2, 2), 70_000), "0..65535"),
        ("Labels", np.full((2, 2), -1), "0..65535"),
        ("Boxes", Boxes([[0, 0, np.inf, 1]]), "must be finite"),
        ("Homography", np.full((3, 3), np.nan), "JSON cannot hold"),
    ],
)
def test_a_value_that_does_not_fit_is_never_clipped(save, tmp_path, type, value, cause):
    with pytest.raises(RunError, match=cause):
        save(value, type)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"report.html", "run.json"}


@pytest.mark.parametrize(
    "text",
    [
        "x0,y0,x1,y1,score\n1,2,3.5,4,0.5\n",
        "\ufeffX0, Y0, X1, Y1, Score\r\n1, 2, 3.5, 4, 0.5\r\n\r\n",
        "x0;y0;x1;y1;score\r1;2;3,5;4;0,5\r;;;;",
        "sep=;\nMy boxes, from May\n\nscore;x0;y0;x1;y1;note;\n5E-1;1;2;3.5;4;a, b;\n",
        "x0,y0,x1,y1,Confidence,ignore\n1.0,2.0,3.5,4.0,0.5,0.0",
        'x0\ty0\tx1\ty1\tscore\n"1"\t"2"\t"3.5"\t"4"\t"0.5"',
    ],
)
def test_boxes_read_alike_however_the_csv_was_saved(tmp_path, text):
    boxes = read_text(tmp_path, "a.CSV", text, Boxes)
    assert (boxes.corners.tolist(), boxes.scores.tolist()) == ([[1, 2, 3.5, 4]], [0.5])


def test_a_table_finds_its_header_and_its_types(tmp_path):
    table = read_text(tmp_path, "a.csv", "Results\n\nid;size;name\n007;1,5;a\n012;;b\n", Table)
    np.testing.assert_equal(table.columns, {"id": ["007", "012"], "size": [1.5, np.nan], "name": ["a", "b"]})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "no header"),
        ("a.csv", "x,y,w,h\n1,2,3,4", "no `x0`"),
        ("a.csv", "x0,y0,x1,y1\n1,2,3,four", "line 2: `y1` must be a plain number"),
        ("a.csv", 'x0,y0,x1,y1\n1,2,3,"1,234"', "is `1,234`"),
        ("a.csv", "x0,y0,x1,y1\n1,2,3,4,5", "line 2 has 5 cells"),
        ("a.csv", "x0,y0,x1,y1,X0\n1,2,3,4,5", "twice"),
        ("a.csv", "x0,y0,x1,y1\n5,5,1,1", "x0 ≤ x1"),
        ("a.csv", 'x0,y0,x1,y1,label\n1,2,3,4,"car\n1,2,3,4,bus\n', "line 2 opens a quote"),
        ("a.csv", "x0;y0;x1;y1\n0;0;1.200;4\n0;0;3,5;4", "line 2: `x1` must be a plain number"),
        ("a.xml", "<annotation>", "not well-formed"),
        ("a.xml", "<html/>", "starts with <html>"),
        ("a.xml", VOC.replace("<xmax>10</xmax>", ""), "object 1 needs a number in <bndbox><xmax>"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"annotations": []}', "'images' is missing"),
        ("a.npz", "not a zip", "damaged"),
        ("a.doc", "", "suffix"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_its_cause(tmp_path, name, text, cause):
    with pytest.raises(FormatError, match=cause):
        read_text(tmp_path, name, text, Boxes)


@pytest.mark.parametrize("text", [VOC, "\n<?xml version='1.0'?>" + VOC.upper().replace("CAT", " cat ")])
def test_voc_counts_from_one_and_parts_are_not_objects(tmp_path, text):
    boxes = read_text(tmp_path, "a.xml", text, Boxes)
    assert (boxes.corners.tolist(), boxes.labels.tolist(), boxes.ignore.tolist()) == ([[0, 1, 10, 20]], ["cat"], [True])


def test_one_coco_file_holds_a_collection(save, load, tmp_path):
    path = save({"a.b": BOXES, "empty": Boxes()}, "Many[Boxes]", format="coco")
    assert path == tmp_path / "out/x.json"
    assert COCO(path).loadAnns(1)[0]["bbox"] == [1, 2, 29.5, 38]
    graph = load("inputs: {x: Boxes}\noutputs: {x: $x}")
    back = graph.run(x=path)["x"]
    assert {key: len(boxes) for key, boxes in back.items()} == {"a.b": 2, "empty": 0}
    np.testing.assert_equal(astuple(back["a.b"]), astuple(BOXES))
    foreign = {"images": [{"id": 9, "file_name": "dir/7.JPG"}], "annotations": [{"image_id": 8}]}
    with pytest.raises(InputError, match="which no image has"):
        graph.run(x=write(tmp_path / "c.json", json.dumps(foreign)))
    assert list(graph.run(x=write(tmp_path / "c.json", json.dumps(foreign | {"annotations": []})))["x"]) == ["dir/7"]


def test_segments_are_coded_as_pycocotools_codes_them(save):
    masks = [RANDOM.random((90, 70)) < share for share in (0, 0.001, 0.5, 0.999, 1)] + [np.eye(1200, dtype=bool)]
    path = save({"photo": Segments.from_masks(masks, scores=0.5, categories=3)}, "Segments")["photo"]
    entries = json.loads(path.read_text())
    assert {(e["image_id"], e["category_id"], e["score"]) for e in entries} == {("photo", 3, 0.5)}
    back = read_file(path, Segments)
    for index, mask in enumerate(masks):
        assert entries[index]["segmentation"]["counts"] == rle.encode(np.asfortranarray(mask))["counts"].decode()
        assert np.array_equal(back.mask(index), mask)
    assert np.array_equal(back[-1].mask(0), masks[-1])


def test_locations_come_from_exif_and_csv(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x8825] = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 15.0, 36.0)}
    PIL.Image.new("RGB", (2, 2)).save(tmp_path / "a.jpg", exif=exif)
    PIL.Image.new("RGB", (2, 2)).save(tmp_path / "b.jpg")
    assert astuple(read_file(tmp_path / "a.jpg", Location)) == pytest.approx((-33.5, -70.26))
    assert read_file(tmp_path / "b.jpg", Location) is None
    assert read_text(tmp_path, "a.csv", "Key;Latitude;Longitude\n01;55,7;13,2", Location) == {
        "01": Location(55.7, 13.2)
    }
    with pytest.raises(FormatError, match=r"line 2.*not on the Earth"):
        read_text(tmp_path, "a.csv", "key,latitude,longitude\na,95,0", Location)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("=+-@'\",;\t|a1 \n", min_size=1).map(str.strip).filter(bool))
def test_text_stays_text_in_a_spreadsheet_and_reads_back(text):
    data = sheets.write_table(Table({"n": [1], "key": [text]}))
    assert data.split(b"\n1,", 1)[1].removeprefix(b'"')[:1] not in b"=+-@"
    assert sheets.read_table(data)["key"].tolist() == [text]


def test_every_float32_reads_back_exactly():
    values = RANDOM.integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    for column in (values[np.isfinite(values)], np.float32([0, np.inf, np.nan, 1e-45, 0.1])):
        back = sheets.read_table(sheets.write_table(Table({"x": column})))["x"]
        np.testing.assert_array_equal(back.astype(np.float32), column)


@pytest.mark.parametrize("text", ["score\n1,5\n2,5\n3,5", "a,b\n1,2,3\n4,5,6\n7,8,9"])
def test_a_row_of_numbers_is_never_taken_for_the_header(tmp_path, text):
    with pytest.raises(FormatError, match="holds only numbers"):
        read_text(tmp_path, "a.csv", text, Table)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", " =1+1", "a,=1+1", "a;=1+1", "a\n=1+1"])
def test_no_label_key_or_column_name_is_a_formula(save, text):
    table = Table({"key": [text], text: [1.5]})
    for value, type in [(Boxes([[0, 0, 1, 1]], labels=text), "Boxes"), (table, "Table")]:
        path = save(value, type)
        cells = [cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row]
        assert not [cell for cell in cells if cell.lstrip()[0] in "=+-@"]
    assert list(read_file(path, Table).columns) == ["key", text]


@pytest.mark.parametrize("written", [7, 7.0, "7"])
def test_a_coco_id_may_be_a_number_or_text(tmp_path, written):
    document = {
        "images": [{"id": 7, "file_name": "a.jpg"}],
        "categories": [{"id": 7, "name": "cat "}],
        "annotations": [{"image_id": written, "category_id": written, "bbox": [0, 0, 1, 1]}],
    }
    assert read_text(tmp_path, "a.json", json.dumps(document), Boxes)["a"].labels.tolist() == ["cat"]


def test_what_a_coco_file_adds_changes_neither_a_seed_nor_whether_it_is_read(engine, load, tmp_path):
    def draw(boxes: Boxes, random: np.random.Generator) -> float:
        return random.random()

    def drawn(image, **more):
        annotation = {"image_id": image, "category_id": 1, "bbox": [0, 0, 1, 1], **more}
        document = {"images": [{"id": image, "file_name": "a.jpg"}], "annotations": [annotation]}
        return graph.run(x=write(tmp_path / "a.json", json.dumps(document)))["y"]["a"]

    engine.register(draw)
    graph = load("inputs: {x: Boxes}\nnodes: {y: {use: host.draw, boxes: $x}}\noutputs: {y: $y}")
    assert drawn(1) == drawn(7, difficult="Unspecified") != drawn(1, difficult=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"segmentation": [[0, 0, 2, 0, 2, 2]]}, "polygons"),
        ({"segmentation": {"size": [-2, -3], "counts": [6]}}, "do not add up"),
        ({"score": None}, "`score` of mask 1"),
        ({"category_id": 1.5}, "1.5"),
    ],
)
def test_a_bad_mask_names_its_cause(tmp_path, change, cause):
    entry = {"image_id": 1, "segmentation": {"size": [2, 3], "counts": [1, 5]}}
    with pytest.raises(FormatError, match=cause):
        read_text(tmp_path, "a.json", json.dumps([entry | change]), Segments)
