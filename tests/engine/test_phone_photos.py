"""HEIC and AVIF, as phones save them."""

import io
from dataclasses import astuple

import numpy as np
import PIL.Image
import pillow_heif
import pytest

from sightgraph import FormatError, Image, Location, Map, Mask, read_file
from sightgraph._previews.painting import read_photo
from support.files import python

# Four flat quarters, which survive lossy coding and show every turn and flip.
QUARTERS = np.uint8([[[250, 20, 20], [20, 250, 20]], [[20, 20, 250], [128, 128, 128]]])
PHOTO = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)
GPS = {1: "S", 2: (33.0, 30.0, 0.0), 3: "E", 4: (151.0, 15.0, 0.0)}
BOTH = pytest.mark.parametrize("name", ["IMG_1.HEIC", "IMG_1.avif"])


def save(path, pixels, mode="RGB", tags=(), **options):
    exif = PIL.Image.Exif()
    exif.update(tags)
    size = pixels.shape[1::-1]
    if path.suffix == ".avif":
        PIL.Image.frombytes(mode, size, pixels.tobytes()).save(path, exif=exif, quality=95, speed=10)
    else:
        options |= {"quality": 95, "enc_params": {"preset": "ultrafast"}}
        pillow_heif.encode(mode, size, pixels.tobytes(), path, exif=exif.tobytes(), **options)
    return path


def assert_quarters(image, expected):
    assert image.shape[:2] == PHOTO.shape[:2]
    np.testing.assert_allclose(image[16::32, 24::48].astype(float), expected, atol=4)


@BOTH
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_once_and_keeps_its_place(tmp_path, name, orientation):
    stored = [np.asarray, np.fliplr, lambda a: np.rot90(a, 2), np.flipud][(orientation - 1) % 4](PHOTO)
    stored = stored.swapaxes(0, 1) if orientation > 4 else stored
    path = save(tmp_path / name, stored, tags={274: orientation, 0x8825: GPS})
    assert_quarters(read_file(path, Image), QUARTERS)
    assert astuple(read_file(path, Location)) == (-33.5, 151.25)


@BOTH
def test_alpha_is_laid_over_white_or_is_the_mask(tmp_path, name):
    opaque = PHOTO[..., 0] > 99
    path = save(tmp_path / name, np.dstack([PHOTO, opaque * np.uint8(255)]), "RGBA")
    assert_quarters(read_file(path, Image), np.where(QUARTERS[..., :1] > 99, QUARTERS, 255))
    assert np.array_equal(read_file(path, Mask), opaque)


def test_ten_bits_are_scaled(tmp_path):
    deep = PHOTO.astype(np.uint16) * 257
    assert_quarters(read_file(save(tmp_path / "colour.hif", deep, "RGB;16"), Image), QUARTERS)
    assert_quarters(read_file(save(tmp_path / "grey.heic", deep[..., 0], "I;16"), Map) * 255, QUARTERS[..., 0])


def test_tiles_are_joined_whichever_brand_comes_first(tmp_path):
    data = save(tmp_path / "a.heic", PHOTO, tile_size=64).read_bytes()
    (tmp_path / "renamed.jpg").write_bytes(data[:8] + b"mif1" + data[12:])
    assert_quarters(read_file(tmp_path / "renamed.jpg", Image), QUARTERS)


@BOTH
@pytest.mark.parametrize("kept", [30, 300, -60])
def test_a_photo_that_was_cut_short_is_damaged(tmp_path, name, kept):
    path = save(tmp_path / name, PHOTO)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FormatError, match="damaged"):
        read_file(path, Image)


def test_the_hosts_pixel_limit_holds(tmp_path, monkeypatch):
    path = save(tmp_path / "a.heic", PHOTO)
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(FormatError, match="MAX_IMAGE_PIXELS"):
        read_file(path, Image)


def test_the_report_shows_a_photo_with_a_thumbnail_at_its_own_size(tmp_path):
    large = PIL.Image.fromarray(PHOTO).resize((384, 256))
    pillow_heif.from_pillow(large).save(encoded := io.BytesIO(), thumbnails=[96], enc_params={"preset": "ultrafast"})
    photo = read_photo(encoded.getvalue(), 48)
    assert (photo.width, photo.height) == (384, 256)
    assert photo.small.width < 96


def test_the_decoder_is_imported_on_demand_and_pillow_is_left_alone(tmp_path):
    save(tmp_path / "a.heic", PHOTO)
    save(tmp_path / "a.avif", PHOTO)
    script = """if True:
        import sys, PIL.Image, sightgraph
        for name in ("a.avif", "a.heic"):
            sightgraph.read_file(name, sightgraph.Image)
            print("pillow_heif" in sys.modules, "HEIF" in PIL.Image.OPEN)
    """
    assert python(tmp_path, "-c", script).stdout.split() == ["False", "False", "True", "False"]
