"""The query, rebuilt from its segments' best matches."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Table, node
from sightgraph_plugins.image import blur, resample

from .indexing import SceneIndex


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
