"""The layouts of TIFF, as microscopes and numpy users save it, that Pillow reads wrongly or not at all."""

import PIL.Image

STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
UNREADABLE = "it is damaged, or a kind of TIFF that cannot be read: save it with 8 or 16 bits, or as grey float32"
BITS_PER_SAMPLE, PHOTOMETRIC, SAMPLE_FORMAT = 258, 262, 339

# libtiff hands over compressed pixels in this machine's byte order, and Pillow would swap these kinds again.
_NATIVE = {"I;16BS": "I;16NS", "I;32BS": "I;32NS", "F;32BF": "F;32NF"}
_PLANES = ("R", "G", "B", "A", "C", "M", "Y", "K")


def mend_layout(picture: PIL.Image.Image) -> None:
    """Correct Pillow's idea of how the pixels are stored, before it loads them."""
    from PIL.TiffImagePlugin import TiffImageFile

    assert isinstance(picture, TiffImageFile)
    for index, tile in enumerate(picture.tile):
        assert isinstance(tile.args, tuple)
        layout, *others = tile.args
        if tile.codec_name == "libtiff":
            layout = _NATIVE.get(layout, layout)
        elif layout in _PLANES and picture.tag_v2[BITS_PER_SAMPLE][0] == 16:  # Pillow takes every plane for 8 bits.
            layout += ";16B" if picture.tag_v2.prefix == b"MM" else ";16L"
        picture.tile[index] = tile._replace(args=(layout, *others))
