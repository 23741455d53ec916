"""From checked alignments to a ranking, in the pixels of the originals."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sightgraph import Homography, Image, Many, Table, node
from sightgraph_plugins.boxes import CORNERS

from ..search import Frame, Index
from .alignment import Alignment, framed_box
from .warping import UNIT_CORNERS, on_grids, project


@dataclass(frozen=True)
class Placement:
    """The whole query in the index's copy of its best match. The homography is between the two as unit squares."""

    photo: Image
    homography: Homography
    trusted: bool


class Ranking(NamedTuple):
    matches: Table
    homography: Homography
    best: Placement


@node
def rank_alignments(
    alignments: Many[Alignment],
    matches: Table,
    frame: Frame,
    index: Index,
    *,
    support: Annotated[int, Field(ge=0)] = 80,
    spread: Annotated[float, Field(ge=0, le=1)] = 0.3,
) -> Ranking:
    """The matches in the order of their alignments' support, and the homography to the first, in original pixels.

    The columns are key, score (the support), x0, y0, x1, y1 (around the aligned query, cut to the photo), trusted,
    spread and search_score.

    Parameters
    ----------
    support, spread
        The least of each that a trusted alignment has.
    """
    found = sorted(alignments.values(), key=lambda alignment: -alignment.support)
    keys, searched = [each.key for each in found], dict(zip(matches["key"].tolist(), matches["score"], strict=True))
    sizes = index.sizes[[index.keys.index(key) for key in keys]]
    outlines = np.array([project(each.homography, UNIT_CORNERS) for each in found]) * sizes[:, None, ::-1]
    low = np.rint(outlines.min(axis=1)).clip(0, sizes[:, ::-1] - 1).astype(int)
    high = np.rint(outlines.max(axis=1)).clip(low + 1, sizes[:, ::-1]).astype(int)
    trusted = [each.support >= support and each.spread >= spread for each in found]
    table = Table(
        {
            "key": keys,
            "score": [each.support for each in found],
            **dict(zip(CORNERS, (*low.T, *high.T), strict=True)),
            "trusted": trusted,
            "spread": [round(each.spread, 3) for each in found],
            "search_score": [searched[key] for key in keys],
        }
    )
    (x0, y0, x1, y1), (height, width) = framed_box(frame), frame.size
    part_to_whole = np.array([[(x1 - x0) / width, 0, x0 / width], [0, (y1 - y0) / height, y0 / height], [0, 0, 1]])
    whole = found[0].homography @ np.linalg.inv(part_to_whole)
    in_pixels = on_grids(whole, frame.size, tuple(sizes[0]))
    return Ranking(table, in_pixels / in_pixels[2, 2], Placement(index.photo(keys[0]), whole, trusted[0]))
