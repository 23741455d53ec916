"""A photo's candidate segments, whatever made them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, Many, Segments, node
from sightgraph_plugins.image import resample


@dataclass(frozen=True, eq=False)
class Pool:
    """S segments that may overlap, each a union of N disjoint atoms. Sums over segments are so matrix products.

    Attributes
    ----------
    atoms : H×W int32
        From 0 to N − 1, none missing.
    members : S×N bool
    wholeness : S float32
        How much each looks like one whole thing, or 0 where nothing has judged that.
    """

    atoms: Labels
    members: NDArray[np.bool_]
    wholeness: NDArray[np.float32]

    @classmethod
    def unjudged(cls, atoms: Labels, members: NDArray[np.bool_]) -> "Pool":
        return cls(atoms, members, np.zeros(len(members), np.float32))

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, rows: NDArray[Any]) -> "Pool":
        return replace(self, members=self.members[rows], wholeness=self.wholeness[rows])

    def sums(self, by_atom: NDArray[Any]) -> NDArray[np.float32]:
        """Each segment's total of a table with a row for each atom."""
        return np.asarray(self.members.astype(np.float32) @ by_atom.astype(np.float32, copy=False))

    def shares(self) -> NDArray[np.float32]:
        """The share of the photo that each atom covers."""
        return (np.bincount(self.atoms.ravel()) / self.atoms.size).astype(np.float32)

    def intersections(self) -> NDArray[np.float32]:
        """The share of the photo that each two segments have in common. The diagonal holds their areas."""
        return self.sums((self.members * self.shares()).T)


@node
def to_pool(segments: Labels | Segments) -> Pool:
    """The regions of a segmentation, or the masks of one photo, as candidates. Any background is one of them."""
    if not isinstance(segments, Segments):
        atoms, _ = _common_atoms([segments])
        return Pool.unjudged(atoms, np.eye(atoms.max() + 1, dtype=bool))
    if len(segments) == 0:
        return Pool.unjudged(np.zeros((1, 1), np.int32), np.zeros((0, 1), bool))
    if (segments.shapes != segments.shapes[0]).any():
        raise ValueError("the masks have different sizes, so they are not of one photo")
    atoms, pixels = _common_atoms(map(segments.mask, range(len(segments))))
    return Pool.unjudged(atoms, np.array([segments.mask(row).ravel()[pixels] for row in range(len(segments))]))


@node
def join_pools(
    image: Image | Channels, pools: Many[Pool], *, smallest: Annotated[float, Field(ge=0, le=1)] = 0.0
) -> Pool:
    """The distinct segments of several pools, in the pixels of `image`.

    Parameters
    ----------
    smallest
        Segments that cover no more than this share of the photo are left out.
    """
    parts = list(pools.values())
    if not parts:
        raise ValueError("there are no segmentations to join")
    layers = [resample(part.atoms, image.shape, nearest=True) for part in parts]
    atoms, pixels = _common_atoms({id(layer): layer for layer in layers}.values())
    members = np.concatenate(
        [part.members[:, layer.ravel()[pixels]] for part, layer in zip(parts, layers, strict=True)]
    )
    firsts = {row.tobytes(): index for index, row in reversed(list(enumerate(members)))}
    pool = Pool.unjudged(atoms, members[sorted(firsts.values())])
    return pool[pool.sums(pool.shares()) > smallest]


def _common_atoms(layers: Iterable[NDArray[Any]]) -> tuple[Labels, NDArray[np.intp]]:
    """The coarsest labels that no layer's borders cut, and the flat index of a pixel of each."""
    codes: Any = None
    for layer in layers:
        layer = layer.astype(np.int64) - layer.min()
        codes = _numbered(layer if codes is None else codes * (layer.max() + 1) + layer)
    pixels = np.empty(codes.max() + 1, np.intp)
    pixels[codes.ravel()] = np.arange(codes.size)
    return codes.astype(np.int32), pixels


def _numbered(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rank of each code among the distinct ones."""
    if codes.max() > 16 * codes.size:
        return np.unique(codes, return_inverse=True)[1].astype(np.int64)
    return np.asarray((np.bincount(codes.ravel()) > 0).cumsum()[codes] - 1)
