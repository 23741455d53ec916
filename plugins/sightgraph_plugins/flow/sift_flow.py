"""SIFT flow: whole-pixel matches of dense SIFT, found from coarse to fine."""

from dataclasses import dataclass
from typing import Annotated, Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Flow, Image, kernel, node
from sightgraph_plugins.features import DenseSift
from sightgraph_plugins.image import AnyImage, resample

from .beliefs import propagate
from .fields import rescale

OtherImage = TypeVar("OtherImage", bound=Image | Channels)

_SIFT_LENGTH = 128
_SIFT_NORM = 512


class Pair(NamedTuple, Generic[AnyImage, OtherImage]):
    """Two images of one size."""

    image1: AnyImage
    image2: OtherImage


@dataclass(frozen=True, eq=False)
class SiftLevels:
    """Grids of descriptors, finest first and each half as wide as the last. The first has one each `step` pixels."""

    levels: tuple[NDArray[np.uint8], ...]
    step: int


@node
def common_size(
    image1: AnyImage, image2: OtherImage, *, longest: Annotated[int, Field(ge=1)]
) -> Pair[AnyImage, OtherImage]:
    """Both images stretched to one size, whose proportions lie halfway between theirs.

    Parameters
    ----------
    longest
        The pixels along the longer side. Smaller images are enlarged.
    """
    sides = np.sqrt(np.multiply(image1.shape[:2], image2.shape[:2]))
    shape = tuple(max(1, round(side)) for side in sides * longest / sides.max())
    return Pair(resample(image1, shape), resample(image2, shape))


@node
def sift_levels(sift: DenseSift, *, count: Annotated[int, Field(ge=1, le=12)] = 4) -> SiftLevels:
    """The descriptors, smoothed and halved again and again. They are not computed anew from a smaller image.

    Parameters
    ----------
    count
        The number of levels.
    """
    levels = [sift.descriptors]
    while len(levels) < count:
        colors = np.split(levels[-1], levels[-1].shape[2] // _SIFT_LENGTH, axis=2)  # OpenCV's limit on channels.
        levels.append(np.dstack([cv2.pyrDown(color) for color in colors]).astype(np.uint8, copy=False))
    return SiftLevels(tuple(levels), sift.step)


@node
def match_sift(
    source: SiftLevels,
    target: SiftLevels,
    *,
    smoothness: Annotated[float, Field(ge=0, le=1e6)] = 0.6,
    cutoff: Annotated[float, Field(ge=0, le=1e6)] = 12.0,
    pull: Annotated[float, Field(ge=0, le=1e6)] = 0.005,
    top_radius: Annotated[int, Field(ge=0, le=50)] = 10,
    radius: Annotated[int, Field(ge=0, le=50)] = 2,
    sweeps: Annotated[int, Field(ge=1)] = 4,
) -> Flow:
    """The flow from `source` to `target`, by belief propagation on each level round the flow of the level above.

    A match costs the L1 distance between descriptors of unit length, up to the median of all those tried on its level.
    That is also the cost of leaving the image.

    Parameters
    ----------
    source, target
        From images of one size.
    smoothness, cutoff
        The cost of each step by which neighbours' flows differ along an axis, and the most that this can cost.
    pull
        The cost of each step of flow along an axis, on the finest level.
    top_radius, radius
        How many steps each way are searched on the coarsest level, and on the others.
    sweeps
        Passes there and back on the finest level. Each coarser level gets twice as many.

    Notes
    -----
    Messages are tree-reweighted, which needs far fewer passes than the authors' plain propagation. Their demo's
    smoothness and cutoff are 2 and 40.

    References
    ----------
    Liu, Yuen and Torralba, "SIFT Flow: Dense Correspondence across Scenes and Its Applications", PAMI 2011.
    Kolmogorov, "Convergent Tree-Reweighted Message Passing for Energy Minimization", PAMI 2006.
    """
    if [level.shape for level in source.levels] != [level.shape for level in target.levels]:
        raise ValueError("the two images' descriptors differ in size or kind: pass both through flow.common_size")
    flow = np.zeros((*source.levels[-1].shape[:2], 2), np.int32)
    for number, (ours, theirs) in reversed(list(enumerate(zip(source.levels, target.levels, strict=True)))):
        is_top = number == len(source.levels) - 1
        if not is_top:
            flow = 2 * flow[np.arange(ours.shape[0]) // 2].take(np.arange(ours.shape[1]) // 2, axis=1)
        costs = match_costs(ours, theirs, flow, top_radius if is_top else radius)
        slope, cap, drag = _SIFT_NORM * np.array([smoothness, cutoff, pull * 2**number], float)
        flow = propagate(costs, flow, slope, cap, drag, sweeps * 2**number)
    grid, shape = flow.shape, (flow.shape[0] * source.step, flow.shape[1] * source.step)
    return rescale(flow.astype(np.float32), grid, shape, shape)


def match_costs(
    source: NDArray[np.uint8], target: NDArray[np.uint8], centres: NDArray[np.int32], radius: int
) -> NDArray[np.float32]:
    """The truncated L1 distances to the descriptors within `radius` of each centre, as `propagate` takes them."""
    costs = np.full((*source.shape[:2], 2 * radius + 1, 2 * radius + 1), np.inf, np.float32)
    counts = np.zeros(255 * source.shape[2] + 1, np.int64)
    _distances(source, target, centres, costs, counts)
    # Never 0, or two images that are mostly flat would lose the evidence that they have.
    median = max(np.searchsorted(counts.cumsum(), counts.sum() / 2), _SIFT_NORM)
    return np.minimum(costs, np.float32(median), out=costs)


@kernel
def _distances(
    source: NDArray[np.uint8],
    target: NDArray[np.uint8],
    centres: NDArray[np.int32],
    costs: NDArray[np.float32],
    counts: NDArray[np.int64],
) -> None:
    """Fills in the costs of the vectors that stay within the image, and counts how often each cost occurs."""
    height, width, count = costs.shape[:3]
    for y in range(height):
        for x in range(width):
            left, top = x + centres[y, x, 0] - count // 2, y + centres[y, x, 1] - count // 2
            for row in range(max(top, 0), min(top + count, target.shape[0])):
                for column in range(max(left, 0), min(left + count, target.shape[1])):
                    total = np.int32(0)
                    for i in range(source.shape[2]):
                        difference = np.int32(np.int32(source[y, x, i]) - np.int32(target[row, column, i]))
                        total = np.int32(total + np.int32(abs(difference)))
                    costs[y, x, row - top, column - left] = total
                    counts[total] += 1
