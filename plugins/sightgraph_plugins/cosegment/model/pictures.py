"""A picture of the layered graph."""

import numpy as np

from sightgraph import Image, node
from sightgraph_plugins.image import borders, contact_sheet, resample

from .layers import ALPHA, LayeredGraph

_OUTLINE = np.array([255, 220, 0], np.float32)


@node
def draw_layers(image: Image, graph: LayeredGraph) -> Image:
    """The layers side by side, from the superpixels up. Nodes are outlined, and background ones dimmed."""
    photo, tiles, captions = resample(image, graph.regions.shape), [], []
    for number, owners in enumerate(graph.owners, 1):
        nodes = owners[graph.regions]
        brightness = (0.25 + 0.75 * graph.labels[:, ALPHA]).astype(np.float32)[nodes]
        tile = np.where(borders(nodes)[..., None], (photo + _OUTLINE) / 2, photo) * brightness[..., None]
        tiles.append(tile.astype(np.uint8))
        captions.append(f"layer {number}, nodes: {len(np.unique(owners))}")
    return contact_sheet(tiles, photo.shape[0], photo.shape[1], 4, captions)
