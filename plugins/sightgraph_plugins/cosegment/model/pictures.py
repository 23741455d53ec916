"""A picture of the layered graph."""

import numpy as np

from sightgraph import Image, node
from sightgraph_plugins.image import borders, contact_sheet, resample

from .layers import ALPHA, LayeredGraph

_OUTLINE = (255, 220, 0)


@node
def draw_layers(image: Image, graph: LayeredGraph) -> Image:
    """The layers side by side, from the superpixels up. Nodes are outlined, and background ones dimmed."""
    photo, tiles, captions = resample(image, graph.regions.shape), [], []
    for number, owners in enumerate(graph.owners, 1):
        nodes = owners[graph.regions]
        brightness = (0.25 + 0.75 * graph.labels[:, ALPHA]).astype(np.float32)[nodes]
        tile = np.where(borders(nodes)[..., None], (photo + np.float32(_OUTLINE)) / 2, photo) * brightness[..., None]
        tiles.append(tile.astype(np.uint8))
        captions.append(f"layer {number}, nodes: {len(np.unique(owners))}")
    return contact_sheet(tiles, *graph.regions.shape, 4, captions)
