"""Dense and whole-image features."""

import sys
from importlib.util import find_spec
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, loading, node
from sightgraph_plugins.features import FeatureKind, Pyramid, build_pyramid
from sightgraph_plugins.image import resample, shape_at, to_uint8
from sightgraph_plugins.learn import unit

from .models import DEFAULT_MODEL, locate

if TYPE_CHECKING:
    from .network import Network

Device: TypeAlias = Literal["auto", "cpu", "cuda", "mps"]
Precision: TypeAlias = Literal["auto", "float32", "bfloat16"]

_MOST_PATCHES = 10_000  # Time and memory grow with their square.


def _model_version(model: str, revision: str | None, device: str, precision: str) -> str:
    if not (find_spec("torch") and find_spec("transformers")):
        command = f'{quote(sys.executable)} -m pip install "sightgraph[deep]"'
        raise ValueError(f"learned features need torch and transformers. Install them with: {command}")
    with loading():
        from .network import placement

    # A saved model is tied to the first line alone, so it can move to another device.
    return f"{locate(model, revision).revision}\n{' '.join(placement(device, precision))}"


@node(preflight=_model_version)
def features(
    image: Image,
    *,
    cell: Annotated[int, Field(ge=2, le=256)] = 14,
    per_octave: Annotated[int, Field(ge=1, le=20)] = 3,
    smallest: Annotated[int, Field(ge=1)] = 1000,
    symmetric: bool = True,
    model: str = DEFAULT_MODEL,
    revision: str | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> Pyramid:
    """A vector of length 1 for each cell of the image, from one run of the network.

    Parameters
    ----------
    cell
        The side of a cell, in the image's pixels. The image is scaled so that a cell is one of the model's patches.
        Halving it takes over four times as long.
    per_octave, smallest
        Coarser levels are averaged from the first: this many to halve the size, down to this many cells along the
        longer side. By default there are none.
    symmetric
        Let consumers mirror the grid, in place of describing the mirror image. That is nearly right.
    model
        A name on the Hugging Face hub, or a folder with its config.json and model.safetensors.
    revision
        A branch, a tag or a commit on the hub. The default model is pinned to one commit. For another, the default is
        the copy that was downloaded, or else the latest.
    device, precision
        By default CUDA or MPS if there is one, and bfloat16 where the hardware has it.

    References
    ----------
    Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", TMLR 2024.
    """
    network = _network(model, revision, device, precision)
    rows, columns = (max(1, int(side / cell + 0.5)) for side in image.shape[:2])
    grid = unit(_tokens(network, image, rows, columns)[-rows * columns :]).reshape(rows, columns, -1)

    def pooled(level: Image) -> NDArray[np.float32]:
        return unit(resample(grid, (level.shape[0] // cell, level.shape[1] // cell)))

    mirror = tuple(range(network.channels)) if symmetric else ()
    kind = FeatureKind(network.name, network.channels, cell, 1 / 256, -0.5, mirror)
    return build_pyramid(image, pooled, kind, per_octave, smallest)


@node(preflight=_model_version)
def embedding(
    image: Image,
    *,
    patches: Annotated[int, Field(ge=1, le=100)] = 16,
    model: str = DEFAULT_MODEL,
    revision: str | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> NDArray[np.float32]:
    """One vector of length 1 for the whole image: the network's class token.

    Parameters
    ----------
    patches
        The image is scaled to this many of the model's patches along its longer side.
    model, revision, device, precision
        As for `deep.features`.
    """
    rows, columns = shape_at(image.shape, patches)
    return unit(_tokens(_network(model, revision, device, precision), image, rows, columns)[0])


def _network(model: str, revision: str | None, device: str, precision: str) -> "Network":
    with loading():
        from .network import network

    return network(locate(model, revision), device, precision)


def _tokens(network: "Network", image: Image, rows: int, columns: int) -> NDArray[np.float32]:
    if rows * columns > _MOST_PATCHES:
        raise ValueError(f"{rows * columns:,} cells are over the limit of {_MOST_PATCHES:,}: shrink the image first")
    return network.tokens(resample(to_uint8(image), (rows * network.patch, columns * network.patch)))
