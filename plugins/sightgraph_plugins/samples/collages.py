"""Made-up outdoor scenes: a sky, a ground, and a thing cut from a sample photo."""

from typing import Annotated, Literal, TypeAlias, get_args

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.image import resample

from .originals import Name, shared_photo

Thing: TypeAlias = Literal["cat", "cup", "face", "horse"]

_HEIGHT, _WIDTH = 192, 256
_GROUNDS: dict[Name, tuple[float, ...]] = {"grass": (0.7, 1.15, 0.45), "gravel": (1.3, 1.2, 1.0)}
# The photo, and the box of the oval that holds the thing.
_OVALS: dict[Thing, tuple[Name, tuple[int, int, int, int]]] = {
    "cat": ("chelsea", (90, 10, 400, 300)),
    "cup": ("coffee", (75, 15, 485, 395)),
    "face": ("astronaut", (150, 15, 295, 190)),
}


@node
def scene(random: np.random.Generator, *, thing: Thing = "cat", variant: int = 0) -> Image:
    """A collage of a thing under a sky. Its place, size, facing and surroundings are random.

    Parameters
    ----------
    variant
        Each number gives another scene.
    """
    canvas, (pixels, alpha) = _backdrop(random), _cutout(thing, random)
    height, width = alpha.shape
    scale = random.uniform(0.55, 0.72) * _HEIGHT / max(height, 0.85 * width)
    pose = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-10, 10), 1).astype(np.float64)
    pose[0] *= random.choice([-1, 1])
    pose *= scale
    pose[:, 2] += random.uniform((0.35, 0.5), (0.65, 0.6)) * (_WIDTH, _HEIGHT) - pose @ (width / 2, height / 2, 1)
    layer = cv2.GaussianBlur(np.dstack([pixels, alpha]), (0, 0), 0.35 / scale)  # It is about to shrink.
    placed = cv2.warpAffine(layer, pose, (_WIDTH, _HEIGHT))
    return np.asarray((canvas + (placed[..., :3] - canvas) * placed[..., 3:]).clip(0, 255), np.uint8)


@node
def scenes(random: np.random.Generator, *, count: Annotated[int, Field(ge=1, le=10_000)] = 48) -> Many[Image]:
    """A collection of `samples.scene`, in which the things take turns."""
    things = get_args(Thing)
    return Many({f"{number:03}": scene(random, thing=things[number % len(things)]) for number in range(count)})


def _backdrop(random: np.random.Generator) -> NDArray[np.float32]:
    name = list(_GROUNDS)[random.integers(len(_GROUNDS))]
    top, left = random.integers(0, (512 - 2 * _HEIGHT, 512 - _WIDTH))
    patch = resample(shared_photo(name)[top : top + 2 * _HEIGHT, left : left + _WIDTH], (_HEIGHT, _WIDTH))
    ground = (0.6 * patch + 50) * _GROUNDS[name]
    y, x = np.mgrid[:_HEIGHT, :_WIDTH][..., None] / _HEIGHT
    clouds = cv2.resize(random.uniform(0, 0.35, (5, 4)), (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]
    blue = random.uniform((70, 130, 210), (120, 170, 250))
    horizon = random.uniform(0.35, 0.55) + 0.04 * np.sin(random.uniform(2, 5) * x + random.uniform(0, 6))
    return np.where(y < horizon, blue + (250 - blue) * (y + clouds), ground).astype(np.float32)


def _cutout(thing: Thing, random: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    if thing == "horse":  # The sample is a silhouette, so it borrows the cat's fur.
        alpha = 1 - shared_photo("horse")[..., 0] / 255
        pixels = resample(shared_photo("chelsea")[:80, 190:310], alpha.shape) * (0.8, 0.55, 0.45)
    else:
        name, (x0, y0, x1, y1) = _OVALS[thing]
        y, x = np.ogrid[-1 : 1 : (y1 - y0) * 1j, -1 : 1 : (x1 - x0) * 1j]
        pixels, alpha = shared_photo(name)[y0:y1, x0:x1].astype(float), x * x + y * y < 1
    return (pixels * random.uniform(0.85, 1.15)).astype(np.float32), alpha.astype(np.float32)
