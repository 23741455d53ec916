"""The composite, and a sheet that shows every step."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Map, Table, node
from sightgraph_plugins.image import blur, contact_sheet, draw_labels, fitted, resample

from .grouping import Groups
from .indexing import SceneIndex
from .stacks import Stack

_TILE, _PER_ROW = 256, 5


@node
def stitch_composite(
    segments: Labels, sources: Table, index: SceneIndex, *, feather: Annotated[float, Field(ge=0, le=100)] = 1.0
) -> Image:
    """Each segment filled from the same place in its best match, which is stretched to the query's shape.

    Parameters
    ----------
    feather
        Width of the Gaussian that blends the seams, in pixels.
    """
    composite = np.zeros((*segments.shape, 3), np.float32)
    for segment, row in zip(*np.unique(sources["segment"], return_index=True), strict=True):
        photo = resample(index.photo(str(sources["key"][row])), segments.shape)
        composite += blur(segments == segment, feather)[..., None] * photo
    return np.rint(composite).clip(0, 255).astype(np.uint8)


@node
def draw_comparison(
    image: Image, boundaries: Map, segments: Labels, composite: Image, groups: Groups, stack: Stack, index: SceneIndex
) -> Image:
    """The query, its boundaries and segments, the composite beside the best whole-image match, and the heat maps."""
    query = fitted(image, _TILE)
    panels = {
        "query": query,
        "boundaries": np.dstack([(255 * (1 - boundaries)).astype(np.uint8)] * 3),
        "segments": draw_labels(query, segments, opacity=0.25),
        "composite": composite,
        "best whole-image match": index.photo(index.keys[stack.numbers[0]]),
    }
    for number, heat in enumerate(groups.heat.T, 1):
        colored = cv2.applyColorMap((255 * heat).astype(np.uint8)[groups.labels], cv2.COLORMAP_INFERNO)
        panels[f"group {number}"] = np.asarray(colored[..., ::-1], np.uint8)
    tiles = [resample(panel, query.shape) for panel in panels.values()]
    return contact_sheet(tiles, query.shape[0], _TILE, _PER_ROW, list(panels))
