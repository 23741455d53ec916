"""A picture of a tree."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, node
from sightgraph_plugins.image import resample

from .tree import Tree

_COLUMNS = 3
_GAP = 2


@node
def draw_levels(image: Image, tree: Tree, *, levels: Annotated[int, Field(ge=1, le=60)] = 5) -> Image:
    """The photo, then the tree's regions in their mean colours: from the leaves to the last six.

    Parameters
    ----------
    image
        The RGB photo. Each panel has the size at which the tree was made.
    levels
        How many stages of the merging to show.
    """
    photo = resample(image, tree.shape)
    counts = np.geomspace(len(tree.leaves), min(6, len(tree.leaves)), levels).round().astype(int)
    panels = [photo, *(_painted(photo, tree.cut(len(tree) - count)[tree.leaves.labels]) for count in counts)]
    panels += [np.full_like(photo, 255)] * (-len(panels) % _COLUMNS)
    framed = [np.pad(panel, [(_GAP, _GAP), (_GAP, _GAP), (0, 0)], constant_values=255) for panel in panels]
    return np.vstack([np.hstack(framed[i : i + _COLUMNS]) for i in range(0, len(framed), _COLUMNS)])


def _painted(photo: Image, regions: NDArray[np.int64]) -> Image:
    flat = regions.ravel()
    sums = np.array([np.bincount(flat, channel) for channel in photo.reshape(-1, 3).T])
    picture: Image = (sums / np.bincount(flat).clip(1)).T.round().astype(np.uint8)[regions]
    picture[:, 1:][regions[:, 1:] != regions[:, :-1]] = 0
    picture[1:][regions[1:] != regions[:-1]] = 0
    return picture
