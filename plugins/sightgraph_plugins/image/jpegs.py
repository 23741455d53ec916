"""The small copies of photos that indexes and models hold."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Image


def to_jpeg(image: Image, quality: int = 80) -> bytes:
    """The image as the content of a JPEG file."""
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


def from_jpeg(content: bytes | NDArray[np.uint8]) -> Image:
    """The image that `to_jpeg` was given, nearly."""
    bgr = np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR))
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
