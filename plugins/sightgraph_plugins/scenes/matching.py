"""Each segment's best matches."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Table, node
from sightgraph_plugins.image import blur

from .indexing import GRID, TEXTURE_GRID, Scene, SceneIndex
from .judges import Family, shipped
from .stacks import Stack, cell_shares

_TYPICAL = 200  # Distances are measured against their mean over this many nearest photos, whatever the stack's size.
_PEERS = 12
_MARKDOWN = 3
_PHOTOS_AT_ONCE = 64


@node
def match_segments(
    segments: Labels,
    scene: Scene,
    stack: Stack,
    index: SceneIndex,
    *,
    count: Annotated[int, Field(ge=1)] = 10,
    judge: Family = "gist",
    slack: Annotated[float, Field(ge=1)] | None = None,
) -> Table:
    """For each segment, the photos that are most like it at the same place: `segment`, `key` and `distance`.

    A small fitted network joins the distances within the segment, around it and over the whole photo into one, from
    0 to 1: the share of the segment where the photo is expected to show another kind of thing.

    Parameters
    ----------
    count
        How many matches to list for each segment, best first.
    judge
        The features that the network was fitted with. `learned` suits those of DINOv2 models.
    slack
        Marks down a photo whose features are over this many times as far as the nearest one's. With features that
        can be trusted, this keeps the judge sensible on scenes unlike those that it was fitted on.

    Notes
    -----
    The paper searches the whole collection again. This searches the stack, so its time does not grow with the
    collection.
    """
    names, compact = np.unique(segments, return_inverse=True)
    cues = match_cues(compact.reshape(segments.shape), scene, stack, index)
    distances = shipped("matches", judge).chances(cues)
    if slack is not None:
        excess = cues[..., 0] - cues[..., 0].min(axis=1, keepdims=True) - math.log(slack)  # That cue is a logarithm.
        distances = 1 - (1 - distances) * np.exp(-_MARKDOWN * excess.clip(0))
    best = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return Table(
        {
            "segment": np.repeat(names, best.shape[1]),
            "key": [index.keys[number] for number in stack.numbers[best.ravel()]],
            "distance": np.take_along_axis(distances, best, axis=1).ravel(),
        }
    )


def match_cues(segments: NDArray[Any], scene: Scene, stack: Stack, index: SceneIndex) -> NDArray[np.float32]:
    """Segments × photos × cues, for segments that are numbered from 0 without gaps."""
    shares = cell_shares(segments)
    sizes = shares.sum(axis=1, keepdims=True)
    masks = shares / sizes
    around = np.array([blur(mask.reshape(GRID, GRID), 2.5).ravel() for mask in masks])
    gists = index.gists[stack.numbers]
    inside, whole = masks @ stack.volume, np.abs(gists - scene.gist).mean(axis=1)[None]
    blocks = np.split(stack.numbers, range(_PHOTOS_AT_ONCE, len(gists), _PHOTOS_AT_ONCE))
    theirs = np.concatenate([_moments(masks, index.cells[block]) for block in blocks], axis=2)
    ours = _moments(masks, scene.cells[None])
    pooled = _gaps(theirs - ours)
    overall = stack.volume.mean(axis=1, keepdims=True)
    direct = _relative([*inside, *masks @ stack.volume**2, *around @ stack.volume, *overall, whole, *pooled])

    # A good match is also like the other good matches.
    peers = np.argsort(direct.mean(axis=2), axis=1, kind="stable")[:, :_PEERS]
    usual = np.take_along_axis(theirs, peers[None, :, :, None], axis=2).mean(axis=2, keepdims=True)
    evened = gists / gists.mean(axis=1, keepdims=True).clip(1e-6)  # Without the overall contrast.
    settings = np.array([np.abs(gists - gists[row].mean(axis=0)).mean(axis=1) for row in peers])
    layouts = np.array([np.abs(evened - evened[row].mean(axis=0)).mean(axis=1) for row in peers])
    indirect = _relative([*_gaps(theirs - usual), *_gaps(theirs[1:]), settings, layouts])

    heights = masks @ np.repeat((np.arange(GRID) + 0.5) / GRID, GRID)
    own = np.column_stack([np.sqrt(sizes), heights, direct.min(axis=1)[:, :2]])[:, None]
    their_look, our_look = _look(masks, index.textures[stack.numbers], theirs), _look(masks, scene.textures[None], ours)
    columns = direct, indirect, own, their_look, our_look, np.abs(their_look - our_look)
    return np.concatenate([np.broadcast_to(c, (*direct.shape[:2], c.shape[2])) for c in columns], 2, dtype=np.float32)


def _look(masks: NDArray[np.float32], textures: NDArray[np.uint8], moments: NDArray[Any]) -> NDArray[np.float32]:
    """Masks × photos × 39: texture and colour, which mean the same whatever the cell features are."""
    coarse = masks.reshape(len(masks), TEXTURE_GRID, -1, TEXTURE_GRID, GRID // TEXTURE_GRID).sum(axis=(2, 4))
    energies = np.swapaxes(coarse.reshape(len(masks), -1) @ textures.reshape(len(textures), TEXTURE_GRID**2, -1), 0, 1)
    level = energies.mean(axis=2, keepdims=True)
    return np.dstack([(energies - level) / (level + 10), level / 255, *moments[..., -3:] / 255])


def _moments(masks: NDArray[np.float32], cells: NDArray[np.uint8]) -> NDArray[np.float32]:
    """2 × masks × photos × channels: means and standard deviations."""
    values = cells.reshape(len(cells), GRID**2, -1).astype(np.float32)
    means = masks @ values
    return np.stack([means, np.sqrt((masks @ values**2 - means**2).clip(0))]).swapaxes(1, 2)


def _gaps(differences: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """For each moment, the size of the difference in features, in their pattern alone, in lightness and in hue."""
    features = differences[..., :-3]
    parts = features, features - features.mean(axis=-1, keepdims=True), differences[..., -3:-2], differences[..., -2:]
    return [gap for part in parts for gap in np.abs(part).mean(axis=-1)]


def _relative(distances: list[NDArray[np.float32]]) -> NDArray[np.float32]:
    table = np.dstack(np.broadcast_arrays(*distances))
    return np.asarray(np.log(0.1 + table / table[:, :_TYPICAL].mean(axis=1, keepdims=True).clip(1e-6)), np.float32)
