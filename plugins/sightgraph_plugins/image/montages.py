"""Many pictures on one sheet."""

from collections import defaultdict
from typing import Annotated, cast

import numpy as np
from pydantic import Field

from sightgraph import Image, Many, Mask, Segments, Work, node

from .color import AnyImage
from .overlays import draw_mask
from .sheets import TILE, contact_sheet, fitted, footnoted, text_size


@node
def montage(
    images: Many[AnyImage],
    work: Work,
    *,
    count: Annotated[int, Field(ge=1)] = 100,
    columns: Annotated[int, Field(ge=1)] = 5,
    side: Annotated[int, Field(ge=16, le=2000)] = TILE,
    captions: bool = True,
) -> AnyImage:
    """The images in rows on one sheet. With no images, the sheet is blank.

    Parameters
    ----------
    count
        The most images on the sheet. The first ones are shown, and the sheet says how many are not.
    columns
        The most images in a row.
    side
        The longer side of each image on the sheet, in pixels.
    captions
        Write each image's key below it, which in a sweep names its values.
    """
    keys = list(images)[:count]
    tiles: list[Image] = work.map(lambda key: fitted(images[key], side), keys) or [np.zeros((side, side, 3), np.uint8)]
    # A long key gets a line for each part, or shortening it would cut off all but the last swept value.
    lines = [key.split("/") if text_size(key)[0] > side else key for key in keys if captions]
    sheet = contact_sheet(tiles, max(len(tile) for tile in tiles), side, columns, lines)
    return cast(AnyImage, footnoted(sheet, f"{count} of {len(images)} images") if len(images) > count else sheet)


@node
def segment_montages(
    segments: Segments,
    photos: Many[Image],
    work: Work,
    *,
    count: Annotated[int, Field(ge=1)] = 15,
    columns: Annotated[int, Field(ge=1)] = 5,
    side: Annotated[int, Field(ge=16, le=2000)] = TILE,
    dim: Annotated[float, Field(ge=0, le=1)] = 0.65,
) -> Many[Image]:
    """A sheet for each category, keyed by its number: its best segments, one for each photo, best first.

    Each segment is outlined, with the rest of its photo dimmed and the photo's key below.

    Parameters
    ----------
    photos
        The photos that the segments' keys name. Smaller copies will do.
    count
        The most segments on a sheet.
    columns
        The most segments in a row.
    side
        The longer side of each photo on a sheet, in pixels.
    dim
        How far to darken what is outside a segment. At 1 it is black.
    """
    shown = {category: rows[:count] for category, rows in ranked_photos(segments).items()}
    rows_of = rows_by_photo(segments, [row for rows in shown.values() for row in rows])

    def draw(key: str) -> dict[int, Image]:
        if key not in photos:
            raise ValueError(f"a segment is in `{key}`, which is not among the photos")
        photo = fitted(photos[key], side)
        masks = {row: _sampled(segments, row, photo.shape) for row in rows_of[key]}
        return {row: draw_mask(photo, mask, opacity=0, dim=dim, longest=side) for row, mask in masks.items()}

    tiles = {row: tile for drawn in work.map(draw, list(rows_of)) for row, tile in drawn.items()}

    def sheet(rows: list[int]) -> Image:
        own = [tiles[row] for row in rows]
        return contact_sheet(own, max(len(tile) for tile in own), side, columns, segments.keys[rows].tolist())

    return Many({str(category): sheet(rows) for category, rows in shown.items()})


def ranked_photos(segments: Segments) -> dict[int, list[int]]:
    """For each category, in order, the row of its best segment in each photo, best first. Ties keep their order."""
    best: dict[int, dict[str, int]] = defaultdict(dict)
    categories, keys = segments.categories.tolist(), segments.keys.tolist()
    for row in np.argsort(-segments.scores, kind="stable").tolist():
        best[categories[row]].setdefault(keys[row], row)
    return {category: list(best[category].values()) for category in sorted(best)}


def rows_by_photo(segments: Segments, rows: list[int]) -> dict[str, list[int]]:
    """The rows under the keys of their photos, so that each photo need be read only once."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[str(segments.keys[row])].append(row)
    return dict(grouped)


def _sampled(segments: Segments, row: int, shape: tuple[int, ...]) -> Mask:
    """One mask at a small size, looked up in its runs: expanding it could take many megabytes."""
    height, width = segments.shapes[row].tolist()
    ys, xs = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(shape[:2], (height, width), strict=True))
    runs = np.searchsorted(segments.runs_of(row).cumsum(), ys[:, None] + xs * height, side="right")
    return np.asarray(runs % 2, bool)
