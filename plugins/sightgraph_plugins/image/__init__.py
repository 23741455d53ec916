"""Colour spaces, resizing, gradients, and pictures of results."""

from .color import Space, convert, to_uint8
from .filters import blur, derivatives, gradient_magnitude
from .geometry import resample, resample_mask, resize
from .montages import ranked_photos, rows_by_photo, segment_montages
from .overlays import borders, draw_labels, draw_mask, tinted
from .restoring import Size, restore_image, restore_labels, restore_map, restore_mask, size_of
from .sheets import TILE, contact_sheet, fitted, text_size, write_text
from .swatches import color_of, palette

__all__ = [
    "TILE",
    "Size",
    "Space",
    "blur",
    "borders",
    "color_of",
    "contact_sheet",
    "convert",
    "derivatives",
    "draw_labels",
    "draw_mask",
    "fitted",
    "gradient_magnitude",
    "palette",
    "ranked_photos",
    "resample",
    "resample_mask",
    "resize",
    "restore_image",
    "restore_labels",
    "restore_map",
    "restore_mask",
    "rows_by_photo",
    "segment_montages",
    "size_of",
    "text_size",
    "tinted",
    "to_uint8",
    "write_text",
]
