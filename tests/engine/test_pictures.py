"""Pictures as cameras and editors save them."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile

from sightgraph import FormatError, Image, InputError, Labels, Location, Map, Mask, read_file

COLOURS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
GREY = COLOURS[..., 0]


@pytest.fixture
def reread(tmp_path):
    def reread(picture, name="picture.png", type=Image, **options):
        if isinstance(picture, bytes):
            (tmp_path / name).write_bytes(picture)
        else:
            (PIL.Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(
                tmp_path / name, **options
            )
        return read_file(tmp_path / name, type)

    return reread


def png(width, height, depth, colour_type, rows=b"", **chunks):
    """Pillow cannot write every depth."""
    chunks = {"IHDR": struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0), **chunks}
    bodies = [name.encode() + data for name, data in (chunks | {"IDAT": zlib.compress(rows), "IEND": b""}).items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies
    )


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.TIFF", "a.ppm", "a.gif", "a.jp2"])
def test_lossless_formats_give_the_same_pixels(reread, name):
    assert np.array_equal(reread(COLOURS, name), COLOURS)


def test_a_picture_is_known_by_its_content(reread):
    assert np.array_equal(reread(COLOURS, "misnamed.jpg", format="PNG"), COLOURS)
    assert np.array_equal(reread(COLOURS, "no-suffix", format="PNG"), COLOURS)


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
def test_grey_of_any_depth_equals_its_colour_twin(reread, name):
    twin = np.dstack([GREY] * 3)
    assert np.array_equal(reread(GREY, name), twin)
    assert np.array_equal(reread(GREY.astype(np.uint16) * 257, name), twin)


def test_a_16_bit_ramp_is_scaled(reread):
    ramp = np.linspace(0, 65535, 257).astype(np.uint16)[None]
    row = reread(ramp)[0, :, 0].astype(int)
    assert (row[0], row[128], row[-1]) == (0, 127, 255)
    assert (np.diff(row) >= 0).all()
    assert np.allclose(reread(ramp, type=Map), ramp / 65535, atol=1e-7)


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (np.array([[0, 32767]], np.int16), {}),
        (np.array([[0, 2**32 - 1]], np.uint32), {}),
        (np.array([[0, 1]], np.float32), {}),
        (np.array([[0, 65535]], ">u2"), {"byteorder": ">"}),
        (np.array([[65535, 0]], np.uint16), {"photometric": "miniswhite"}),
        (np.array([[255, 0]], np.uint8), {"photometric": "miniswhite"}),
    ],
)
def test_tiff_integers_span_zero_to_one(reread, pixels, options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    assert reread(buffer.getvalue(), "a.tif", Map).tolist() == [[0, 1]]


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_deep_tiffs_read_alike_in_any_layout(reread, byteorder, compression):
    def saved(pixels, **options):
        tifffile.imwrite(buffer := io.BytesIO(), pixels, byteorder=byteorder, compression=compression, **options)
        return buffer.getvalue()

    for dtype in (np.int16, np.uint16, np.int32, np.float32):
        assert np.array_equal(reread(saved(GREY.astype(dtype)), "a.tif", Labels), GREY)
    planes = COLOURS.transpose(2, 0, 1).astype(np.uint16) << 8
    assert np.array_equal(reread(saved(planes, photometric="rgb", planarconfig="separate"), "a.tif"), COLOURS)
    with pytest.raises(FormatError, match="as grey float32"):
        reread(saved(GREY / 255), "a.tif", Map)


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_loads_upright(reread, orientation, name):
    stored = [np.asarray, np.fliplr, lambda a: np.rot90(a, 2), np.flipud][(orientation - 1) % 4](COLOURS)
    exif = PIL.Image.Exif()
    exif[274] = orientation
    stored = stored.swapaxes(0, 1) if orientation > 4 else stored
    assert np.array_equal(reread(np.ascontiguousarray(stored), name, exif=exif, lossless=True), COLOURS)


def test_a_turned_jpeg_has_its_upright_size(reread):
    exif = PIL.Image.Exif()
    exif[274] = 6
    assert reread(np.zeros((20, 60, 3), np.uint8), "a.jpg", exif=exif).shape == (60, 20, 3)
    assert reread(np.zeros((20, 60), np.uint8), "a.jpg", Mask, exif=exif).shape == (60, 20)


def test_cmyk_red_is_red(reread):
    image = reread(PIL.Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "a.jpg")
    assert np.abs(image.astype(int) - [255, 0, 0]).max() <= 2


def test_transparent_pixels_are_white_whatever_lies_under_them(reread):
    palette = PIL.Image.fromarray(np.array([[0, 1]], np.uint8), "P")
    palette.putpalette([9, 9, 9, 10, 20, 30])
    loaded = [reread(np.array([[[hidden] * 3 + [0], [10, 20, 30, 255]]], np.uint8)) for hidden in (0, 99)]
    loaded.append(reread(palette, transparency=0))
    assert [image.tolist() for image in loaded] == [[[[255, 255, 255], [10, 20, 30]]]] * 3
    assert reread(np.array([[[0, 128]]], np.uint8)).tolist() == [[[127] * 3]]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (2, 0, b"\x40", b"\0\1"),
        (4, 0, b"\x30", b"\0\3"),
        (8, 0, b"\x30\0", b"\0\x30"),
        (16, 0, b"\x30\1\0\0", b"\x30\1"),
        (16, 2, b"\x30\1" * 3 + bytes(6), b"\x30\1" * 3),
    ],
)
def test_a_transparent_colour_works_at_every_depth(reread, depth, colour_type, row, key):
    assert reread(png(2, 1, depth, colour_type, b"\0" + row, tRNS=key)).tolist() == [[[255] * 3, [0] * 3]]


def test_masks_and_labels(reread):
    mask = GREY > 128
    for pixels in (mask, mask.astype(np.uint8), mask * np.uint8(255)):
        assert np.array_equal(reread(pixels, type=Mask), mask)
    indexed = PIL.Image.fromarray(GREY, "P")
    indexed.putpalette(np.arange(768).astype(np.uint8))
    assert np.array_equal(reread(indexed, type=Labels), GREY)
    with pytest.raises(FormatError, match="grey or palette"):
        reread(COLOURS, type=Labels)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        (png(50, 50, 8, 0, bytes(100))[:-20], "damaged"),
        (png(16_000, 16_000, 8, 0), "250 megapixels"),
        (png(2**30, 2**30, 8, 0), "250 megapixels"),
    ],
    ids=["empty", "text", "postscript", "truncated", "large", "vast"],
)
def test_a_bad_picture_names_its_cause(reread, data, cause):
    with pytest.raises(FormatError, match=cause):
        reread(data)


def test_a_caller_can_give_any_picture(load):
    graph = load("inputs: {image: Image}\noutputs: {image: $image}")
    encoded = io.BytesIO()
    PIL.Image.fromarray(GREY).save(encoded, "PNG")
    opaque = np.dstack([GREY] * 3 + [np.full_like(GREY, 255)])
    for twin in (GREY, GREY / 255, GREY.astype(np.uint16) * 257, opaque, opaque[..., :3], encoded.getvalue()):
        assert np.array_equal(graph.run(image=twin)["image"], np.dstack([GREY] * 3))
    assert np.array_equal(graph.run(image=PIL.Image.fromarray(COLOURS))["image"], COLOURS)
    for wrong, cause in [(GREY * 1.0, "0..1"), (GREY.astype(int), "int64"), (GREY[0], "shape"), (5, "expected Image")]:
        with pytest.raises(InputError, match=cause):
            graph.run(image=wrong)


def test_a_cut_out_is_a_mask_and_labels_keep_their_numbers(reread):
    assert reread(np.array([[[255, 0], [255, 255]]], np.uint8), type=Mask).tolist() == [[False, True]]
    assert reread(np.array([[[0, 255], [200, 255]]], np.uint8), type=Mask).tolist() == [[False, True]]
    assert reread(np.array([[[3, 255], [7, 255]]], np.uint8), type=Labels).tolist() == [[3, 7]]
    assert reread(png(4, 1, 2, 0, b"\0\x1b"), type=Labels).tolist() == [[0, 1, 2, 3]]


@pytest.mark.parametrize("data", [b"P2 3 1 20\n0 7 20\n", b"P5 3 1 20\n\0\7\x14", b"P5 3 1 999\n\0\0\0\7\0\x14"])
def test_labels_in_a_pgm_are_not_stretched_to_its_maximum(reread, data):
    assert reread(data, "a.pgm", Labels).tolist() == [[0, 7, 20]]


def test_labels_never_lose_their_low_bytes(reread):
    with pytest.raises(FormatError, match="16 bits"):
        reread(png(1, 1, 16, 2, b"\0" + b"\0\7" * 3), type=Labels)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.jpg"])
def test_damaged_metadata_does_not_cost_the_pixels(reread, name):
    exif = b"Exif\0\0not a TIFF header"
    assert np.array_equal(reread(COLOURS, name, exif=exif), reread(COLOURS, name))
    assert reread(COLOURS, name, Location, exif=exif) is None


def test_a_camera_without_a_fix_gives_no_location(reread):
    exif = PIL.Image.Exif()
    exif[0x8825] = {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}
    assert reread(COLOURS, "a.jpg", Location, exif=exif) is None


@pytest.mark.parametrize("faint", [np.s_[5:25, 25], np.s_[0, 0], np.s_[::4, 28]], ids=["soft edge", "speck", "specks"])
def test_faint_pixels_do_not_make_a_masks_object_void(reread, faint):
    pixels = np.zeros((30, 30), np.uint8)
    pixels[5:25, 5:25], pixels[faint] = 255, 32
    np.testing.assert_array_equal(reread(pixels, type=Mask), pixels == 255)


def test_a_small_class_beside_much_void_is_the_object(reread):
    pixels = np.zeros((30, 30), np.uint8)
    pixels[10:], pixels[2:6, 2:6] = 255, 15
    np.testing.assert_array_equal(reread(pixels, type=Mask), pixels == 15)
