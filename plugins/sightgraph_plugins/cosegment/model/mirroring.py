"""Objects that face opposite ways: the second photo is mirrored for the model, and the results mirrored back."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sightgraph import Flow, Image, Map, Work, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import mirror_map

from .candidates import flow_candidates
from .descriptors import describe_pair
from .matches import match_table


class Facing(NamedTuple):
    mirrored: bool
    evidence: float
    features: Pyramid


class Flows(NamedTuple):
    first: Flow
    second: Flow


@node
def mirror_test(
    image1: Image,
    image2: Image,
    features1: Pyramid,
    features2: Pyramid,
    mirror_features: Pyramid,
    likelihood1: Map,
    likelihood2: Map,
    work: Work,
    *,
    margin: float = 0.07,
    step: Annotated[int, Field(ge=4)] = 10,
    taps: Annotated[int, Field(ge=1, le=9)] = 7,
    channels: Annotated[int, Field(ge=1)] = 8,
    outline: Annotated[float, Field(ge=0)] = 0.2,
    place: Annotated[float, Field(ge=0)] = 0.55,
) -> Facing:
    """Whether the second photo matches the first better when mirrored, and its features the better way round.

    Each way scores what its best flow candidates gain, in both directions. `evidence` is the mirrored score's
    lead, as a share of the two scores' mean.

    Parameters
    ----------
    mirror_features
        The features of the mirrored second photo.
    likelihood1, likelihood2
        The chance of foreground in the photos as they were given.
    margin
        The evidence that it takes to mirror. Symmetric objects tie, and should be left as they are. At 2 or more
        nothing is mirrored, and under −2 everything.
    step, taps, channels, outline, place
        As for `describe_pair`.
    """

    def score(mirrored: bool) -> float:
        features, likelihood = mirror_features if mirrored else features2, mirror_map(likelihood2, mirrored=mirrored)
        one, two = describe_pair(
            image1,
            image2,
            features1,
            features,
            likelihood1,
            likelihood,
            work,
            step=step,
            taps=taps,
            channels=channels,
            outline=outline,
            place=place,
        )
        found = flow_candidates(match_table(one, two), likelihood1), flow_candidates(match_table(two, one), likelihood)
        return sum(max(1e-3, candidates.scores[0]) for candidates in found)

    plain, turned = work.map(score, [False, True])
    evidence = float(2 * (turned - plain) / (turned + plain))
    return Facing(evidence > margin, evidence, mirror_features if evidence > margin else features2)


@node
def mirror_flows(flow1: Flow, flow2: Flow, *, mirrored: bool = True) -> Flows:
    """Flows to and from a second image that was `mirrored`, as flows to and from that image as it was."""
    if not mirrored:
        return Flows(flow1, flow2)
    width = flow2.shape[1]
    first, second = flow1.copy(), flow2[:, ::-1].copy()
    first[..., 0] = width - 1 - 2 * np.arange(flow1.shape[1]) - first[..., 0]
    second[..., 0] += width - 1 - 2 * np.arange(width)
    return Flows(first, second)
