"""Fitting maps to matched patches, many of which are wrong. Points are in cells."""

import cv2
import numpy as np

from sightgraph import Homography

from .patches import Points
from .warping import UNIT_CORNERS, project, unit_to_grid

_FEWEST = 8  # Matches to fit anything to.
_VOTE = 3  # Cells by which the shifts of two matches may differ, and still support each other.
_MOST_STRETCH = 1.4  # Beyond this, another pair of pyramid levels fits better.
_LEVER = 8  # Cells from the middle of the matches, at which a map is held to a similarity.


def fit_affine(source: Points, target: Points, rigidity: int = 0) -> tuple[int, Homography]:
    """How many matches fit one affine map that is close to a shift, and that map.

    A vote for the shift comes first, so that RANSAC succeeds even if only a few matches in a hundred are right.
    With `rigidity`, four points around the matches, each counted so often, are asked to follow the nearest similarity.
    """
    if len(source) >= _FEWEST:
        x, y = (target - source).T.astype(np.float32)
        alike = (abs(x[:, None] - x) <= _VOTE) & (abs(y[:, None] - y) <= _VOTE)
        voters = alike[alike.sum(axis=1).argmax()]
        near = np.maximum(abs(x - x[voters].mean()), abs(y - y[voters].mean())) <= 2 * _VOTE
        if near.sum() >= _FEWEST:
            affine, inliers = cv2.estimateAffine2D(source[near], target[near], ransacReprojThreshold=1, maxIters=200)
            if affine is not None and rigidity:
                affine = _stiffened(source[near][inliers.ravel() > 0], target[near][inliers.ravel() > 0], rigidity)
            if affine is not None and np.isfinite(affine).all() and np.linalg.det(affine[:, :2]) > 0:
                most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
                if max(most, 1 / least) <= _MOST_STRETCH:
                    return int(inliers.sum()), np.vstack([affine, [0, 0, 1]])
    return 0, np.eye(3)


def fit_correction(
    source: Points, target: Points, shape: tuple[int, ...], tolerance: float = 0.5, anchors: int = 3
) -> Homography:
    """The homography behind small moves on a grid of this shape, or the identity if they agree on none.

    The grid's corners, each counted `anchors` times, are asked to move with the average inlier. That settles what
    the matches leave open when they lie along a tower or a skyline.
    """
    if len(source) >= _FEWEST:
        _, inliers = cv2.findHomography(source, target, cv2.USAC_MAGSAC, tolerance, maxIters=500)
        if inliers is not None and inliers.sum() >= _FEWEST:
            source, target = source[inliers.ravel() > 0], target[inliers.ravel() > 0]
            corners = np.tile(project(unit_to_grid(shape), UNIT_CORNERS), (anchors, 1))
            moved = corners + np.mean(target - source, axis=0)
            correction, _ = cv2.findHomography(np.vstack([source, corners]), np.vstack([target, moved]))
            if correction is not None:
                return np.asarray(correction, np.float64)
    return np.eye(3)


def _stiffened(source: Points, target: Points, rigidity: int) -> Points:
    """The least-squares affine map, 2×3. In the complex plane, a similarity is a straight line."""
    ours, theirs = source @ [1, 1j], target @ [1, 1j]
    around = ours.mean() + _LEVER * np.tile([1, 1j, -1, -1j], rigidity)
    ours, theirs = np.append(ours, around), np.append(theirs, np.polyval(np.polyfit(ours, theirs, 1), around))
    solution = np.linalg.lstsq(np.column_stack([ours.real, ours.imag, np.ones(len(ours))]), theirs)[0]
    return np.array([solution.real, solution.imag], np.float64)
