"""The region process: the parts of one object are matched by the same photos."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Many, Map, node
from sightgraph_plugins.learn import fit_kmeans, unit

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
