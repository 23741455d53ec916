"""The size at which a pair is solved."""

from typing import Annotated

from pydantic import Field

from sightgraph import Image, node
from sightgraph_plugins.image import resample

_SHORTEST = 32


@node
def working_size(image: Image, *, longest: Annotated[int, Field(ge=_SHORTEST, le=640)] = 320) -> Image:
    """The image shrunk or enlarged to a longer side of `longest`. A sliver is widened to 32 pixels."""
    factor = longest / max(image.shape[:2])
    return resample(image, tuple(max(_SHORTEST, round(side * factor)) for side in image.shape[:2]))
