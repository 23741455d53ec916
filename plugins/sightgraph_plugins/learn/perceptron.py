"""Applying the small fitted networks that ship with the plugins. The scripts `fit_*.py` make them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Layers of rectified units, and then one linear output. The last row of each layer is its bias."""

    layers: tuple[NDArray[np.float32], ...]

    @classmethod
    def load(cls, path: Path) -> "Perceptron":
        """From an .npz file that holds the layers in order."""
        with np.load(path) as layers:
            return cls(tuple(layers.values()))

    def scores(self, cues: NDArray[np.float32]) -> NDArray[np.float32]:
        """The output for each vector along the last axis of `cues`."""
        *hidden, output = self.layers
        for layer in hidden:
            cues = cues @ layer[:-1]
            cues += layer[-1]
            np.maximum(cues, 0, out=cues)
        return np.reshape(cues @ output[:-1] + output[-1], cues.shape[:-1])

    def chances(self, cues: NDArray[np.float32], extra: NDArray[np.float32] | float = 0) -> NDArray[np.float32]:
        """The probabilities whose log-odds are the scores plus `extra`."""
        return np.asarray(0.5 + 0.5 * np.tanh((self.scores(cues) + extra) / 2), np.float32)
