"""The few principal channels in which the detector sees features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph_plugins.features import FeatureKind, Pyramid, require_kind

SPREAD = 30.0  # The standard deviation of the strongest channel, so that a signed byte holds it.


@dataclass(frozen=True)
class Basis:
    """Turns a cell `x` of `kind` into `(x - mean) @ axes`, strongest channel first.

    A mirror multiplies each new channel by its entry in `signs`, which is empty if mirror images are not wanted.
    """

    kind: FeatureKind
    mean: NDArray[np.float32]
    axes: NDArray[np.float32]
    signs: NDArray[np.float32]

    def project(self, pyramid: Pyramid) -> NDArray[np.int8]:
        """The pyramid's cells in the new channels."""
        require_kind(self.kind, "the model was trained on", pyramid.kind, "the photo has")
        cells = pyramid.cells.astype(np.float32) @ (self.axes * np.float32(self.kind.step))
        cells += (self.kind.offset - self.mean) @ self.axes
        return np.asarray(np.rint(cells, out=cells).clip(-127, 127, out=cells), np.int8)

    def sides(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """N×rows×columns×channels as N×sides×rows×columns×channels: as they are, and mirrored if that is wanted."""
        if not len(self.signs):
            return windows[:, None]
        return np.stack([windows, self.mirrored(windows)], axis=1)

    def mirrored(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Features or weights, N×rows×columns×channels, as they are in a mirror."""
        _, _, columns, channels = windows.shape
        reverse = windows.take(np.arange(columns)[::-1], axis=2)
        reverse *= np.tile(self.signs[:channels], (columns, 1))
        return reverse


def fit_basis(pyramids: list[Pyramid], channels: int, flips: bool) -> Basis:
    """The principal components of cells and their mirror images, each of which is even or odd under a mirror."""
    kind = pyramids[0].kind
    cells = kind.decode(np.concatenate([pyramid.cells[::5] for pyramid in pyramids])).astype(float)
    mirror = np.eye(kind.channels)[list(kind.mirror or range(kind.channels))]
    mean = (cells.mean(axis=0) + cells.mean(axis=0) @ mirror) / 2
    covariance = (cells - mean).T @ (cells - mean) / len(cells)
    signs, axes = np.linalg.eigh(mirror)
    variances = np.empty(kind.channels)
    for half in (signs < 0, signs > 0):
        variances[half], turn = np.linalg.eigh(axes[:, half].T @ covariance @ axes[:, half])
        axes[:, half] = axes[:, half] @ turn
    kept = np.argsort(-variances, kind="stable")[:channels]
    scaled = axes[:, kept] * SPREAD / max(np.sqrt(abs(variances.max())), kind.step)
    signs = np.sign(signs[kept]) if flips and kind.mirror else np.empty(0)
    return Basis(kind, mean.astype(np.float32), scaled.astype(np.float32), signs.astype(np.float32))
