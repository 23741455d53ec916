"""The small fitted networks, two for each family of features. scripts/fit_scene_judges.py makes them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Family: TypeAlias = Literal["gist", "learned"]


@dataclass(frozen=True, eq=False)
class Judge:
    """Logistic regression on one layer of rectified units. The last row of each matrix is its bias."""

    hidden: NDArray[np.float32]
    output: NDArray[np.float32]

    def __call__(self, cues: NDArray[np.float32]) -> NDArray[np.float32]:
        """A chance for each row of `cues`."""
        units = np.maximum(cues @ self.hidden[:-1] + self.hidden[-1], 0)
        return np.asarray(0.5 + 0.5 * np.tanh((units @ self.output[:-1] + self.output[-1]) / 2), np.float32)


def weights_path(name: Literal["borders", "matches"], family: Family) -> Path:
    return Path(__file__).with_name(f"{name}-{family}.npz")


@cache
def shipped(name: Literal["borders", "matches"], family: Family) -> Judge:
    with np.load(weights_path(name, family)) as layers:
        return Judge(**layers)
