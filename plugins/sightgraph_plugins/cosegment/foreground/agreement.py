"""What the two directions of a solved pair say of each other: a last word on the mask, and a confidence map."""

from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Flow, Map, Mask, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import blur, resample

from .cutting import Weight, log_odds
from .matching import level_near, windows
from .patches import squared_distances

__all__ = ["flow_confidence", "pool_evidence"]


@node
def pool_evidence(
    likelihood: Map,
    alpha: Map,
    other_alpha: Map,
    flow: Flow,
    confidence: Map,
    *,
    own_weight: Weight = 1.0,
    other_weight: Weight = 1.5,
) -> Map:
    """The chance of foreground after the model has run.

    Parameters
    ----------
    alpha, other_alpha
        The model's foreground weights in this photo and in the other.
    own_weight
        The most that `alpha` adds to the log-odds of `likelihood`, or takes off.
    other_weight
        The same for `other_alpha`, carried here by `flow`. It counts as far as `confidence` trusts the flow.
    """
    carried = _sampled(other_alpha, flow)
    odds = log_odds(likelihood) + own_weight * (2 * alpha - 1) + other_weight * confidence * (2 * carried - 1)
    return np.asarray(1 / (1 + np.exp(-odds)), np.float32)


@node
def flow_confidence(
    flow: Flow,
    round_trip: Map,
    features: Pyramid,
    other_features: Pyramid,
    likelihood: Map,
    other_alpha: Map,
    *,
    tolerance: Annotated[float, Field(gt=0)] = 0.04,
) -> Map:
    """How far to trust the flow at each pixel, from 0 to 1."""
    return np.asarray(np.exp(-((round_trip / (tolerance * max(flow.shape))) ** 2)), np.float32)


def _sampled(values: NDArray[Any], flow: Flow) -> NDArray[np.float32]:
    """`values` where the flow points, and 0 beyond their frame."""
    targets = flow + np.indices(flow.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    return np.asarray(cv2.remap(values, targets[..., 0], targets[..., 1], cv2.INTER_LINEAR), np.float32)
