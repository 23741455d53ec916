"""From the superpixels' labels to a flow for each pixel."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Flow, node

from .layers import ALPHA, LayeredGraph
from .matches import grid_points


@node
def pixel_flow(graph: LayeredGraph, *, smoothing: Annotated[float, Field(gt=0, le=100)] = 10.0) -> Flow:
    """The flow of each pixel: a blend of the transforms around it, in which the foreground's count most.

    Parameters
    ----------
    smoothing
        The deviation of the blend's Gaussian weights, in pixels.

    Notes
    -----
    This and `polish_flow` take the place of the paper's pixel layer, its slowest step.
    """
    weights = (graph.labels[:, ALPHA] ** 2).astype(np.float32)
    motions = ((graph.labels[:, :ALPHA] - [1, 0, 0, 0]) * weights[:, None]).astype(np.float32)
    blend, total = (cv2.GaussianBlur(values[graph.regions], (0, 0), smoothing) for values in (motions, weights))
    a, b = np.moveaxis((blend / total[..., None]).view(np.complex64), -1, 0)
    flow = a * grid_points(total.shape, total.shape) + b
    return np.dstack([flow.real, flow.imag]).astype(np.float32)
