"""The boundary process between whole regions, which gives closed contours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Map, kernel, node
from sightgraph_plugins.segment import RegionGraph, find_root

from .judges import Family, shipped
from .patchwork import Patchwork

_REGIONS_PER_MERGE = 7  # A round merges this share of the regions, so all rounds together take linear time.


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Regions, and for each of their `pairs` the chance that it parts two objects, as judged when it was merged."""

    regions: RegionGraph
    strengths: NDArray[np.float32]

    def lengths(self) -> NDArray[Any]:
        """Each border's length, over the root of the image's area."""
        counts = np.bincount(self.regions.border_pairs, minlength=len(self.strengths))
        return np.asarray(counts / np.sqrt(self.regions.labels.size))

    def joined(self, chosen: NDArray[np.bool_]) -> NDArray[np.int32]:
        """A number for each region, shared by those that the chosen borders connect."""
        return components(len(self.regions), self.regions.pairs[chosen])


class Round(NamedTuple):
    """One round of merging: its regions, their borders' cues and chances, and the regions of the next round."""

    patchwork: Patchwork
    cues: NDArray[np.float32]
    chances: NDArray[np.float32]
    groups: NDArray[np.int32]
    rows: NDArray[np.int64]


@node
def merge_regions(regions: RegionGraph, patchwork: Patchwork, *, judge: Family = "gist") -> Hierarchy:
    """Merges neighbours, the likeliest first, until one region is left.

    A small fitted network judges each border. It sees Spearman's rho between the two regions' rankings of the stack,
    the edges along the border, and the regions' colour, texture, size and place. Borders are judged again as regions
    grow.

    Parameters
    ----------
    judge
        The features that the network was fitted with. `learned` suits those of DINOv2 models.

    Notes
    -----
    This step is not in the paper, whose edges have gaps that labels leak through.
    """
    # The hierarchy seeds `group_patches`, whose result must not depend on what the superpixels were called.
    regions = replace(regions, names=np.arange(len(regions)))
    return Hierarchy(regions, border_strengths(patchwork, shipped("borders", judge).chances))


@node
def draw_boundaries(
    hierarchy: Hierarchy, weighed: Map, *, edge_share: Annotated[float, Field(ge=0, le=1)] = 0.7
) -> Map:
    """Each border of the hierarchy as a thin line, from 0 to 1.

    Parameters
    ----------
    edge_share
        How much of a pixel's score comes from the weighed edges beside it. The rest is its border's strength.
    """
    closed = np.zeros(weighed.size, np.float32)
    np.maximum.at(closed, hierarchy.regions.border_pixels, hierarchy.strengths[hierarchy.regions.border_pairs])
    beside = np.sqrt(cv2.dilate(weighed, np.ones((5, 5), np.uint8)))
    return np.asarray(closed.reshape(weighed.shape) * (1 - edge_share + edge_share * beside), np.float32).clip(0, 1)


def border_strengths(patchwork: Patchwork, judge: Callable[[NDArray[np.float32]], NDArray[Any]]) -> NDArray[np.float32]:
    """For each border, its chance in the round that removed it."""
    strengths = np.zeros(len(patchwork.pairs), np.float32)
    standing = rows = np.arange(len(strengths))
    for step in rounds(patchwork, judge):
        strengths[standing] = step.chances[rows]
        rows = step.rows[rows]
        standing, rows = standing[rows >= 0], rows[rows >= 0]
    return strengths


def rounds(patchwork: Patchwork, judge: Callable[[NDArray[np.float32]], NDArray[Any]]) -> Iterator[Round]:
    """Removes the weakest borders, again and again."""
    while len(patchwork.pairs):
        cues, count = patchwork.cues(), len(patchwork.sizes)
        chances = judge(cues)
        weakest = np.argsort(chances, kind="stable")[: max(1, count // _REGIONS_PER_MERGE)]
        groups = components(count, patchwork.pairs[weakest])
        merged, rows = patchwork.merged(groups)
        yield Round(patchwork, cues, chances, groups, rows)
        patchwork = merged


def components(count: int, pairs: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each of `count` items, the number of the connected set that `pairs` put it in."""
    return np.unique(_roots(np.arange(count, dtype=np.uint32), pairs), return_inverse=True)[1].astype(np.int32)


@kernel
def _roots(parents: NDArray[np.uint32], pairs: NDArray[np.int32]) -> NDArray[np.uint32]:
    for i in range(len(pairs)):
        one, other = find_root(parents, np.uint32(pairs[i, 0])), find_root(parents, np.uint32(pairs[i, 1]))
        parents[max(one, other)] = min(one, other)
    for item in range(len(parents)):  # A parent comes before its children, so it already names its root.
        parents[item] = parents[parents[item]]
    return parents
