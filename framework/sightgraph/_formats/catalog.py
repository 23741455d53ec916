"""Which format reads or writes which type."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

from .._errors import FormatError, listing
from .._values.arrays import Channels, Flow, Homography, Image, Labels, Map, Mask
from .._values.boxes import Boxes
from .._values.freeze import thaw
from .._values.location import Location
from .._values.porttype import Fit, PortType
from .._values.segments import Segments
from .._values.table import Table
from . import annotations, boxes, coco, flow, jsons, npz, pictures, places, sheets
from .format import Format

_PNG = (".png", *pictures.READABLE)
_TIFF = (".tiff", ".tif")

# The first format of a type is the one that it is written in by default.
BUILT_IN = (
    Format("png", Image | Channels, _PNG, pictures.read_image, pictures.write_png),
    Format("jpeg", Image | Channels, (".jpg",), write=pictures.write_jpeg),
    Format("tiff", Image | Channels, _TIFF, write=pictures.write_tiff),
    Format("png", Map, _PNG, pictures.read_map, pictures.write_map_png),
    Format("tiff", Map, _TIFF, write=pictures.write_tiff),
    Format("png", Mask, _PNG, pictures.read_mask, pictures.write_mask_png),
    Format("png", Labels, _PNG, pictures.read_labels, pictures.write_labels_png),
    Format("tiff", Labels, _TIFF, write=pictures.write_tiff),
    Format("png", Mask | Labels, _PNG, pictures.read_mask_or_labels),
    Format("csv", Boxes, (".csv", ".tsv"), boxes.read_csv, boxes.write_csv),
    Format("voc", Boxes, (".xml",), annotations.read_voc),
    Format("cvat", Boxes, (".xml",), annotations.read_cvat, collection=True, marker=b"<annotations"),
    Format("create-ml", Boxes, (".json",), annotations.read_create_ml, collection=True, marker=b'"coordinates"'),
    Format("coco", Boxes, (".json",), coco.read_boxes, coco.write_boxes, collection=True),
    Format("flo", Flow, (".flo",), flow.read_flo, flow.write_flo),
    Format("coco", Segments, (".json",), coco.read_segments, coco.write_segments, keyed=True),
    Format("json", Homography, (".json",), jsons.read_homography, jsons.write_json),
    Format("geojson", Location, (".geojson",), places.read_geojson, places.write_geojson),
    Format("exif", Location, pictures.READABLE, places.read_exif),
    Format("csv", Location, (".csv", ".tsv"), places.read_csv, collection=True),
    Format("csv", Table, (".csv", ".tsv"), sheets.read_table, sheets.write_table),
    Format("voc", Table, (".xml",), annotations.read_voc_table),
    Format("json", bool | int | float | str | list | tuple | dict, (".json",), jsons.read_json, jsons.write_json),
)


def formats_of(port: PortType, added: Iterable[Format] = ()) -> list[Format]:
    """The formats that hold every value of the type. `npz` holds any, and comes last."""
    present = PortType(tuple(option for option in port.options if option is not NoneType) or port.options)
    fitting = [f for f in (*BUILT_IN, *added) if f.port.fit(present) is Fit.ALWAYS]
    return [
        *fitting,
        Format("npz", Any, (".npz",), partial(npz.read_npz, expected=port.options), npz.write_npz),
    ]


def reader_for(name: str, formats: Sequence[Format], data: bytes = b"") -> Format:
    """By the file's suffix, and any marker in `data`. A picture is known by its content, whatever its suffix."""
    suffix = os.path.splitext(name)[1].lower()
    readers = [format for format in formats if format.read and format.marker in data]
    readers.sort(key=lambda format: not format.marker)
    for format in readers:
        if suffix in format.suffixes:
            return format
    if formats[0].suffixes == _PNG:
        return readers[0]
    suffixes = dict.fromkeys(suffix for format in readers for suffix in format.suffixes)
    raise FormatError(f"its suffix is not one of {listing(suffixes)}")


def read_file(path: str | os.PathLike[str], type: Any) -> Any:
    """Read a file as a graph would: `read_file("cat.jpg", Image)`, `read_file("cat.xml", Boxes)`."""
    data = Path(path).read_bytes()
    format = reader_for(os.fspath(path), formats_of(PortType.of(type)), data)
    assert format.read
    return thaw(format.read(data))
