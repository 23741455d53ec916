"""The boundary process: the two sides of an object's boundary rank the stack differently."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Map, node
from sightgraph_plugins.image import resample
from sightgraph_plugins.segment import Edges

from .stacks import Stack, cell_offsets, unit_ranks

_POINTS, _ANGLES = 16, 8


@node
def side_contrast(stack: Stack, edges: Edges, *, sigma: Annotated[float, Field(ge=0.02, le=1)] = 0.09) -> Map:
    """(1 − rho)/2, for Spearman's rho between the stack's rankings on the two sides of a line.

    The line passes through each pixel, along its edge. Values are interpolated from 16×16 points in 8 directions.

    Parameters
    ----------
    sigma
        Width of the Gaussian whose halves are the two sides, as a share of the image's side.

    References
    ----------
    Russell, Efros, Sivic, Freeman and Zisserman, "Segmenting Scenes by Matching Image Composites", NIPS 2009.
    """
    height, width = shape = edges.orientation.shape
    squeezed = np.arctan2(np.sin(edges.orientation) / height, np.cos(edges.orientation) / width)
    nearest = np.rint(squeezed * (_ANGLES / np.pi)).astype(np.intp) % _ANGLES
    contrast = np.empty(shape, np.float32)
    for angle, masks in enumerate(_half_masks(sigma)):
        one, other = unit_ranks(stack.distances(masks)).reshape(2, _POINTS, _POINTS, -1)
        np.copyto(contrast, resample((1 - np.sum(one * other, axis=2)) / 2, shape), where=nearest == angle)
    return contrast.clip(0, 1)


@node
def weigh_edges(edges: Edges, contrast: Map) -> Map:
    """The paper's boundary score: the local detector says where edges are, and the stack says which matter."""
    return edges.strength * contrast


@lru_cache(maxsize=2)
def _half_masks(sigma: float) -> NDArray[np.float32]:
    """Angles × (one side of each point, then the other) × cells."""
    dy, dx = cell_offsets((np.indices((_POINTS, _POINTS)).reshape(2, -1).T + 0.5) / _POINTS)
    bell = np.exp(-np.minimum((dx * dx + dy * dy) / (2 * sigma**2), 30))  # Denormal numbers are slow.
    angles = np.arange(_ANGLES)[:, None, None] * np.pi / _ANGLES
    across = (dy * np.cos(angles) - dx * np.sin(angles)) * 2 * _POINTS  # Cells on the line count for little.
    return np.concatenate([bell * across.clip(0, 1), bell * (-across).clip(0, 1)], axis=1, dtype=np.float32)
