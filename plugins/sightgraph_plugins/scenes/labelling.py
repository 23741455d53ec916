"""The MRF that joins the region process with the boundaries, and the segments that it gives."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Labels, node
from sightgraph_plugins.mrf import expand

from .merging import Hierarchy
from .region_process import Groups, Share


@node
def label_regions(
    groups: Groups,
    hierarchy: Hierarchy,
    *,
    smoothness: Annotated[float, Field(ge=0, le=1000)] = 2.0,
    free: Annotated[float, Field(gt=0, le=1)] = 0.5,
    outlier: Share = 0.25,
) -> Labels:
    """Each pixel's group from 1, or 0 where no group explains it: a Potts MRF over regions, by alpha-expansion.

    Parameters
    ----------
    smoothness
        The cost of a cut as long as the image's side where there is no boundary, against heat times share of the area.
    free
        The strength of border at which that cost has fallen to nothing.
    outlier
        The heat of the outlier state.
    """
    regions = hierarchy.regions
    heat = np.column_stack([np.full(len(regions), outlier), groups.heat])
    unary = (1 - heat) * (regions.sizes / regions.labels.size)[:, None]
    weights = smoothness * hierarchy.lengths() * (1 - hierarchy.strengths / free).clip(0)
    return np.asarray(expand(unary, regions.pairs, weights)[regions.labels], np.int32)


@node
def cut_segments(states: Labels, hierarchy: Hierarchy, *, certain: Share = 0.6) -> Labels:
    """The connected parts of the MRF's states, numbered from 1, largest first.

    Parameters
    ----------
    certain
        A border of this strength parts two segments even within one state, which a Potts term cannot ask for.
    """
    regions = hierarchy.regions
    state = np.empty(len(regions), np.int32)
    state[regions.labels] = states
    one, other = state[regions.pairs.T]
    parts = hierarchy.joined((one == other) & (hierarchy.strengths <= certain))
    places = np.argsort(np.argsort(-np.bincount(parts, regions.sizes), kind="stable"))
    return np.asarray((places + 1)[parts][regions.labels], np.int32)
