"""Drawn shapes with boxes, for a detector to learn."""

import cv2
import numpy as np

from sightgraph import Boxes
from sightgraph_plugins.boxes import iou


def scene(seed):
    """A disc and a striped tile in random colours, among blots."""
    random = np.random.default_rng(seed)
    image = np.full((96, 144, 3), random.integers(20, 70, 3), np.uint8)
    for x, y in random.integers(0, (144, 96), (8, 2)).tolist():
        cv2.line(image, (x, y), (x + 12, y + int(random.integers(-9, 9))), random.integers(0, 256, 3).tolist(), 5)
    corners = []
    for name, left in zip(("disc", "tile"), random.permutation([4, 76]), strict=True):
        side, color = int(random.integers(32, 48)), random.integers(130, 220, 3)
        x, y = int(left + random.integers(16)), int(random.integers(4, 44))
        if name == "disc":
            cv2.circle(image, (x + side // 2, y + side // 2), side // 2, color.tolist(), -1)
        else:
            image[y : y + side, x : x + side] = color
            image[y : y + side : 4, x : x + side] = color + 30
        corners.append([x, y, x + side, y + side])
    return image, Boxes(corners, 1, ["disc", "tile"])


def tiled(scene, side):
    """A square of `side` scenes along each side, and their boxes."""
    photos, truths = zip(*(scene(200 + number)[:2] for number in range(side**2)), strict=True)
    shifts = [np.multiply(place[::-1], photos[0].shape[1::-1]) for place in np.ndindex(side, side)]
    corners = np.vstack([truth.corners + np.tile(shift, 2) for truth, shift in zip(truths, shifts, strict=True)])
    photo = np.vstack([np.hstack(photos[start : start + side]) for start in range(0, side**2, side)])
    return photo, Boxes(corners, labels=np.concatenate([truth.labels for truth in truths]))


def training(count):
    images, boxes = zip(*map(scene, range(count)), strict=True)
    names = [f"photo{number}" for number in range(count)]
    return {"train": dict(zip(names, images, strict=True)), "train_boxes": dict(zip(names, boxes, strict=True))}


def assert_finds_both(graph, **arguments):
    for image, truth in map(scene, (100, 101, 102)):
        found = graph.run(image=image, only=["detections"], **arguments)["detections"]
        assert (np.diff(found.scores) <= 0).all()
        for box, name in zip(truth.corners, truth.labels, strict=True):
            assert iou(box, found[found.labels == name].corners[0]) > 0.6
