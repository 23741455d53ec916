"""How far to trust a flow, by what the two directions of a solved pair say of each other."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Flow, Image, Map, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import blur, resample

from ..arrays import squared_distances, value_at
from .matching import windows

__all__ = ["flow_confidence"]

_GOOD_RANK = 0.03  # The share of the other photo's windows that may beat a good match.
_SURROUNDINGS = 0.1  # Of the longer side.


@node
def flow_confidence(
    flow: Flow,
    round_trip: Map,
    features: Pyramid,
    other_features: Pyramid,
    likelihood: Map,
    other: Image,
    *,
    tolerance: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.04,
    chance: Annotated[float, Field(gt=0, lt=1)] = 0.1,
    likeness: Annotated[float, Field(ge=0, le=1)] = 0.0,
) -> Map:
    """How far to trust the flow at each pixel, from 0 to 1. It is low everywhere if the photos share nothing.

    A pixel is supported if the flow back returns to it, and few windows of the other photo look more like its own
    than the one that it was sent to. Ranks make this the same for any features. Confidence needs the pixel to
    return, and support both in its surroundings and over the whole foreground.

    Parameters
    ----------
    round_trip
        The forward-backward error, in pixels.
    other
        The image that `flow` points into.
    tolerance
        The round trip's error that cuts trust to a third, as a share of the longer side.
    chance
        The mean support at which confidence is halved. Unrelated photos stay under it.
    likeness
        The foreground's mean correlation with its matches at which confidence is halved. Two unrelated
        objects of one outline can rank the same places first. At 0 only ranks count.
    """
    returns = np.exp(-((round_trip / (tolerance * max(flow.shape[:2]))).clip(0, 8) ** 2))
    (own, places), (theirs, their_places) = windows(features), windows(other_features)
    targets = ((places + 1) / 2 * flow.shape[1::-1] + value_at(flow, places)) / other.shape[1::-1] * 2 - 1
    similarities = own @ theirs.T
    chosen = squared_distances(targets.astype(np.float32), their_places).argmin(axis=1)
    # Ties count against a match, so that a blank photo earns no trust.
    matched = similarities[np.arange(len(own)), chosen]
    rivals = (similarities >= matched[:, None]).sum(axis=1) - 1
    support = value_at(returns, places) * np.exp(-rivals / len(theirs) / _GOOD_RANK)
    overall, alike = np.average([support, matched], axis=1, weights=value_at(likelihood, places) + 1e-6)
    grid = support.reshape(len(np.unique(places[:, 1])), -1)
    around = resample(blur(grid, _SURROUNDINGS * max(grid.shape)), flow.shape)
    trust = returns * around**2 / (around**2 + chance**2) * overall**3 / (overall**3 + chance**3)
    if likeness:
        trust *= 0.5 + 0.5 * np.tanh(10 * (alike - likeness))
    return np.asarray(trust, np.float32)
