"""The files that labelImg, CVAT and Roboflow write, as files and as whole export folders."""

import json

import pytest

from sightgraph import Boxes, InputError, Table, read_file
from support.files import photos, write

LABELIMG_VOC = """<annotation verified="yes"><folder>x</folder><filename>a.jpg</filename><path>C:\\x\\a.jpg</path>
<size><width>60</width><height>50</height><depth>3</depth></size><segmented>0</segmented>
<object><name>big cat</name><pose>Left</pose><truncated>0</truncated><difficult>0</difficult>
<bndbox><xmin>11</xmin><ymin>21</ymin><xmax>30</xmax><ymax>40</ymax></bndbox></object></annotation>"""
CVAT_VOC = """<annotation><object><name>big cat</name><occluded>0</occluded>
<bndbox><xmin>11.0</xmin><xmax>30.00</xmax><ymin>21.0</ymin><ymax>40.0</ymax></bndbox>
<attributes><attribute><name>rotation</name><value>0.0</value></attribute></attributes></object></annotation>"""
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version><meta><job><labels><label><name>dog</name></label></labels></job></meta>
<image id="0" name="a.jpg" width="60" height="50">
<box label="big cat" occluded="0" xtl="10.00" ytl="20.00" xbr="30.00" ybr="40.00" z_order="0"></box>
<points label="dog" points="1,2"/></image></annotations>"""
BOX = {"label": "big cat", "coordinates": {"x": 20, "y": 30, "width": 20, "height": 20}}
CREATE_ML = json.dumps([{"image": "a.jpg", "verified": False, "annotations": [BOX]}])
COCO = json.dumps(
    {
        "categories": [{"id": 0, "name": "animals", "supercategory": "none"}, {"id": 1, "name": "big cat"}],
        "images": [{"id": 0, "file_name": "a.jpg", "extra": {"name": "IMG.jpg"}}],
        "annotations": [{"id": 0, "image_id": 0, "category_id": 1, "bbox": ["10", 20, 20.0, 20], "segmentation": []}],
    }
)
GRAPH = "inputs: {x: 'Many[Boxes]'}\noutputs: {x: $x}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", LABELIMG_VOC),
        ("a.xml", CVAT_VOC),
        ("annotations.xml", CVAT),
        ("a.json", CREATE_ML),
        ("_annotations.createml.json", CREATE_ML),
        ("_annotations.coco.json", COCO),
        ("annotations/instances_default.json", COCO),
    ],
    ids=lambda value: value[:30],
)
def test_every_tool_gives_the_same_box(load, tmp_path, name, text):
    folder = photos(tmp_path / "export", a=1)
    for given in (write(folder / name, text), folder):
        found = load(GRAPH).run(x=given)["x"]
        assert {key: (b.corners.tolist(), b.labels.tolist()) for key, b in found.items()} == {
            "a": ([[10, 20, 30, 40]], ["big cat"])
        }


@pytest.mark.parametrize("text", [CREATE_ML, COCO], ids=["create-ml", "coco"])
def test_a_null_class_is_no_class(tmp_path, text):
    found = read_file(write(tmp_path / "a.json", text.replace('"big cat"', "null")), Boxes)
    assert found["a"].labels.tolist() == [""]


def test_several_files_are_joined_unless_they_clash(load, tmp_path):
    for split in ("train", "valid"):
        write(tmp_path / f"export/{split}/_annotations.coco.json", COCO)
    assert list(load(GRAPH).run(x=tmp_path / "export")["x"]) == ["train/a", "valid/a"]
    write(tmp_path / "export/train/other.json", CREATE_ML)
    with pytest.raises(InputError, match=r"`train/a` is in .* and in another file"):
        load(GRAPH).run(x=tmp_path / "export")


def test_tracks_are_not_taken_for_an_empty_collection(load, tmp_path):
    with pytest.raises(InputError, match="CVAT for images"):
        load(GRAPH).run(x=write(tmp_path / "a.xml", "<annotations><track/></annotations>"))


def test_a_voc_file_is_also_a_table_of_its_objects(tmp_path):
    table = read_file(write(tmp_path / "a.xml", LABELIMG_VOC), Table)
    row = {name: values.item() for name, values in table.columns.items()}
    assert row == {
        "x0": 10,
        "y0": 20,
        "x1": 30,
        "y1": 40,
        "label": "big cat",
        "pose": "Left",
        "truncated": "0",
        "difficult": "0",
    }
