"""The Exemplar-SVM: one query against the hardest windows of many photos."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Work, node
from sightgraph_plugins.learn.svm import fit_svm

from .framing import Exemplar
from .indexing import Index
from .scanning import Hits, scan_levels, window_features
from .templates import Template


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
    cost: Annotated[float, Field(gt=0)] = 0.01,
    positive_cost: Annotated[float, Field(gt=0)] = 0.5,
    rounds: Annotated[int, Field(ge=1)] = 3,
    photos: Annotated[int, Field(ge=1)] = 200,
    windows: Annotated[int, Field(ge=1)] = 600,
    spare: Annotated[float, Field(ge=0, lt=1)] = 0.1,
) -> Template:
    """A linear SVM with the query's views as its positives, and mined windows as its negatives."""
    source = negatives or index
    index.require(source.kind, "the set of negatives")
    if negatives is None:
        ranked = hits.best_of_each_photo(index).photos(index)
        pool = np.sort(ranked[int(np.ceil(spare * len(ranked))) :])
    else:
        pool = np.arange(len(negatives))
    if not len(pool):
        return start
    count = len(exemplar.views)
    features = (exemplar.views - start.mean).reshape(count, -1)
    template, duals, held = start, np.zeros(count), np.empty((0, 4), np.int64)
    for turn in range(rounds):
        if turn == 0 and negatives is None:
            found = hits[np.isin(hits.photos(index), pool)]
        else:
            stride = -(-len(pool) // photos)
            levels = np.flatnonzero(np.isin(source.levels[:, 0], pool[turn % stride :: stride]))
            [found] = scan_levels([template], source, levels, work, flips=flips, overhang=0.2)
        if turn:
            found = found[found.scores > -1]
        known = set(map(tuple, held.tolist()))
        found = found[: windows + len(held)]
        found = found[np.array([tuple(window) not in known for window in found.windows.tolist()], bool)][:windows]
        if not len(found):
            continue
        features = np.concatenate([features, window_features(template, source, found).reshape(len(found), -1)])
        held, duals = np.concatenate([held, found.windows]), np.pad(duals, (0, len(found)))
        positive = np.arange(len(features)) < count
        svm = fit_svm(features, positive, np.where(positive, positive_cost / count, cost), duals=duals)
        template, duals = replace(start, weights=svm.weights.reshape(start.weights.shape), bias=svm.bias), svm.duals
    return template
