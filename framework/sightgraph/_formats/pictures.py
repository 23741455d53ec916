"""Images, maps, masks and labels, through Pillow."""

import io
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from .._errors import FormatError
from .._values.arrays import Image, Labels, Map, Mask
from . import heif, tiffs

MAX_PIXELS = 250_000_000

# Pillow knows more, but some of those hand the file to another program.
_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "JPEG2000": (".jp2",),
}
READABLE = (*(suffix for suffixes in _SUFFIXES.values() for suffix in suffixes), *heif.SUFFIXES)

# What Pillow and its decoders raise for bytes that make no sense.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError, LookupError, struct.error)

_VOID, _HIGHEST_CLASS = 255, 40  # Higher values are as likely to be shades of grey.

_ORIENTATION = 274
_TURN = PIL.Image.Transpose
_UPRIGHT = {
    2: _TURN.FLIP_LEFT_RIGHT,
    3: _TURN.ROTATE_180,
    4: _TURN.FLIP_TOP_BOTTOM,
    5: _TURN.TRANSPOSE,
    6: _TURN.ROTATE_270,
    7: _TURN.TRANSVERSE,
    8: _TURN.ROTATE_90,
}
_LIMIT = f"the limit of {MAX_PIXELS // 10**6} megapixels"


def check_size(what: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FormatError(f"{what} is {width}×{height}, which is over {_LIMIT}")


@contextmanager
def opened(data: bytes) -> Iterator[PIL.Image.Image]:
    """The picture with only its header read. Whatever Pillow raises inside becomes a FormatError."""
    try:
        picture = heif.open_heif(data) if heif.is_heif(data) else PIL.Image.open(io.BytesIO(data), "r", [*_SUFFIXES])
        with picture:
            check_size("the image", *picture.size)
            if picture.format == "TIFF":
                tiffs.mend_layout(picture)
            yield picture
    except PIL.UnidentifiedImageError:
        cause = "it is damaged, or not an image in a known format" if data else "the file is empty"
        raise FormatError(tiffs.UNREADABLE if data.startswith(tiffs.STARTS) else cause) from None
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:  # A host may raise both.
        raise FormatError(f"{error} Raise PIL.Image.MAX_IMAGE_PIXELS to read up to {_LIMIT}") from error
    except FormatError:
        raise
    except _DAMAGE as error:
        raise FormatError(f"the image is damaged: {str(error).strip()}") from error


def exif_tags(picture: PIL.Image.Image, block: int | None = None) -> Mapping[int, Any]:
    """Those of the main block, or of another. Damaged metadata counts as none, since the pixels may be sound."""
    try:
        return picture.getexif() if block is None else picture.getexif().get_ifd(block)
    except _DAMAGE:
        return {}


def read_image(data: bytes) -> Image:
    with opened(data) as picture:
        return from_pillow(picture)


def read_map(data: bytes) -> Map:
    with opened(data) as picture:
        if _is_deep(picture):
            return _deep_grey(picture)
        return np.asarray(_opaque(picture).convert("L"), np.float32) / np.float32(255)


def read_mask(data: bytes) -> Mask:
    """Half of the brightest value divides the pixels, so masks of 0 and 1 read like those of 0 and 255.

    A picture that is partly transparent is its own cut-out. Among small class numbers, 255 is no object.
    """
    with opened(data) as picture:
        _rescale_colour_key(picture)
        alpha = np.asarray(_upright(picture).convert("RGBA"))[..., 3] if picture.has_transparency_data else None
    grey = alpha if alpha is not None and alpha.min() < alpha.max() else read_map(data)
    # Only these can hold class numbers, so a plain mask is decoded once.
    may_be_classes = picture.mode.startswith("P") or alpha is not None or _has_three_values(grey)
    if may_be_classes and (classes := _numbers(data)) is not None and _has_void(classes):
        objects: Mask = (classes > 0) & (classes != _VOID)
        return objects
    return grey > float(grey.max()) / 2


def read_mask_or_labels(data: bytes) -> Mask | Labels:
    """Labels if it holds small class numbers and 255, or is plain grey with several values and no white."""
    with opened(data) as picture:
        is_grey = picture.mode.startswith(("L", "I")) and not picture.has_transparency_data
    labels = _numbers(data)
    if labels is not None and (_has_void(labels) or (is_grey and labels.max() not in (0xFF, 0xFFFF))):
        return labels
    return read_mask(data)


def read_labels(data: bytes) -> Labels:
    with opened(data) as picture:
        step = _grey_step(picture)
        if step < 1 or (";16" in _stored_mode(picture) and not _is_deep(picture)):  # The low bytes would be lost.
            raise FormatError("labels of 16 bits must be in a grey image without alpha")
        pixels = np.asarray(_upright(picture))
    pixels = np.rint(pixels / step) if step > 1 else pixels
    if pixels.ndim == 3 and (pixels.shape[2] == 2 or (pixels[..., :3] == pixels[..., :1]).all()):
        pixels = pixels[..., 0]
    if pixels.ndim == 3 or (pixels != pixels.astype(np.int32)).any():
        raise FormatError("labels must be whole numbers in a grey or palette image")
    return pixels.astype(np.int32)


def from_pillow(picture: PIL.Image.Image) -> Image:
    """Upright RGB, with alpha laid over white."""
    return from_array(_deep_grey(picture)) if _is_deep(picture) else np.asarray(_opaque(picture))


def from_array(array: NDArray[Any]) -> Image:
    """From grey, RGB or RGBA, as `uint8`, as `uint16` or as floats in 0..1."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))) or array.size == 0:
        raise FormatError(f"an image has shape H×W, H×W×3 or H×W×4, but this has {array.shape}")
    check_size("the image", array.shape[1], array.shape[0])
    if array.dtype.kind in "bf":
        array = _sixteen_bits(array, "an image of floats")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)  # As Pillow does for 16-bit colour, so twins stay alike.
    if array.dtype != np.uint8:
        raise FormatError(f"an image is uint8, uint16 or floats in 0..1, but this is {array.dtype}")
    return array if array.shape[2:] == (3,) else np.asarray(_opaque(PIL.Image.fromarray(array)))


def write_png(pixels: NDArray[Any]) -> bytes:
    # Run-length matching is several times as fast as zlib's default, and about as small on photos.
    return _saved(pixels, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def write_jpeg(image: Image) -> bytes:
    return _saved(image, "JPEG", quality=92)


def write_tiff(pixels: NDArray[Any]) -> bytes:
    return _saved(pixels, "TIFF", compression="tiff_adobe_deflate")


def write_map_png(values: Map) -> bytes:
    return write_png(_sixteen_bits(values, "a Map in a PNG", "; write it with `format: tiff`"))


def write_mask_png(mask: Mask) -> bytes:
    return write_png(mask * np.uint8(255))


def write_labels_png(labels: Labels) -> bytes:
    if labels.size and not 0 <= labels.min() <= labels.max() <= 0xFFFF:
        raise FormatError(
            f"Labels in a PNG must lie in 0..65535, but these span {labels.min()}..{labels.max()}; "
            "write them with `format: tiff`"
        )
    return write_png(labels.astype(np.uint16))


def _numbers(data: bytes) -> Labels | None:
    """The picture as labels, if it can be read so and has more values than the two of a mask."""
    with opened(data) as picture:
        if picture.format == "JPEG":  # It does not keep numbers, and need not be decoded to find that out.
            return None
    try:
        labels = read_labels(data)
    except FormatError:
        return None
    return labels if _has_three_values(labels) else None


def _has_three_values(values: NDArray[Any]) -> bool:
    return bool(((values > values.min()) & (values < values.max())).any())


def _has_void(labels: Labels) -> bool:
    """Whether they are small class numbers and 255, which data sets use for "do not score".

    Specks and the soft edge of a mask of 0 and 255 are no classes: they are few, and one pixel thick.
    """
    void = labels == _VOID
    if labels.max() != _VOID or labels.max(where=~void, initial=0) > _HIGHEST_CLASS:
        return False
    classes = (labels > 0) & ~void
    across = classes[:, 1:] & classes[:, :-1]
    return bool(classes.sum() >= void.sum() or 4 * (across[1:] & across[:-1]).sum() >= classes.sum())


def _saved(pixels: NDArray[Any], format: str, **options: Any) -> bytes:
    if pixels.size == 0:
        raise FormatError(f"a {format} file cannot hold an empty picture of shape {pixels.shape}")
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels).save(buffer, format, **options)
    return buffer.getvalue()


def _sixteen_bits(values: NDArray[Any], what: str, way_out: str = "") -> NDArray[np.uint16]:
    if values.size and not 0 <= values.min() <= values.max() <= 1:
        span = f"{float(values.min()):g}..{float(values.max()):g}"
        raise FormatError(f"{what} must lie in 0..1, but this spans {span}{way_out}")
    scaled: NDArray[np.float32] = values.astype(np.float32) * np.float32(0xFFFF)
    return np.rint(scaled, out=scaled).astype(np.uint16)


def _upright(picture: PIL.Image.Image) -> PIL.Image.Image:
    # Not `exif_transpose`, which writes the EXIF block again and fails on the odd tags of some cameras.
    picture.load()  # A TIFF turns itself as it loads.
    turn = _UPRIGHT.get(exif_tags(picture).get(_ORIENTATION, 1))
    return picture if turn is None else picture.transpose(turn)


def _is_deep(picture: PIL.Image.Image) -> bool:
    return picture.mode.startswith(("I", "F"))


def _deep_grey(picture: PIL.Image.Image) -> Map:
    """Grey of more than 8 bits, with the range of its integers scaled to 0..1."""
    tags = dict(getattr(picture, "tag_v2", {}))
    pixels = np.asarray(_upright(picture))
    if pixels.dtype.kind == "f":
        return pixels
    signed = tags.get(tiffs.SAMPLE_FORMAT, (1,))[0] == 2
    if pixels.dtype == np.int32 and not signed:
        pixels = pixels.view(np.uint32)
    grey = pixels.astype(np.float32) / np.float32(2 ** (tags.get(tiffs.BITS_PER_SAMPLE, (16,))[0] - signed) - 1)
    if tags.get(tiffs.PHOTOMETRIC) == 0:  # White is zero. Pillow inverts only up to 8 bits.
        grey = 1 - grey
    if "transparency" in picture.info:
        grey[pixels == picture.info["transparency"]] = 1
    return grey


def _opaque(picture: PIL.Image.Image) -> PIL.Image.Image:
    _rescale_colour_key(picture)
    picture = _upright(picture)
    if not picture.has_transparency_data:
        return picture if picture.mode == "RGB" else picture.convert("RGB")
    layer = picture.convert("RGBA")
    white = PIL.Image.new("RGB", picture.size, "white")
    white.paste(layer, mask=layer)
    return white


def _rescale_colour_key(picture: PIL.Image.Image) -> None:
    """Pillow brings a PNG's pixels to 8 bits, but leaves the transparent colour at the file's own depth."""
    key = picture.info.get("transparency")
    if key is None or picture.format != "PNG":
        return
    if _stored_mode(picture) == "RGB;16B":
        picture.info["transparency"] = tuple(channel >> 8 for channel in key)
    elif picture.mode == "L" and (scaled := round(key * _grey_step(picture))) <= 0xFF:  # Newer releases have done it.
        picture.info["transparency"] = scaled


def _grey_step(picture: PIL.Image.Image) -> float:
    """What Pillow will multiply the values by as it loads them, so that they fill 8 or 16 bits."""
    tiles = getattr(picture, "tile", None)
    if tiles and tiles[0].codec_name in ("ppm", "ppm_plain") and picture.mode != "1":  # It states its own maximum.
        return float((0xFFFF if _is_deep(picture) else 0xFF) / tiles[0].args[-1])
    return {"L;2": 85, "L;4": 17}.get(_stored_mode(picture), 1)


def _stored_mode(picture: PIL.Image.Image) -> str:
    """Pillow's name for the layout of the pixels in the file. It is empty once they are loaded."""
    tiles = getattr(picture, "tile", None)
    arguments = tiles[0].args if tiles else None
    return str(arguments[0] if isinstance(arguments, tuple) else arguments or "")
