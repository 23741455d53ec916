"""The region process, and the MRF that joins it with the boundaries."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Many, Map, node
from sightgraph_plugins.learn import fit_kmeans, unit
from sightgraph_plugins.mrf import expand

from .merging import Hierarchy
from .patchwork import summed
from .stacks import Stack, cell_offsets, cell_shares

Share = Annotated[float, Field(ge=0, le=1)]
_SAMPLES = 256


@dataclass(frozen=True, eq=False)
class Groups:
    """`heat[r, k]`, from 0 to 1, says how far region r of `labels` matches the same photos as group k."""

    labels: Labels
    heat: NDArray[np.float32]


@node
def group_patches(
    stack: Stack,
    hierarchy: Hierarchy,
    random: np.random.Generator,
    *,
    count: Annotated[int, Field(ge=1, le=64)] = 5,
    sigma: Annotated[float, Field(ge=0.02, le=10)] = 0.2,
    matched: Annotated[float, Field(gt=0, lt=1)] = 0.2,
    within: Share = 0.5,
) -> Groups:
    """Groups patches by which photos of the stack they match, with k-means. Each region is the centre of a patch.

    Parameters
    ----------
    count
        The paper's K. There are fewer groups if there are fewer distinct patches.
    sigma
        Width of a patch's Gaussian, as a share of the image's side.
    matched
        The share of the stack that a patch matches.
    within
        A patch stops at borders of this strength.

    Notes
    -----
    The paper's patches reach across boundaries, which blurs the heat maps. Heat is a cosine here, not a dot product,
    so that tight groups are not favoured.
    """
    labels = hierarchy.regions.labels
    shares, parts = cell_shares(labels), hierarchy.joined(hierarchy.strengths < within)
    sizes = shares.sum(axis=1)
    centers = shares @ cell_offsets(np.zeros((1, 2)))[:, 0].T / sizes[:, None]
    bells = np.exp(-np.minimum(np.square(cell_offsets(centers)).sum(axis=0) / (2 * sigma**2), 30))
    distances = stack.distances(bells * summed(shares, parts)[parts])
    last = int(matched * distances.shape[1])
    matches = unit(distances <= np.partition(distances, last, axis=1)[:, last, None])
    by_area = np.searchsorted(np.cumsum(sizes), (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    return Groups(labels, (matches @ unit(fit_kmeans(matches[by_area], count, random)).T).clip(0, 1))


@node
def heat_maps(groups: Groups) -> Many[Map]:
    """A map for each group, keyed from 1."""
    return Many({str(number): heat[groups.labels] for number, heat in enumerate(groups.heat.T, 1)})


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
