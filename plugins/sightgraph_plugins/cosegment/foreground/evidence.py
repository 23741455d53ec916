"""A last word on the mask, from the model and from the other photo."""

import numpy as np

from sightgraph import Flow, Map, node
from sightgraph_plugins.flow import warp_map
from sightgraph_plugins.image import blur

from ..arrays import log_odds
from .cutting import Weight

__all__ = ["pool_evidence"]


@node
def pool_evidence(
    likelihood: Map,
    other_likelihood: Map,
    alpha: Map,
    flow: Flow,
    confidence: Map,
    *,
    alpha_weight: Weight = 0.5,
    other_weight: Weight = 1.2,
) -> Map:
    """The chance of foreground, once the model has run and the other photo's opinion can be fetched through the flow.

    Parameters
    ----------
    alpha
        The model's foreground weight.
    alpha_weight
        The most that it adds to the log-odds of `likelihood`, or takes off.
    other_weight
        The weight of the other photo's log-odds, where `confidence` is 1.
    """
    # The two outlines never quite coincide, so the other's is blurred.
    carried = log_odds(blur(warp_map(other_likelihood, flow), 0.01 * max(flow.shape[:2])))
    odds = log_odds(likelihood) + alpha_weight * (2 * alpha - 1) + other_weight * confidence * carried
    return np.asarray(1 / (1 + np.exp(-odds)), np.float32)
