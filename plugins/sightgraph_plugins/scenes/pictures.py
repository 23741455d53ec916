"""A sheet that shows every step."""

import cv2
import numpy as np

from sightgraph import Image, Labels, Map, node
from sightgraph_plugins.image import contact_sheet, draw_labels, fitted, resample

from .indexing import SceneIndex
from .region_process import Groups
from .stacks import Stack

_TILE, _PER_ROW = 256, 5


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
