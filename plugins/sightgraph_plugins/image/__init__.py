"""Colour spaces, resizing, filters, thresholds, morphology, and pictures of results."""

from .color import AnyImage, Space, convert, to_uint8
from .filters import blur, blur_image, blur_map, canny, derivatives, despeckle, gradient_magnitude, magnitude
from .geometry import (
    LONGEST_STEP,
    check_same_size,
    mirror_image,
    mirror_map,
    mirror_mask,
    resample,
    resample_map,
    resample_mask,
    resize,
    resize_map,
    shape_at,
)
from .jpegs import from_jpeg, to_jpeg
from .maps import to_image, to_map
from .montages import montage, ranked_photos, rows_by_photo, segment_montages
from .overlays import borders, draw_labels, draw_mask, tinted
from .plotting import plotted
from .restoring import Size, restore_image, restore_labels, restore_map, restore_mask, shrink, size_of
from .shapes import disc, distance, fill_holes, morphology, remove_small, subtract_background
from .sheets import TILE, contact_sheet, fitted, printable, text_size, write_text
from .swatches import color_of, palette
from .thresholds import threshold

__all__ = [
    "LONGEST_STEP",
    "TILE",
    "AnyImage",
    "Size",
    "Space",
    "blur",
    "blur_image",
    "blur_map",
    "borders",
    "canny",
    "check_same_size",
    "color_of",
    "contact_sheet",
    "convert",
    "derivatives",
    "despeckle",
    "disc",
    "distance",
    "draw_labels",
    "draw_mask",
    "fill_holes",
    "fitted",
    "from_jpeg",
    "gradient_magnitude",
    "magnitude",
    "mirror_image",
    "mirror_map",
    "mirror_mask",
    "montage",
    "morphology",
    "palette",
    "plotted",
    "printable",
    "ranked_photos",
    "remove_small",
    "resample",
    "resample_map",
    "resample_mask",
    "resize",
    "resize_map",
    "restore_image",
    "restore_labels",
    "restore_map",
    "restore_mask",
    "rows_by_photo",
    "segment_montages",
    "shape_at",
    "shrink",
    "size_of",
    "subtract_background",
    "text_size",
    "threshold",
    "tinted",
    "to_image",
    "to_jpeg",
    "to_map",
    "to_uint8",
    "write_text",
]
