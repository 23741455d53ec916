"""Taking the look of a drawing as such out of learned features, with drawings of nothing."""

from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.features import Pyramid

from .framing import Exemplar
from .indexing import Index

_DOODLE = 196  # Its side in pixels.


@node
def draw_doodles(random: np.random.Generator, *, count: Annotated[int, Field(ge=1, le=1000)] = 12) -> Many[Image]:
    """Line drawings of nothing: a few random loops and polygons each, black on white.

    Parameters
    ----------
    count
        How many drawings.
    """
    return Many({f"{number:03}": _doodle(random) for number in range(count)})


@node
def discount_style(
    exemplar: Exemplar, doodles: Many[Pyramid], index: Index, *, strength: Annotated[float, Field(ge=0)] = 0.3
) -> Exemplar:
    """A drawing's features, less what they share with drawings of nothing.

    Learned features say "this is a drawing" as loudly as what it shows, so they would find posters and graffiti.
    Each direction in which the doodles depart from the average photo is damped, the more so the further they do.

    Parameters
    ----------
    strength
        At 1, a direction is halved if the doodles' mean square along it is the variance of a channel in photos.
    """
    for kind in (exemplar.kind, *(doodle.kind for doodle in doodles.values())):
        index.require(kind, "the query")
    mean = index.background.mean[exemplar.channels]
    cells = (
        np.concatenate([index.kind.decode(doodle.cells)[:, exemplar.channels] for doodle in doodles.values()]) - mean
    )
    style = cells.T @ cells / (len(cells) * max(index.background.variance, index.kind.step**2))
    departures = np.linalg.solve(np.eye(len(mean)) + strength * style, (exemplar.views - mean).reshape(-1, len(mean)).T)
    return replace(exemplar, views=mean + departures.T.reshape(exemplar.views.shape).astype(np.float32))


def _doodle(random: np.random.Generator) -> Image:
    """Each loop is a circle in the complex plane plus fading harmonics. The first is the largest."""
    paper, thickness = np.full((_DOODLE, _DOODLE, 3), 255, np.uint8), int(random.integers(1, 4))
    harmonics = np.array([-4, -3, -2, -1, 2, 3, 4, 5])
    for number in range(random.integers(2, 8)):
        turns = np.linspace(0, 2 * np.pi, random.choice([5, 7, 60])) + random.uniform(0, 2 * np.pi)
        wobble = random.normal(0, 0.25, (len(harmonics), 2)) @ [1, 1j] / abs(harmonics)
        loop = np.exp(1j * turns) + np.exp(1j * np.outer(turns, harmonics)) @ wobble
        centre = 0.5 + random.uniform(-0.28, 0.28, 2) * (number > 0)
        points = _DOODLE * (centre + np.column_stack([loop.real, loop.imag]) / (3 + 2 * number))
        cv2.polylines(paper, [points.astype(np.int32)], False, (0, 0, 0), thickness, cv2.LINE_AA)
    return paper
