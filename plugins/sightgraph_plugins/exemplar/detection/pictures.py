"""Detections beside their exemplars."""

import numpy as np

from sightgraph import Image, Labels, node
from sightgraph_plugins.image import (
    TILE,
    contact_sheet,
    draw_mask,
    fitted,
    from_jpeg,
)

from .detecting import Detector, Matches
from .transfer import example_mask


@node
def draw_pairs(matches: Matches, model: Detector, image: Image, masks: Labels) -> Image:
    """A row for each detection: its exemplar, mirrored if the match is, beside what was found.

    Where the exemplar has a mask, that and the detection's part of `masks` are tinted. With no detections the picture
    is the image alone.
    """
    tiles, captions = [], []
    for row, (x0, y0, x1, y1) in enumerate(matches.boxes.corners.astype(int).tolist()):
        example, flipped = model.examples[matches.exemplars[row]], matches.flipped[row]
        source = from_jpeg(example.jpeg)
        captions.append(example.key + (" (mirrored)" if flipped else ""))
        captions.append(f"{example.label} {matches.boxes.scores[row]:.2f}")
        crops = source[:, ::-1] if flipped else source, image[y0:y1, x0:x1]
        shapes = example_mask(example, source.shape, flipped), masks[y0:y1, x0:x1] == row + 1
        for crop, mask in zip(crops, shapes, strict=True):
            tile = fitted(np.ascontiguousarray(crop))
            tiles.append(draw_mask(tile, mask) if example.mask else tile)
    tiles = tiles or [fitted(image)]
    return contact_sheet(tiles, max(tile.shape[0] for tile in tiles), TILE, 2, captions)
