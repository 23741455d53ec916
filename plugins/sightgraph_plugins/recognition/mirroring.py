"""A training photo's mirror image, as one more photo."""

from dataclasses import replace

import numpy as np

from sightgraph import Boxes, Image, node
from sightgraph_plugins.features import Pyramid

from .encoding import Features

__all__ = ["mirror_boxes", "mirror_features"]


@node
def mirror_features(features: Features) -> Features:
    """The features of the mirror image, without describing it. Each kind must have a rule for that."""
    template = None if features.template is None else _mirrored(features.template)
    return Features(tuple(map(_mirrored, features.local)), template)


@node
def mirror_boxes(boxes: Boxes, image: Image) -> Boxes:
    """Where the boxes of `image` lie in its mirror image."""
    x0, y0, x1, y1 = boxes.corners.T
    return replace(boxes, corners=np.stack([image.shape[1] - x1, y0, image.shape[1] - x0, y1], axis=1))


def _mirrored(pyramid: Pyramid) -> Pyramid:
    if not pyramid.kind.mirror:
        raise ValueError(f"`{pyramid.kind.name}` features cannot be mirrored: describe the mirror image instead")
    levels = np.split(np.arange(len(pyramid.cells)), np.cumsum(pyramid.shapes.prod(axis=1))[:-1])
    order = [level.reshape(shape)[:, ::-1].ravel() for level, shape in zip(levels, pyramid.shapes, strict=True)]
    return replace(pyramid, cells=pyramid.cells[np.concatenate(order)].take(pyramid.kind.mirror, axis=1))
