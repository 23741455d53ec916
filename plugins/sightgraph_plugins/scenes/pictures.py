"""The composite, a sheet that shows every step, and results at the query's own size."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Map, Table, node
from sightgraph_plugins.image import blur, resample

from .grouping import Groups
from .indexing import SceneIndex
from .stacks import Stack

_TILE, _PER_ROW = 256, 5


@node
def stitch_composite(
    segments: Labels, sources: Table, index: SceneIndex, *, feather: Annotated[float, Field(ge=0, le=100)] = 1.0
) -> Image:
    """Each segment filled from the same place in its best match, which is stretched to the query's shape.

    Parameters
    ----------
    feather
        Width of the Gaussian that blends the seams, in pixels.
    """
    composite = np.zeros((*segments.shape, 3), np.float32)
    for segment, row in zip(*np.unique(sources["segment"], return_index=True), strict=True):
        photo = resample(index.photo(str(sources["key"][row])), segments.shape)
        composite += blur(segments == segment, feather)[..., None] * photo
    return np.rint(composite).clip(0, 255).astype(np.uint8)


@node
def draw_comparison(
    image: Image, boundaries: Map, segments: Labels, composite: Image, groups: Groups, stack: Stack, index: SceneIndex
) -> Image:
    """The query, its boundaries and segments, the composite beside the best whole-image match, and the heat maps."""
    shape = tuple(max(1, round(side * _TILE / max(segments.shape))) for side in segments.shape)
    outlined, parts = resample(image, shape).copy(), resample(segments, shape, nearest=True)
    outlined[(np.diff(parts, axis=0, append=parts[-1:]) != 0) | (np.diff(parts, append=parts[:, -1:]) != 0)] = 255, 0, 0
    panels = {
        "query": image,
        "boundaries": np.dstack([(255 * (1 - boundaries)).astype(np.uint8)] * 3),
        "segments": outlined,
        "composite": composite,
        "best whole-image match": index.photo(index.keys[stack.numbers[0]]),
    }
    for number, heat in enumerate(groups.heat.T, 1):
        colored = cv2.applyColorMap((255 * heat).astype(np.uint8)[groups.labels], cv2.COLORMAP_INFERNO)
        panels[f"group {number}"] = np.asarray(colored[..., ::-1], np.uint8)
    height, width = shape[0] + 24, _TILE + 6
    sheet = np.full((-(-len(panels) // _PER_ROW) * height + 6, _PER_ROW * width + 6, 3), 32, np.uint8)
    for number, (title, panel) in enumerate(panels.items()):
        top, left = number // _PER_ROW * height + 24, number % _PER_ROW * width + 6
        sheet[top : top + shape[0], left : left + shape[1]] = resample(panel, shape)
        cv2.putText(sheet, title, (left, top - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (230, 230, 230), 1, cv2.LINE_AA)
    return sheet


@node
def restore_image(image: Image, original: Image) -> Image:
    """The image at the size of `original`."""
    return resample(image, original.shape)


@node
def restore_map(values: Map, original: Image) -> Map:
    """The map at the size of `original`."""
    return resample(values, original.shape).clip(values.min(), values.max())


@node
def restore_labels(labels: Labels, original: Image) -> Labels:
    """The labels at the size of `original`."""
    return resample(labels, original.shape, nearest=True)
