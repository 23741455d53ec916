"""The simplest descriptions of a whole image, and the part of a query to describe."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.image import resample, resize

from ..search import query_box


@node
def query_crops(
    image: Image, *, box: list[float] | None = None, flips: bool = True, longest: Annotated[int, Field(ge=1)] = 256
) -> Many[Image]:
    """The part of the query to search for, as `plain` and, with `flips`, as `flipped`.

    Parameters
    ----------
    box
        x0, y0, x1, y1 in the query's pixels. The default is the whole query.
    longest
        The most pixels along either side.
    """
    x0, y0, x1, y1 = query_box(image, box)
    crop = resize(image[y0:y1, x0:x1], longest=longest)
    return Many({"plain": crop, "flipped": crop[:, ::-1]} if flips else {"plain": crop})


@node
def tiny_image(image: Image, *, side: Annotated[int, Field(ge=1, le=256)] = 32) -> NDArray[np.float32]:
    """The pixels of the image at `side` × `side`, less their mean.

    References
    ----------
    Torralba, Fergus and Freeman, "80 Million Tiny Images", PAMI 2008.
    """
    pixels = resample(image, (side, side)).astype(np.float32).ravel()
    return np.asarray(pixels - pixels.mean())


@node
def color_counts(image: Image, *, bins: Annotated[int, Field(ge=2, le=32)] = 8) -> NDArray[np.float32]:
    """The joint histogram of the three channels, with `bins` along each. It sums to 1.

    References
    ----------
    Swain and Ballard, "Color Indexing", IJCV 1991.
    """
    counts = cv2.calcHist([image], [0, 1, 2], None, [bins] * 3, [0, 256] * 3).ravel()
    return np.asarray(counts / counts.sum(), np.float32)
