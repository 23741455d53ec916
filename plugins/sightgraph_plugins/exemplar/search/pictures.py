"""Showing what a search learnt, and what it found."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, Map, Table, node
from sightgraph_plugins.boxes import CORNERS, draw, scaled_corners
from sightgraph_plugins.image import TILE, contact_sheet, fitted, resample

from .framing import Exemplar, Frame
from .indexing import Index
from .templates import Template

_PER_ROW, _GLYPH = 5, 21


@node
def uniqueness_map(template: Template, exemplar: Exemplar, frame: Frame) -> Map:
    """What sets the query apart: each cell's positive weights times its features, from 0 to 1 over the query."""
    cells = np.sum(template.weights.clip(0) * exemplar.views[0], axis=2).clip(0)
    cells /= max(cells.max(), 1e-12)
    (x0, y0, x1, y1), (rows, columns) = frame.box, cells.shape
    across, down = (x1 - x0) / columns, (y1 - y0) / rows
    placing = np.array([[across, 0, x0 + across / 2 - 0.5], [0, down, y0 + down / 2 - 0.5]])
    spread = cv2.warpAffine(cells, placing, frame.size[::-1], borderMode=cv2.BORDER_REPLICATE)
    inside = np.s_[max(0, round(y0)) : round(y1), max(0, round(x0)) : round(x1)]
    heat = np.zeros(frame.size, np.float32)
    heat[inside] = spread[inside].clip(0, 1)
    return heat


@node
def draw_weights(template: Template, exemplar: Exemplar, frame: Frame) -> Image:
    """Side by side: the framed query, its features, and the positive weights that were learnt from them.

    A cell shows a bar along each edge direction. For features without directions it shows its strength.
    """
    panels = [_glyphs(cells, template) for cells in (exemplar.views[0], template.weights)]
    view = frame.view()
    margin = (len(view) - frame.shape[0] * frame.cell) // 2
    query = resample(view[margin:-margin, margin:-margin], panels[0].shape)
    return contact_sheet([query, *panels], query.shape[0], query.shape[1], 3)


@node
def draw_matches(query: Image, matches: Table, index: Index, *, count: Annotated[int, Field(ge=0)] = 14) -> Image:
    """The query, and then its best matches, each with its window and its rank.

    Parameters
    ----------
    count
        How many matches to show.
    """
    tiles, shown = [fitted(query)], matches[:count]
    corners = np.column_stack([shown[name] for name in CORNERS])
    for rank, key in enumerate(shown["key"].tolist()):
        number = index.keys.index(key)
        tile = fitted(index.photo(number))
        window = scaled_corners(corners[rank : rank + 1], tuple(index.sizes[number]), tile.shape)
        tiles.append(draw(tile, Boxes(window, labels=str(rank + 1))))
    return contact_sheet(tiles, max(tile.shape[0] for tile in tiles), TILE, _PER_ROW)


def _glyphs(cells: NDArray[np.float32], template: Template) -> Image:
    angles, middle = template.kind.angles, _GLYPH // 2
    bars = np.full((len(template.channels), _GLYPH, _GLYPH), 0 if angles else 255, np.uint8)
    for bar, channel in zip(bars, template.channels, strict=True):
        if channel < len(angles):
            turn = np.radians(angles[channel])
            x, y = round(-middle * np.sin(turn)), round(middle * np.cos(turn))
            cv2.line(bar, (middle - x, middle - y), (middle + x, middle + y), (255,), 1, cv2.LINE_AA)
    light = np.tensordot(cells.clip(0), bars, 1).swapaxes(1, 2).reshape(len(cells) * _GLYPH, -1)
    grey = (255 * light / max(np.quantile(light, 0.997), 1e-12)).clip(0, 255).astype(np.uint8)
    return np.dstack([grey] * 3)
