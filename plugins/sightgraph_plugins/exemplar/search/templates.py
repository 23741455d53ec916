"""Linear templates, and the two that need no training."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node
from sightgraph_plugins.features import FeatureKind

from .background import Covariance
from .framing import Exemplar
from .indexing import Index


@dataclass(frozen=True)
class Template:
    """Scores a window `x` as `sum(weights * (x[..., channels] - mean)) + bias`.

    `weights` is rows×columns×channels. Cells that hang over a photo's edge count as `mean`, and so add nothing.
    """

    kind: FeatureKind
    channels: NDArray[np.intp]
    mean: NDArray[np.float32]
    weights: NDArray[np.float32]
    bias: float = 0.0

    def mirrored(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Weights or features, …×rows×columns×channels, as they are in a mirror."""
        if not self.kind.mirror:
            raise ValueError(f"`{self.kind.name}` features do not say how they mirror: set flips to false")
        order = np.searchsorted(self.channels, np.take(self.kind.mirror, self.channels))
        return windows[..., ::-1, :].take(order, axis=-1)


@node
def plain_template(exemplar: Exemplar, index: Index) -> Template:
    """The query's own features less their average, with no learning. This is the baseline to beat."""
    index.require(exemplar.kind, "the query")
    weights = exemplar.views[0] - exemplar.views[0].mean()
    mean = index.background.mean[exemplar.channels]
    return Template(exemplar.kind, exemplar.channels, mean, weights / max(np.linalg.norm(weights), np.float32(1e-9)))


@node
def whitened_template(
    exemplar: Exemplar, index: Index, negatives: Index | None = None, *, ridge: Annotated[float, Field(gt=0)] = 1.0
) -> Template:
    """The closed form (Σ + λI)⁻¹(x − μ): linear discriminant analysis of the query against all windows.

    μ and Σ are those of `negatives`, or else of `index`. A score is in standard deviations above the average
    window, so the scores of different queries can be compared.

    Parameters
    ----------
    ridge
        λ, as a multiple of the average variance of a channel.

    References
    ----------
    Hariharan, Malik and Ramanan, "Discriminative Decorrelation for Clustering and Classification", ECCV 2012.
    """
    template = plain_template(exemplar, index)
    source = negatives or index
    index.require(source.kind, "the set of negatives")
    background = source.background.select(exemplar.channels)
    covariance = Covariance(background, *template.weights.shape[:2])
    damping = ridge * max(background.variance, exemplar.kind.step**2)
    weights = covariance.solve(exemplar.views.mean(axis=0) - background.mean, damping)
    spread = np.sqrt(np.vdot(weights, covariance.times(weights) + np.float32(1e-3 * damping) * weights))
    return replace(template, mean=background.mean, weights=weights / max(spread, np.float32(1e-9)))
