"""From the superpixels' labels to a flow for each pixel."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Flow, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.flow import warp_map
from sightgraph_plugins.image import resample

from ..levels import nearest_level
from .descriptors import principal_axes
from .grids import Floats, grid_points
from .layers import ALPHA, LayeredGraph

_CHANNELS = 8


@node
def pixel_flow(graph: LayeredGraph, *, smoothing: Annotated[float, Field(gt=0, le=100)] = 12.0) -> Flow:
    """The flow of each pixel: a blend of the transforms around it on all layers. The foreground's count most.

    Parameters
    ----------
    smoothing
        The deviation of the blend's Gaussian weights, in pixels.

    Notes
    -----
    This and `polish_flow` take the place of the paper's pixel layer, its slowest step.
    """
    labels = graph.labels[graph.owners]
    shares = labels[..., ALPHA:] ** 2
    motions = ((labels[..., :ALPHA] - [1, 0, 0, 0]) * shares).sum(axis=0).astype(np.float32)
    weights = shares.sum(axis=(0, 2)).astype(np.float32)
    blend, total = (cv2.GaussianBlur(values[graph.regions], (0, 0), smoothing) for values in (motions, weights))
    a, b = np.moveaxis((blend / total[..., None]).view(np.complex64), -1, 0)
    return as_vectors(a * grid_points(total.shape, total.shape) + b)


@node
def polish_flow(
    flow: Flow,
    back: Flow,
    features: Pyramid,
    other_features: Pyramid,
    *,
    cells: tuple[Annotated[float, Field(gt=0)], ...] = (8, 8, 4, 4, 4),
    window: Annotated[float, Field(gt=0, le=100)] = 3.0,
    damping: Annotated[float, Field(ge=0)] = 1.0,
) -> Flow:
    """The flow moved by parts of a cell to where the features fit best, by damped Lucas-Kanade steps.

    Parameters
    ----------
    back
        The flow the other way, which gives the other image's size.
    cells
        For each step, the side in pixels of the cells that it should use.
    window
        The deviation of the Gaussian over which a step is fitted, in cells.
    damping
        How much a poor fit shortens a step, so that parts which only look alike stay where the model put them.
    """
    for cell in cells:
        source, target = nearest_level(features, flow.shape, cell), nearest_level(other_features, back.shape, cell)
        if min(source.shape[:2]) < 2:
            continue
        _, axes = principal_axes(source.reshape(-1, source.shape[2]), _CHANNELS, 0)
        grid, per_pixel = source.shape, np.divide(target.shape[1::-1], back.shape[1::-1])
        ends = (as_vectors(grid_points(grid, flow.shape)) + resample(flow, grid)) * per_pixel
        in_cells = (ends - as_vectors(grid_points(grid, grid))).astype(np.float32)
        planes = np.ascontiguousarray(np.moveaxis(target @ axes, 2, 0))
        warped = np.stack([warp_map(plane, in_cells, fill=np.nan) for plane in planes])
        step = _step(np.moveaxis(source @ axes, 2, 0), warped, window, damping)
        flow = flow + resample((step / per_pixel).astype(np.float32), flow.shape)
    return flow


def _step(source: Floats, warped: Floats, window: float, damping: float) -> Floats:
    """The shift in cells, of at most one, that brings the warped planes nearest to the source's."""
    inside = ~np.isnan(warped[0])
    warped = np.where(inside, warped, source)
    (dy, dx), error = np.gradient((source + warped) / 2, axis=(1, 2)), source - warped
    xx, xy, yy, xe, ye, misfit = (
        cv2.GaussianBlur((one * two).sum(axis=0) * inside, (0, 0), window)
        for one, two in ((dx, dx), (dx, dy), (dy, dy), (dx, error), (dy, error), (error, error))
    )
    drag = damping * misfit + 0.01 * (xx + yy).mean() + 1e-9
    xx, yy = xx + drag, yy + drag
    return np.asarray((np.dstack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy * xy)[..., None]).clip(-1, 1))


def as_vectors(points: NDArray[np.complex128]) -> Flow:
    """Points x + iy as pairs."""
    return np.dstack([points.real, points.imag]).astype(np.float32)
