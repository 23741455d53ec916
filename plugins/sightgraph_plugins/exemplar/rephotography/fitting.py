"""Fitting maps to matched patches, many of which are wrong. Points are in cells."""

import cv2
import numpy as np

from sightgraph import Homography

from .patches import Points
from .warping import UNIT_CORNERS, project, unit_to_grid

_FEWEST = 8  # Matches to fit anything to.
_VOTE = 3  # Cells by which the shifts of two matches may differ, and still support each other.
_MOST_STRETCH = 1.4  # Beyond this, another pair of pyramid levels fits better.
_ANCHORS = 3  # How many matches each corner counts as.


def fit_affine(source: Points, target: Points) -> tuple[int, Homography]:
    """How many matches fit one affine map that is close to a shift, and that map.

    A vote for the shift comes first, so that RANSAC succeeds even if only a few matches in a hundred are right.
    """
    if len(source) >= _FEWEST:
        x, y = (target - source).T.astype(np.float32)
        alike = (abs(x[:, None] - x) <= _VOTE) & (abs(y[:, None] - y) <= _VOTE)
        voters = alike[alike.sum(axis=1).argmax()]
        near = np.maximum(abs(x - x[voters].mean()), abs(y - y[voters].mean())) <= 2 * _VOTE
        if near.sum() >= _FEWEST:
            affine, inliers = cv2.estimateAffine2D(source[near], target[near], ransacReprojThreshold=1, maxIters=200)
            if affine is not None and np.isfinite(affine).all() and np.linalg.det(affine[:, :2]) > 0:
                most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
                if max(most, 1 / least) <= _MOST_STRETCH:
                    return int(inliers.sum()), np.vstack([affine, [0, 0, 1]])
    return 0, np.eye(3)


def fit_correction(source: Points, target: Points, shape: tuple[int, ...]) -> Homography:
    """The homography behind small moves on a grid of this shape, or the identity if they agree on none.

    The grid's corners are asked to move with the average inlier. That settles what the matches leave open when
    they lie along a tower or a skyline.
    """
    if len(source) >= _FEWEST:
        _, inliers = cv2.findHomography(source, target, cv2.USAC_MAGSAC, 0.5, maxIters=500)
        if inliers is not None and inliers.sum() >= _FEWEST:
            source, target = source[inliers.ravel() > 0], target[inliers.ravel() > 0]
            corners = np.tile(project(unit_to_grid(shape), UNIT_CORNERS), (_ANCHORS, 1))
            moved = corners + np.mean(target - source, axis=0)
            correction, _ = cv2.findHomography(np.vstack([source, corners]), np.vstack([target, moved]))
            if correction is not None:
                return np.asarray(correction, np.float64)
    return np.eye(3)
