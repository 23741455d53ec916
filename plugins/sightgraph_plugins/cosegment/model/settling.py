"""Both flows drawn towards the matches near them on which the two photos agree."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Flow, Map, Work, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import resample

from ..arrays import unit
from ..levels import bounded_level
from .descriptors import OWN_SCALE, SCALES, Descriptors
from .grids import Floats, grid_points
from .matches import standardized
from .mirroring import Flows
from .pixels import as_vectors

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_CELLS = 48  # Along the longer side of the level that is matched. Time grows with its fourth power.
_FLATTENED = 20  # Whitening evens out about so many components.
_VAGUE = 10.0  # A match that is spread over so many pixels counts half.
_ASTRIDE = 0.15  # What a match between foreground and background loses in cosine.


@node
def settle_flows(
    flow1: Flow,
    flow2: Flow,
    features1: Pyramid,
    features2: Pyramid,
    likelihood1: Map,
    likelihood2: Map,
    *,
    reaches: tuple[Positive, ...] = (30, 25, 20, 15, 15),
    softness: Annotated[float, Field(ge=0.01, allow_inf_nan=False)] = 0.045,
    window: Annotated[float, Field(ge=1, le=100)] = 18.0,
    stiffness: Positive = 0.25,
    sharing: Annotated[float, Field(ge=0, le=1)] = 0.4,
    reconciliations: Annotated[int, Field(ge=0, le=100)] = 0,
) -> Flows:
    """Both flows, bent to fit single cells. This is for features that tell an object's parts apart.

    Each cell is matched softly to the cells that look like it, lie near where its flow ends, and have a flow that
    ends near it. An affine map is then fitted around each cell, so the flow can follow a change of viewpoint that
    the model's similarities cannot.

    Parameters
    ----------
    reaches
        For each round, the deviation in pixels of the matches from the flows.
    softness
        The fall in cosine that makes a match count e times less.
    window
        The deviation of the Gaussian over which an affine map is fitted, in pixels.
    stiffness
        Higher values bring the affine maps nearer to shifts.
    sharing
        How far a cell that many others want is discounted.
    reconciliations
        How often each flow then moves halfway to the inverse of the other.
    """
    grids = [bounded_level(features, _CELLS) for features in (features1, features2)]
    chances = [resample(side, grid.shape) for side, grid in zip((likelihood1, likelihood2), grids, strict=True)]
    cosines = _cosines(grids, chances) - _ASTRIDE * _differences(chances)
    scores = np.asarray(cosines / softness, np.float32)
    return _settled([flow1, flow2], scores, chances, reaches, window, stiffness, sharing, reconciliations)


@node
def settle_on_patches(
    flow1: Flow,
    flow2: Flow,
    coarse1: Descriptors,
    coarse2: Descriptors,
    fine1: Descriptors,
    fine2: Descriptors,
    likelihood1: Map,
    likelihood2: Map,
    work: Work,
    *,
    reaches: tuple[Positive, ...] = (30, 30, 25, 20, 15, 15),
    softness: Annotated[float, Field(ge=0.01, allow_inf_nan=False)] = 0.22,
    astride: Annotated[float, Field(ge=0, le=100)] = 1.5,
    window: Annotated[float, Field(ge=1, le=100)] = 24.0,
    stiffness: Positive = 0.15,
    sharing: Annotated[float, Field(ge=0, le=1)] = 0.4,
    reconciliations: Annotated[int, Field(ge=0, le=100)] = 4,
) -> Flows:
    """As `settle_flows`, but it matches patches of cells, and so suits any features.

    A match is scored on patches of two sizes and in both directions, near the scale that the flows have found.

    Parameters
    ----------
    coarse1, coarse2, fine1, fine2
        From `describe_pair`. Large patches tell parts apart, and small ones bear a change of shape.
    softness, astride
        The fall in a match's score that makes it count e times less, and what a match between foreground and
        background loses. Both are in standard deviations.
    reaches, window, stiffness, sharing, reconciliations
        As for `settle_flows`.
    """
    flows, patches, chances = [flow1, flow2], [(coarse1, fine1), (coarse2, fine2)], []
    for likelihood, coarse in (likelihood1, coarse1), (likelihood2, coarse2):
        grid = coarse.vectors.shape[1:3]
        chances.append(resample(likelihood, tuple(max(2, round(n * min(1, _CELLS / max(grid)))) for n in grid)))

    def gains(side: int) -> Floats:
        scale, grids = _scale_of(flows[side], chances[side]), (chances[side].shape, chances[1 - side].shape)
        coarse, fine = (_gains(*pair, grids, scale) for pair in zip(patches[side], patches[1 - side], strict=True))
        return coarse + fine

    forth, back = work.map(gains, [0, 1])
    scores = (forth + back.T) / 4 - astride * _differences(chances)
    return _settled(flows, scores / softness, chances, reaches, window, stiffness, sharing, reconciliations)


def _settled(
    flows: list[Flow],
    scores: Floats,
    chances: list[Map],
    reaches: tuple[float, ...],
    window: float,
    stiffness: float,
    sharing: float,
    reconciliations: int,
) -> Flows:
    """`scores` holds the log-weight of each match between the cells of the two `chances`."""
    sizes = [flow.shape[:2] for flow in flows]
    points = [as_vectors(grid_points(chance.shape, size)) for chance, size in zip(chances, sizes, strict=True)]
    flows = [resample(flow, chance.shape) for flow, chance in zip(flows, chances, strict=True)]
    alike = np.exp((scores - scores.max()).clip(-30))
    for reach in reaches:
        forth, back = (_nearness(points[side] + flows[side], points[1 - side], reach) for side in (0, 1))
        both = alike * forth * back.T
        for side, matches in enumerate((both, both.T)):
            ends, trust = _mean_ends(matches, points[1 - side].reshape(-1, 2), sharing)
            weights = (chances[side] + 0.02) * trust.reshape(chances[side].shape)
            shifts, step = ends.reshape(points[side].shape) - points[side], max(sizes[side]) / max(weights.shape)
            flows[side] = _locally_affine(shifts, weights, window / step, stiffness)
    for _ in range(reconciliations):
        flows = _reconciled(flows, points, sizes)
    return Flows(resample(flows[0], sizes[0]), resample(flows[1], sizes[1]))


def _reconciled(flows: list[Flow], points: list[Floats], sizes: list[tuple[int, ...]]) -> list[Flow]:
    """Each flow less half of what its round trip misses. This undoes the pull of soft matches towards the middle."""
    mended = []
    for flow, back, starts, size in zip(flows, flows[::-1], points, sizes[::-1], strict=True):
        ends = ((starts + flow) * np.divide(back.shape[1::-1], size[::-1]) - 0.5).astype(np.float32)
        mended.append((flow - cv2.remap(back, ends, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)) / 2)
    return mended


def _differences(chances: list[Map]) -> Floats:
    """Between each cell of the first photo and each of the second."""
    return np.asarray(np.abs(chances[0].reshape(-1, 1) - chances[1].ravel()))


def _scale_of(flow: Flow, chance: Map) -> int:
    """The descriptors' scale that is nearest to how much a flow enlarges the likely object."""
    starts, weights = as_vectors(grid_points(chance.shape, flow.shape)), chance.ravel() ** 2 + 1e-4
    before, after = (
        np.cov(places.reshape(-1, 2).T, aweights=weights, ddof=0).trace() + 1
        for places in (starts, starts + resample(flow, chance.shape))
    )
    return int(np.abs(np.log(SCALES**2 * before / after)).argmin())


def _gains(source: Descriptors, target: Descriptors, grids: tuple[tuple[int, ...], ...], scale: int) -> Floats:
    """How far each match between two grids stands out, at the best of a scale and the two beside it."""
    own = resample(source.vectors[OWN_SCALE], grids[0])
    sources, targets = standardized(own, np.stack([resample(vectors, grids[1]) for vectors in target.vectors]))
    near = np.split(targets, len(SCALES))[max(0, scale - 1) : scale + 2]
    return np.asarray(np.max([sources @ rows.T for rows in near], axis=0).clip(0))


def _cosines(grids: list[Floats], chances: list[Map]) -> Floats:
    """Between the cells of the two photos, with less say for what is common all over the objects."""
    cells = _placeless(grids, chances)
    objects = np.concatenate([own * np.sqrt(c.reshape(-1, 1) + 1e-4) for own, c in zip(cells, chances, strict=True)])
    variances, axes = np.linalg.eigh(objects.T @ objects)
    variances = variances.clip(0) / (variances[-1] + 1e-9)
    whitening = axes / np.sqrt(variances + variances[-_FLATTENED:][0] + 1e-4)
    return unit(cells[0] @ whitening) @ unit(cells[1] @ whitening).T


def _placeless(grids: list[Floats], chances: list[Map]) -> list[Floats]:
    """The cells, less the directions in which the backgrounds change with place. A transformer's cells know theirs."""
    cells = [unit(grid.reshape(-1, grid.shape[2])) for grid in grids]
    places = np.concatenate([as_vectors(grid_points(c.shape, (2, 2))).reshape(-1, 2) - 1 for c in chances])
    chance = np.concatenate([c.reshape(-1, 1) for c in chances])
    terms = np.hstack([places, places**2, places**3, chance, np.ones_like(chance)]) * (1.1 - chance)
    trends = np.linalg.pinv(terms)[:4] @ (np.concatenate(cells) * (1.1 - chance))
    axes = np.linalg.qr(trends.T)[0]
    return [unit(own - own @ axes @ axes.T) for own in cells]


def _nearness(ends: Floats, targets: Floats, reach: float) -> Floats:
    """From each end to each point of a grid. The product of both directions' is a Gaussian of deviation `reach`."""
    x, y = (
        np.exp(-(((ends[..., axis].reshape(-1, 1) - line) / reach) ** 2 / 4).clip(0, 9))
        for axis, line in enumerate((targets[0, :, 0], targets[:, 0, 1]))
    )
    return np.asarray((y[:, :, None] * x[:, None]).reshape(len(x), -1), np.float32)


def _mean_ends(matches: Floats, targets: Floats, sharing: float) -> tuple[Floats, Floats]:
    """The mean of each row's targets, and a weight that is high if they lie together and no other row wants them."""
    demand = matches.sum(axis=0)
    shares = matches * demand**-sharing
    shares /= shares.sum(axis=1, keepdims=True)
    ends = shares @ targets
    spread = (shares @ (targets**2).sum(axis=1) - (ends**2).sum(axis=1)).clip(0)
    mutual = np.einsum("ij,ij->i", shares, matches / demand)
    return ends, np.sqrt(mutual + 1e-8) / (1 + spread / _VAGUE**2)


def _locally_affine(shifts: Floats, weights: Floats, window: float, stiffness: float) -> Floats:
    """At each cell, the value of the plane that fits the weighted shifts in a Gaussian window around it."""

    def around(values: np.ndarray) -> np.ndarray:
        planes = (weights[..., None, None] * values).reshape(*weights.shape, -1)
        return np.reshape(cv2.GaussianBlur(planes, (0, 0), window, borderType=cv2.BORDER_CONSTANT), values.shape)

    basis = np.dstack([np.ones(weights.shape), *np.indices(weights.shape) / window])[..., None]
    moments, sums = around(basis * basis.swapaxes(2, 3)), around(basis * shifts[..., None, :])
    moments += moments[..., :1, :1] * np.diag([0, stiffness, stiffness])
    return np.asarray((basis * np.linalg.solve(moments, sums)).sum(axis=2), np.float32)
