"""The colours that tell regions, boxes and classes apart in every picture."""

import zlib
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

_COUNT = 64
_FIRST = 255, 204, 0
_LEAST_LIGHTNESS, _LEAST_CHROMA = 50, 25  # Black text can be read on each colour, and none passes for grey.


@cache
def palette() -> NDArray[np.uint8]:
    """64 RGB colours, each as far as can be in CIELAB from those before it.

    References
    ----------
    Glasbey, van der Heijden, Toh and Gray, "Colour Displays for Categorical Images", Color Research and
    Application 2007.
    """
    candidates = np.vstack([_FIRST, np.mgrid[0:256:17, 0:256:17, 0:256:17].reshape(3, -1).T]).astype(np.uint8)
    lab = cv2.cvtColor(candidates[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0].round()
    distances = np.where((lab[:, 0] >= _LEAST_LIGHTNESS) & (np.hypot(*lab[:, 1:].T) >= _LEAST_CHROMA), np.inf, 0)
    chosen = []
    for _ in range(_COUNT):
        chosen.append(distances.argmax())
        distances = np.minimum(distances, np.square(lab - lab[chosen[-1]]).sum(axis=1))
    colors: NDArray[np.uint8] = candidates[chosen]
    colors.flags.writeable = False
    return colors


def color_of(label: int | str) -> tuple[int, int, int]:
    """The colour of a number or of a name, which is the same in every picture and every run."""
    number = zlib.crc32(label.encode(errors="replace")) if isinstance(label, str) else label
    red, green, blue = palette()[number % _COUNT].tolist()
    return red, green, blue
