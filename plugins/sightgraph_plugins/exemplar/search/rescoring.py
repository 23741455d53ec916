"""A second look at the best windows, which lets parts move and discounts contrast."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, node

from .indexing import Index
from .scanning import Hits, window_features
from .templates import Template

_WINDOWS_AT_ONCE = 64
_MOVES = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1)]


@node
def rescore_hits(
    hits: Hits,
    template: Template,
    index: Index,
    work: Work,
    *,
    windows: Annotated[int, Field(ge=0)] = 700,
    part: Annotated[float, Field(gt=0)] = 2.5,
    stiffness: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.7,
    signs: Annotated[float, Field(ge=0, le=1)] = 1.0,
) -> Hits:
    """Windows scored by their cosine with the template, after each part of it has moved by up to a cell.

    A linear score favours windows with strong features of any kind, so the same few photos turn up for every
    query: the cosine stops that. The moves forgive a drawing's proportions and a change of viewpoint.

    Parameters
    ----------
    windows
        How many of the best windows are scored again, besides the best one of each photo. The rest are dropped.
    part
        The σ of a part, in cells. There is one part around each cell, and they overlap.
    stiffness
        What a move of one cell costs, in standard deviations of a part's score on noise.
    signs
        The weight of the channels that tell dark-on-light from light-on-dark, if the features name them. Which
        side of an edge is brighter often changes with the light.

    Notes
    -----
    This step is not in the paper. It is a deformable parts model whose parts are cut from the rigid template.
    """
    chosen = np.arange(len(hits)) < windows
    chosen[np.unique(hits.photos(index), return_index=True)[1]] = True
    hits = hits[chosen]
    weights = template.weights * template.kind.sign_weights(signs)[template.channels]
    weights /= max(np.linalg.norm(weights), np.float32(1e-9))
    rows, columns, _ = weights.shape
    moved = np.stack([np.pad(weights, ((1 + y, 1 - y), (1 + x, 1 - x), (0, 0))) for y, x in _MOVES], axis=-1)
    down, across = _shares(rows, part), _shares(columns, part)
    noise = np.sqrt(down**2 @ np.sum(weights**2, axis=2) @ across.T**2 / weights.size)
    costs = (stiffness * np.square(_MOVES).sum(axis=1)[:, None, None] * noise).astype(np.float32)
    faintest = np.float32(0.1 * np.sqrt(weights.size * index.background.variance) + 1e-9)

    def score(some: Hits) -> NDArray[np.float32]:
        widened = Hits((rows + 2, columns + 2), some.windows - (0, 1, 1, 0), some.scores)
        features = window_features(template, index, widened)
        inner = features[:, 1:-1, 1:-1]
        norms = np.maximum(np.sqrt(np.einsum("nyxc,nyxc->n", inner, inner)), faintest)
        products = features.transpose(1, 2, 0, 3) @ moved / norms[:, None]
        cells = np.stack(
            [products[1 + y : 1 + y + rows, 1 + x : 1 + x + columns, :, m] for m, (y, x) in enumerate(_MOVES)]
        )
        parts = across @ (down @ cells.reshape(len(_MOVES), rows, -1)).reshape(cells.shape)
        return np.asarray((parts - costs[..., None]).max(axis=0).sum(axis=(0, 1)), np.float32)

    batches = (hits[start : start + _WINDOWS_AT_ONCE] for start in range(0, len(hits), _WINDOWS_AT_ONCE))
    scores = np.concatenate([hits.scores[:0], *work.map(score, batches)])
    return replace(hits, scores=scores)[np.argsort(-scores, kind="stable")]


def _shares(length: int, sigma: float) -> NDArray[np.float32]:
    """Parts×cells along one axis. Each cell is shared out whole, so unmoved parts add up to the rigid score."""
    bell = np.exp(-0.5 * (np.subtract.outer(np.arange(length), np.arange(length)) / sigma) ** 2)
    return np.asarray(bell / bell.sum(axis=0), np.float32)
