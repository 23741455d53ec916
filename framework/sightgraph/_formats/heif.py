"""HEIC photos, through pillow-heif. It is imported for the first of them, and never registered with Pillow."""

import io

import PIL.Image

SUFFIXES = (".heic", ".heif", ".hif")

_HEVC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs"}
_LONGEST_HEADER = 256


def is_heif(data: bytes) -> bool:
    """AVIF and videos start with the same box, and are told apart by the brands that it lists."""
    if data[4:8] != b"ftyp":
        return False
    end = min(int.from_bytes(data[:4]), _LONGEST_HEADER)
    return any(data[start : start + 4] in _HEVC_BRANDS for start in range(8, end, 4))


def open_heif(data: bytes) -> PIL.Image.Image:
    """The primary image, with only its header read. It turns itself as it loads, and its EXIF tag is reset."""
    from pillow_heif import HeifImageFile

    picture: PIL.Image.Image = HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    pixels, limit = picture.width * picture.height, PIL.Image.MAX_IMAGE_PIXELS
    if limit is not None and pixels > 2 * limit:  # The host's limit, as `PIL.Image.open` applies it.
        raise PIL.Image.DecompressionBombError(f"The image has {pixels} pixels, and Pillow allows {2 * limit}.")
    return picture
