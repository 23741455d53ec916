"""Small regions of about one size."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Map, node
from sightgraph_plugins.image import convert, to_map


@node
def slic(
    image: Image | Map,
    *,
    side: Annotated[int, Field(ge=2)] = 15,
    compactness: Annotated[float, Field(gt=0)] = 0.12,
    iterations: Annotated[int, Field(ge=1)] = 4,
) -> Labels:
    """SLIC superpixels, numbered from 0.

    Parameters
    ----------
    side
        Their usual width, in pixels.
    compactness
        Higher values give squarer regions, which follow the image's edges less.
    iterations
        Rounds of k-means.

    Notes
    -----
    The image is blurred a little first, and its CIELAB values are stretched to 0..1, so `compactness` is about a
    hundredth of the paper's m.

    References
    ----------
    Achanta, Shaji, Smith, Lucchi, Fua and Süsstrunk, "SLIC Superpixels Compared to State-of-the-Art Superpixel
    Methods", PAMI 2012.
    """
    from skimage import segmentation

    pixels = convert(np.asarray(image, np.uint8), space="lab") if image.ndim == 3 else to_map(image)
    smooth = np.atleast_3d(cv2.GaussianBlur(pixels, (0, 0), 0.8)).astype(np.float32)
    count = max(1, image.shape[0] * image.shape[1] // side**2)
    regions = segmentation.slic(
        smooth, count, compactness, max_num_iter=iterations, convert2lab=False, min_size_factor=0.3, start_label=0
    )
    return np.asarray(regions, np.int32)
