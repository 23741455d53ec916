"""A damaged file gives a value or an error that says why, and never another exception."""

import io
import json
import random
import re
from contextlib import suppress

import numpy as np
import PIL.Image
import pytest

from sightgraph import Boxes, FormatError, GraphError, Segments, Table
from sightgraph._formats import annotations, boxes, coco, flow, jsons, npz, pictures, places, sheets
from support.files import photos

ROUNDS = 300
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\xff\xe9\"',;:\t\n\r[]{}<>&*$-. "),
    *b'null true NaN 1e999 -1 0 1.5 99999999999999999999999 [] {} "" [[1]] "\\ud800" &#0; <a/> \xc2\xb2'.split(),
]
BOXES = Boxes([[1, 2, 30.5, 40], [0, 0, 5, 6]], [0.75, 0.1], ["cat", "big, dog"], [False, True])
SEGMENTS = Segments.from_masks([np.eye(4, dtype=bool), np.ones((2, 3), bool)])
VOC = b"""<annotation><object><name>cat</name><pose>Left</pose><difficult>1</difficult>
<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>10</xmax><ymax>20</ymax></bndbox></object></annotation>"""
CVAT = b'<annotations><image name="a.jpg"><box label="cat" xtl="1" ytl="2" xbr="3" ybr="4"/></image></annotations>'
CENTRED = {"label": "cat", "coordinates": {"x": 20, "y": 30, "width": 20, "height": 20}}
GRAPH = b"""description: All of the language.
inputs:
  x: {type: int, default: 1, doc: A number.}
  many: {type: "Many[int]", default: [1, 2]}
  part: {type: Node, default: {use: toy.add, amount: 2}}
nodes:
  a: &first {use: toy.add, x: $x, amount: {each: [1, 2]}}
  b: {<<: *first, y: 3}
  c: {use: toy.total, values: $b, per: [b.amount]}
  d: {use: $part, x: $e.quotient}
  e: {use: toy.divide, x: $x}
  f: {use: toy.settings, rate: 2e-4, names: [p, q], limit: null}
set: {e.by: 3}
outputs:
  a: {from: $a, format: json}
  d: $d
"""


def picture(format, mode="RGB", **options):
    exif = PIL.Image.Exif()
    exif.update({274: 6, 0x8825: {1: "N", 2: (1.0, 2.0, 3.0), 3: "E", 4: (4.0, 5.0, 6.0)}})
    pixels = np.random.default_rng(0).integers(0, 256, (6, 5, 3), np.uint8)
    PIL.Image.fromarray(pixels).convert(mode).save(encoded := io.BytesIO(), format, exif=exif.tobytes(), **options)
    return encoded.getvalue()


READERS = {
    "boxes": (boxes.read_csv, boxes.write_csv(BOXES)),
    "table": (sheets.read_table, b'Title\nkey;x;ok;note\n007;1,5;true;"a;b"\n8;2;false;\'=1\n'),
    "locations": (places.read_csv, b"key,latitude,longitude\na,55.7,13.2\nb,-1,2\n"),
    "geojson": (places.read_geojson, b'{"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}}'),
    "homography": (jsons.read_homography, jsons.write_json(np.eye(3))),
    "voc": (annotations.read_voc, VOC),
    "voc-table": (annotations.read_voc_table, VOC),
    "cvat": (annotations.read_cvat, CVAT),
    "create-ml": (annotations.read_create_ml, json.dumps([{"image": "a.jpg", "annotations": [CENTRED]}]).encode()),
    "coco": (coco.read_boxes, coco.write_boxes({"a": BOXES, "b": Boxes()})),
    "segments": (coco.read_segments, coco.write_segments(SEGMENTS, "a")),
    "flo": (flow.read_flo, flow.write_flo(np.ones((2, 1, 2), np.float32))),
    "npz": (npz.read_npz, npz.write_npz({"boxes": BOXES, "table": Table({"x": [1]})})),
    "exif": (places.read_exif, picture("JPEG")),
    "jpeg": (pictures.read_image, picture("JPEG")),
    "png": (pictures.read_mask, picture("PNG", "P", transparency=0)),
    "tiff": (pictures.read_map, picture("TIFF", "I;16")),
    "pgm": (pictures.read_labels, b"P2 2 2 20\n0 1 2 20\n"),
    "avif": (pictures.read_image, picture("AVIF")),
}


def damaged(data):
    """Copies with a few words or bytes replaced, repeated or lost."""
    chance = random.Random(0)
    for _ in range(ROUNDS):
        copy = data
        for _ in range(chance.choice([1, 1, 2, 3])):
            words = [match.span() for match in re.finditer(rb'"[^"]*"|\[[^][]*\]|[\w.$]+', copy)] or [(0, 0)]
            place = chance.randrange(len(copy) + 1)
            start, stop = chance.choice(words)
            copy = chance.choice(
                [
                    copy[:start] + chance.choice(SPLINTERS) + copy[stop:],
                    copy[:start] + copy[slice(*chance.choice(words))] + copy[stop:],
                    copy[:place] + chance.randbytes(1) + copy[place + 1 :],
                    copy[:place] + copy[place + chance.choice([1, 8, len(copy)]) :],
                ]
            )
        yield copy


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(name):
    read, sound = READERS[name]
    assert read(sound) is not None
    for data in damaged(sound):
        with suppress(FormatError):
            read(data)


def test_a_damaged_graph_is_loaded_or_refused(engine, tmp_path):
    (path := tmp_path / "graph.yaml").write_bytes(GRAPH)
    engine.load(path)
    for data in damaged(GRAPH):
        path.write_bytes(data)
        with suppress(GraphError):
            engine.load(path)


def test_a_damaged_table_of_inputs_is_bound_or_refused(load, tmp_path):
    graph = load("inputs: {image: Image, x: float, names: 'list[str]'}\noutputs: {image: $image, x: $x, n: $names}")
    sound = b'name,image,x,names\np,a.png,1.5,"[u, v]"\nq,a.png,2,[]\n'
    (path := photos(tmp_path, a=1) / "table.csv").write_bytes(sound)
    graph.stream(table=path)
    for data in damaged(sound):
        path.write_bytes(data)
        with suppress(GraphError):
            graph.stream(table=path)
