"""What the `fit_*.py` scripts share. They fit a network to standardized cues, and ship one that takes them raw."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

from sightgraph_plugins.learn import Perceptron

Network = MLPClassifier | MLPRegressor


def fit_briefly(network: Network, standard: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
    """A few epochs are meant, so it need not converge. One thread gives the same weights every time."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        network.fit(standard.astype(np.float32), targets, sample_weight=weights)


def for_raw_cues(
    matrices: Sequence[np.ndarray], biases: Sequence[np.ndarray], mean: np.ndarray, spread: np.ndarray
) -> Perceptron:
    """The first layer takes over the standardization, `(cues - mean) / spread`."""
    first = matrices[0] / spread[:, None], biases[0] - (mean / spread) @ matrices[0]
    layers = first, *zip(matrices[1:], biases[1:], strict=True)
    return Perceptron(tuple(np.vstack(layer).astype(np.float32) for layer in layers))


def named_layers(network: Perceptron, suffix: object = "") -> dict[str, np.ndarray]:
    """A network with one hidden layer, as it is saved."""
    hidden, output = network.layers
    return {f"hidden{suffix}": hidden, f"output{suffix}": output.ravel()}
