"""The working size, and the superpixels that make the first layer."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, node
from sightgraph_plugins.image import convert, resample

_SHORTEST = 32


@node
def working_size(image: Image, *, longest: Annotated[int, Field(ge=_SHORTEST, le=640)] = 320) -> Image:
    """The image shrunk or enlarged to a longer side of `longest`. A sliver is widened to 32 pixels."""
    factor = longest / max(image.shape[:2])
    return resample(image, tuple(max(_SHORTEST, round(side * factor)) for side in image.shape[:2]))


@node
def superpixels(
    image: Image, *, side: Annotated[int, Field(ge=4)] = 15, compactness: Annotated[float, Field(gt=0)] = 0.12
) -> Labels:
    """SLIC superpixels, numbered from 0.

    Parameters
    ----------
    side
        Their usual width, in pixels.
    compactness
        Higher values give squarer regions, which follow the image's edges less.

    References
    ----------
    Achanta, Shaji, Smith, Lucchi, Fua and Süsstrunk, "SLIC Superpixels Compared to State-of-the-Art Superpixel
    Methods", PAMI 2012.
    """
    from skimage.segmentation import slic

    lab = cv2.GaussianBlur(convert(image, space="lab"), (0, 0), 0.8).astype(np.float32)
    count = max(1, image.shape[0] * image.shape[1] // side**2)
    regions = slic(lab, count, compactness, max_num_iter=4, convert2lab=False, min_size_factor=0.3, start_label=0)
    return np.asarray(regions, np.int32)
