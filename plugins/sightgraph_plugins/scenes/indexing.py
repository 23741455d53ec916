"""The index: all that segmenting needs to know about a collection."""

import hashlib
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.features import FeatureKind, Gist, Pyramid, require_kind, scene_gist
from sightgraph_plugins.image import convert, from_jpeg, resample, to_jpeg

from .projection import Projection, fit_projection

GRID, TEXTURE_GRID = 24, 8
FEWEST_PHOTOS = 10
_WIDE = 64  # Features with more channels than this are projected.
_PHOTOS_FOR_AXES = 256
_PHOTOS_PER_AXIS = 3  # More axes would tell single photos apart, and not kinds of thing.
_ROOT_STEP = 0.8 / 255  # Bytes of this size hold the root of any Gabor energy.
_COLOR_IN_GIST = 0.35  # Against the roots of the Gabor energies.


@dataclass(frozen=True, eq=False)
class Scene:
    """One photo, as a query or as a part of an index. Grids span the photo, whatever its shape.

    Attributes
    ----------
    fingerprint
        A digest of the original's pixels.
    gist : float32 vector
        Describes the whole photo.
    textures : 8 × 8 × 32 uint8
        The roots of the gist's energies, on a finer grid.
    cells : grid × grid × channels uint8
        The features of `kind`, and then the three channels of Lab. Wide features keep their own grid, if it is
        coarser, until they are projected.
    jpeg
        A small copy.
    """

    fingerprint: str
    gist: NDArray[np.float32]
    textures: NDArray[np.uint8]
    kind: FeatureKind
    cells: NDArray[np.uint8]
    jpeg: bytes


@dataclass(frozen=True, eq=False)
class SceneIndex:
    """The fields of N scenes, in the order of `keys`. `jpeg_starts` holds the N + 1 bounds within `jpegs`.

    With a `projection`, `cells` and `gists` are made of the projected features.
    """

    keys: tuple[str, ...]
    fingerprints: NDArray[np.bytes_]
    gists: NDArray[np.float32]
    textures: NDArray[np.uint8]
    kind: FeatureKind
    cells: NDArray[np.uint8]
    jpegs: NDArray[np.uint8]
    jpeg_starts: NDArray[np.int64]
    projection: Projection | None = None

    def check_features(self, scene: Scene) -> None:
        """Refuses a scene that cannot be compared with these."""
        require_kind(self.kind, "the index holds", scene.kind, "the query has")

    def photo(self, key: str) -> Image:
        """The small copy of a photo."""
        number = self.keys.index(key)
        start, end = self.jpeg_starts[number : number + 2]
        return from_jpeg(self.jpegs[start:end])


@node
def gist_cells(image: Image) -> Pyramid:
    """The root of the Gabor energy at 4 scales and 4 orientations, on one 24×24 grid over the image.

    Notes
    -----
    The paper keeps 8 orientations. Half as many halve the index.
    """
    energy = scene_gist(image, grid=GRID).energy.reshape(-1, 4, 8)
    between = energy[..., 1::2]
    pooled = energy[..., ::2] / 2 + (between + np.roll(between, 1, axis=2)) / 4
    kind = FeatureKind("gist", 16, 256 // GRID, _ROOT_STEP)
    return Pyramid(kind, np.array([[GRID, GRID]], np.int32), kind.encode(np.sqrt(pooled.clip(0)).reshape(-1, 16)))


@node
def describe_scene(
    original: Image, small: Image, gist: Gist, features: Pyramid, *, quality: Annotated[int, Field(ge=1, le=100)] = 75
) -> Scene:
    """What is kept of a photo. `small` is `original` at the working size, and `features` give their first level.

    Parameters
    ----------
    quality
        Of the JPEG copy that composites are made from.
    """
    digest = hashlib.sha256(repr(original.shape).encode())
    digest.update(np.ascontiguousarray(original).data)
    level = features.kind.encode(features.level(0))
    grid = np.minimum(level.shape[:2], GRID).tolist() if features.kind.channels > _WIDE else (GRID, GRID)
    cells = np.dstack([resample(level, tuple(grid)), resample(convert(small, space="lab"), tuple(grid))])
    coarse = gist.pooled(4)
    whole = np.append(np.sqrt(coarse.energy.clip(0)), _COLOR_IN_GIST * coarse.color).astype(np.float32)
    textures = (np.sqrt(gist.pooled(TEXTURE_GRID).energy.clip(0)) / _ROOT_STEP).clip(0, 255).astype(np.uint8)
    return Scene(digest.hexdigest()[:32], whole, textures, features.kind, cells, to_jpeg(small, quality))


@node
def build_index(scenes: Many[Scene], *, channels: Annotated[int, Field(ge=2, le=_WIDE)] = 24) -> SceneIndex:
    """The scenes as one value that can be saved and supplied. It takes at least 10.

    Parameters
    ----------
    channels
        Features of over 64 channels are projected on this many of the collection's principal axes, and on no more
        than one for every 3 photos.
    """
    if len(scenes) < FEWEST_PHOTOS:
        raise ValueError(f"the collection needs at least {FEWEST_PHOTOS} photos, but has {len(scenes)}")
    keys, projection = tuple(scenes), None
    if scenes[keys[0]].kind.channels > _WIDE:
        sample = keys[:: 1 + len(keys) // _PHOTOS_FOR_AXES]
        projection = fit_projection(
            [scenes[key].cells[..., :-3] for key in sample], min(channels, len(keys) // _PHOTOS_PER_AXIS)
        )
    cells, jpegs = bytearray(), bytearray()  # These grow in place, where a concatenation would double the memory.
    fingerprints, gists, textures, jpeg_starts = [], [], [], [0]
    for described in scenes.values():
        scene = _projected(described, projection)
        fingerprints.append(scene.fingerprint)
        gists.append(scene.gist)
        textures.append(scene.textures)
        cells += scene.cells.tobytes()
        jpegs += scene.jpeg
        jpeg_starts.append(len(jpegs))
    return SceneIndex(
        keys,
        np.array(fingerprints, np.bytes_),
        np.array(gists),
        np.array(textures),
        scene.kind,
        np.frombuffer(cells, np.uint8).reshape(-1, *scene.cells.shape),
        np.frombuffer(jpegs, np.uint8),
        np.array(jpeg_starts, np.int64),
        projection,
    )


@node
def project_scene(scene: Scene, index: SceneIndex) -> Scene:
    """A query in the terms of the index. Only wide features change: they are projected, and give the gist."""
    index.check_features(scene)
    return _projected(scene, index.projection)


def _projected(scene: Scene, projection: Projection | None) -> Scene:
    if projection is None:
        return replace(scene, cells=resample(scene.cells, (GRID, GRID)))
    cells = resample(np.dstack([projection(scene.cells[..., :-3]), scene.cells[..., -3:]]), (GRID, GRID))
    layout = cells.reshape(4, GRID // 4, 4, GRID // 4, -1).mean(axis=(1, 3), dtype=np.float32)[..., :-3]
    return replace(scene, gist=layout.ravel() / 255, cells=cells)
