"""The photos that come with scikit-image and are free to pass on: in the public domain, or under CC0."""

from functools import cache
from importlib.resources import files
from typing import Literal, TypeAlias

from sightgraph import Image, Many, node, read_file

Name: TypeAlias = Literal["astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "horse", "rocket"]


@node
def photo(*, name: Name = "astronaut") -> Image:
    """One of scikit-image's sample photos. It needs no network."""
    return shared_photo(name).copy()


@node
def photos() -> Many[Image]:
    """Five of scikit-image's sample photos, by name."""
    names: list[Name] = ["astronaut", "camera", "chelsea", "coffee", "rocket"]
    return Many({name: photo(name=name) for name in names})


@cache
def shared_photo(name: Name) -> Image:
    image: Image = read_file(str(files("skimage") / "data" / f"{name}.{'jpg' if name == 'rocket' else 'png'}"), Image)
    return image
