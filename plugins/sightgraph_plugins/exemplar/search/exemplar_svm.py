"""The Exemplar-SVM: one query against the hardest windows of many photos."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, node
from sightgraph_plugins.learn import fit_svm

from .framing import Exemplar
from .indexing import Index
from .scanning import Hits, Overhang, scan_levels, window_features
from .templates import Template

_NEAR_COPY = 0.4  # A window that reaches this share of the query's own score shows the same thing.


@node
def train_svm(
    exemplar: Exemplar,
    start: Template,
    hits: Hits,
    index: Index,
    work: Work,
    negatives: Index | None = None,
    *,
    flips: bool = True,
    overhang: Overhang = 0.2,
    cost: Annotated[float, Field(gt=0)] = 0.001,
    positive_cost: Annotated[float, Field(gt=0)] = 5.0,
    rounds: Annotated[int, Field(ge=1)] = 3,
    photos: Annotated[int, Field(ge=1)] = 200,
    windows: Annotated[int, Field(ge=1)] = 1000,
    spare: Annotated[float, Field(ge=0, lt=1)] = 0.1,
    blend: Annotated[float, Field(ge=0, le=1)] = 0.0,
) -> Template:
    """A linear SVM with the query's views as its positives, and mined windows as its negatives.

    The first negatives are the best windows of `start`, whose scan of `index` is `hits`. Each later round scans
    other photos with the SVM so far, adds the windows that score above −1, and solves again from the last solution.

    Parameters
    ----------
    flips, overhang
        As in `scan_index`.
    cost
        The C of each negative.
    positive_cost
        The C of all the views together.
    rounds
        How many times negatives are added.
    photos
        The most photos that a round scans.
    windows
        The most negatives that a round adds.
    spare
        Without `negatives`, the searched photos serve, except for this share that `start` ranks first and any
        near copies of the query. True matches among the negatives would teach the SVM to reject them. If no photo
        is left, the result is `start`.
    blend
        The share of `start` in the result, once it is scaled to the length of the SVM's weights. It steadies the
        search for a drawing, whose views are unlike any photo.

    References
    ----------
    Malisiewicz, Gupta and Efros, "Ensemble of Exemplar-SVMs for Object Detection and Beyond", ICCV 2011.
    Shrivastava, Malisiewicz, Gupta and Efros, "Data-driven Visual Similarity for Cross-domain Image Matching",
    SIGGRAPH Asia 2011.
    """
    count = len(exemplar.views)
    features = (exemplar.views - start.mean).reshape(count, -1)
    if negatives is None or np.array_equal(negatives.background.mean, index.background.mean):  # The same photos.
        own_score = float(np.mean(features @ start.weights.ravel()))
        source, pool = index, _unlike_photos(hits, index, spare, start.bias + _NEAR_COPY * own_score)
    else:
        index.require(negatives.kind, "the set of negatives")
        source, pool = negatives, np.arange(len(negatives))
    if not len(pool):
        return start
    stride = math.ceil(len(pool) / photos)
    template, duals, held = start, np.zeros(count), np.empty(0, np.int64)
    for turn in range(rounds):
        if turn == 0 and source is index:
            found = hits[np.isin(hits.photos(index), pool)]
        else:
            levels = np.flatnonzero(np.isin(source.levels[:, 0], pool[turn % stride :: stride]))
            [found] = scan_levels([template], source, levels, work, flips=flips, overhang=overhang)
        if turn:
            found = found[(found.scores > -1) & ~np.isin(_identities(found), held)]
        if not (found := found[:windows]):
            continue
        features = np.concatenate([features, window_features(template, source, found).reshape(len(found), -1)])
        held, duals = np.append(held, _identities(found)), np.pad(duals, (0, len(found)))
        positive = np.arange(len(features)) < count
        svm = fit_svm(features, positive, np.where(positive, positive_cost / count, cost), duals=duals)
        template, duals = replace(start, weights=svm.weights.reshape(start.weights.shape), bias=svm.bias), svm.duals
    scale = blend * float(np.linalg.norm(template.weights) / max(np.linalg.norm(start.weights), np.float32(1e-9)))
    weights = np.float32(1 - blend) * template.weights + np.float32(scale) * start.weights
    return replace(template, weights=weights, bias=(1 - blend) * template.bias + scale * start.bias)


def _unlike_photos(hits: Hits, index: Index, spare: float, highest: float) -> NDArray[np.int64]:
    best = hits.best_of_each_photo(index)
    rest = best[math.ceil(spare * len(best)) :]
    return np.sort(rest[rest.scores < highest].photos(index))


def _identities(hits: Hits) -> NDArray[np.int64]:
    """One number for each distinct window."""
    return np.asarray(hits.windows @ [1 << 33, 1 << 17, 2, 1], np.int64)
