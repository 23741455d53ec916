"""One side of one pair against its ground truth: flow accuracy, mask IoU and correct keypoints."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Flow, Image, Labels, Mask, Table, node
from sightgraph_plugins.flow import known, positions

from .label_maps import VOID, is_void

Tolerance = Annotated[float, Field(ge=0)]


@node
def flow_accuracy(flow: Flow, truth: Flow, target: Image | Flow, *, tolerance: Tolerance = 0.05) -> float:
    """The share of the pixels with known true flow whose vector ends near the true one. Unknown flow is wrong.

    Parameters
    ----------
    target
        The image that the flow points into, or the flow back from it. Only its size counts.
    tolerance
        How near, as a share of the target's longer side.

    References
    ----------
    Taniai, Sinha and Sato, "Joint Recovery of Dense Correspondence and Cosegmentation in Two Images", CVPR 2016.
    """
    _check_size("flow", flow, truth)
    judged = known(truth)
    if not judged.any():
        raise ValueError("the true flow is unknown at every pixel")
    errors = np.hypot(*(flow[..., part][judged] - truth[..., part][judged] for part in (0, 1)))
    return float(np.mean(errors <= tolerance * max(target.shape[:2])))


@node
def mask_iou(mask: Mask, truth: Mask | Labels) -> float:
    """The pixels in both masks, as a share of those in either. Two empty masks score 0.

    Parameters
    ----------
    truth
        As `Labels`, every class is the object, and 255 among small class numbers is not scored.
    """
    _check_size("mask", mask, truth)
    if truth.dtype != bool:
        judged = truth != VOID if is_void(truth) else slice(None)
        mask, truth = mask[judged], truth[judged] > 0
    return int(np.count_nonzero(mask & truth)) / max(int(np.count_nonzero(mask | truth)), 1)


@node
def pck(points: Table, truth: Table, *, tolerance: Tolerance = 0.1) -> float:
    """The share of keypoints that lie near their partner, which is in the same row of `truth`.

    A row of `truth` with an empty cell is a hidden part, and does not count. A point that is NaN is wrong.

    Parameters
    ----------
    tolerance
        How near, as a share of the longer side of the box round the true keypoints.

    References
    ----------
    Ham, Cho, Schmid and Ponce, "Proposal Flow", CVPR 2016.
    """
    return share_correct(positions(points), positions(truth), tolerance)


def share_correct(
    found: NDArray[np.float64], truth: NDArray[np.float64], tolerance: float, wanted: NDArray[np.bool_] | None = None
) -> float:
    """`pck` over the rows in `wanted`, or over all."""
    if len(found) != len(truth):
        raise ValueError(f"there are {len(found)} keypoints, but {len(truth)} partners")
    shown = np.isfinite(truth).all(axis=1)
    judged = shown if wanted is None else shown & wanted
    if not judged.any():
        raise ValueError("no keypoint has a partner")
    near = np.hypot(*(found - truth).T) <= tolerance * np.ptp(truth[shown], axis=0).max()
    return float(near[judged].mean())


def _check_size(name: str, result: NDArray[Any], truth: NDArray[Any]) -> None:
    if result.shape != truth.shape:
        sizes = [f"{values.shape[1]}×{values.shape[0]}" for values in (result, truth)]
        raise ValueError(f"the {name} is {sizes[0]} pixels, but its ground truth is {sizes[1]}")
