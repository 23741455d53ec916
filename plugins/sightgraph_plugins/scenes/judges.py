"""The small fitted networks, two for each family of features. scripts/fit_scene_judges.py makes them."""

from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from sightgraph_plugins.learn import Perceptron

Family: TypeAlias = Literal["gist", "learned"]


def weights_path(name: Literal["borders", "matches"], family: Family) -> Path:
    return Path(__file__).with_name(f"{name}-{family}.npz")


@cache
def shipped(name: Literal["borders", "matches"], family: Family) -> Perceptron:
    return Perceptron.load(weights_path(name, family))
