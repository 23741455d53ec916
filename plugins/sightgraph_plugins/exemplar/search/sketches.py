"""Bridging the gap between a line drawing and a photo."""

from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, node
from sightgraph_plugins.image import resample, resize

from .framing import Exemplar
from .indexing import Index

_FAINTEST_INK = 4  # Grey levels below the paper.


@node
def clean_sketch(image: Image, *, longest: Annotated[int, Field(ge=16)] = 512) -> Image:
    """A drawing as black strokes on white, whatever its ink and paper. The size stays the same.

    Parameters
    ----------
    longest
        The size at which the paper's shade is estimated. Shadows that are much wider than a stroke are removed.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    small = cv2.cvtColor(resize(image, longest=longest), cv2.COLOR_RGB2GRAY)
    reach = max(small.shape) // 24 * 2 + 3
    detail = small.astype(np.float32) - cv2.medianBlur(small, min(reach, 255))
    if np.sum(detail**3) > 0:  # Strokes are the rare, large departures from their surroundings.
        grey, small = 255 - grey, 255 - small
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    paper = np.maximum(paper, np.uint8(np.quantile(paper, 0.9) / 2))  # Anything darker is filled in, not shaded.
    ink = cv2.subtract(resample(np.asarray(paper, np.uint8), grey.shape), grey)
    threshold, _ = cv2.threshold(ink, 0, 255, cv2.THRESH_OTSU)
    strokes = ink[ink > max(threshold, _FAINTEST_INK)]
    if not strokes.size:
        raise ValueError("the sketch is blank: it has no strokes to search for (transparency counts as white)")
    full, grain = float(np.median(strokes)), threshold / 2
    shades = 255 - 255 * ((np.arange(256) - grain) / (full - grain)).clip(0, 1)
    return np.asarray(cv2.cvtColor(cv2.LUT(ink, shades.astype(np.uint8)), cv2.COLOR_GRAY2RGB), np.uint8)


@node
def relax_sketch(
    exemplar: Exemplar,
    index: Index,
    *,
    blanks: Annotated[float, Field(ge=0, le=1)] = 0.2,
    signs: Annotated[float, Field(ge=0, le=1)] = 0.7,
) -> Exemplar:
    """A drawing's features, moved towards the average photo's where they say more about drawing than about things.

    Parameters
    ----------
    blanks
        How much an empty cell counts. Bare paper mostly means "anything here", and not "clear sky here".
    signs
        How much the channels count that tell dark-on-light from light-on-dark, if the features name them. A stroke
        has both edges, so at 1 it favours wires and spokes over the outlines of solid things.
    """
    index.require(exemplar.kind, "the query")
    mean = index.background.mean[exemplar.channels]
    fullness = np.abs(exemplar.views).sum(axis=3, keepdims=True) / max(np.abs(mean).sum(), np.float32(1e-9))
    departures = exemplar.views + np.float32(1 - blanks) * (1 - fullness).clip(0) * mean - mean
    return replace(exemplar, views=mean + departures * exemplar.kind.sign_weights(signs)[exemplar.channels])
