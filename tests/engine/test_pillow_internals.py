"""The undocumented parts of Pillow that pictures are read and written with. A failure names what a release changed."""

import io
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile

from sightgraph._formats.pictures import write_png


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def chunk(body):
    return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


@pytest.mark.parametrize(
    ("depth", "colour_type", "layout"), [(2, 0, "L;2"), (4, 0, "L;4"), (16, 2, "RGB;16B"), (16, 4, "LA;16B")]
)
def test_a_png_names_its_stored_layout(depth, colour_type, layout):
    header = b"IHDR" + (1).to_bytes(4) * 2 + bytes([depth, colour_type, 0, 0, 0])
    (tile,) = opened(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(7)))).tile
    assert tile.args == layout


@pytest.mark.parametrize(("data", "decoder"), [(b"P5 1 1 7 \3", "ppm"), (b"P2 1 1 7 3", "ppm_plain")])
def test_a_pgm_gives_its_maximum_last(data, decoder):
    (tile,) = opened(data).tile
    assert (tile.codec_name, tile.args[-1]) == (decoder, 7)


def test_a_tiff_names_its_planes_and_loads_them_as_it_is_told():
    file = io.BytesIO()
    planes = np.full((3, 2, 2), 0x1234, np.uint16)
    tifffile.imwrite(file, planes, byteorder=">", photometric="rgb", planarconfig="separate")
    picture = opened(file.getvalue())
    assert picture.tag_v2.prefix == b"MM"
    assert [tile.args[0][0] for tile in picture.tile] == ["R", "G", "B"]
    picture.tile[:] = [tile._replace(args=(f"{tile.args[0][0]};16L", *tile.args[1:])) for tile in picture.tile]
    assert picture.getpixel((1, 1)) == (0x34,) * 3


def test_a_compressed_tiff_goes_to_libtiff():
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((2, 2), np.float32), byteorder=">", compression="zlib")
    (tile,) = opened(file.getvalue()).tile
    assert tile.codec_name == "libtiff"
    assert tile.args[0] in ("F;32BF", "F;32NF")


def test_a_png_is_written_with_run_length_matching_alone():
    pattern = np.tile(np.random.default_rng(0).integers(0, 256, 50, np.uint8), (1, 200))  # It repeats, but has no runs.
    plain = io.BytesIO()
    PIL.Image.fromarray(pattern).save(plain, "PNG", compress_level=1)
    assert len(write_png(pattern)) > 5 * len(plain.getvalue())
