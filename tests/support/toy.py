"""Small nodes over numbers and text, so that tests of the engine can see what ran and with what."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Many, Map, Work, node


@node
def add(x: int, y: int = 0, *, amount: int = 0) -> int:
    return x + y + amount


@node
def total(values: Many[int]) -> int:
    return sum(values.values())


@node
def listed(values: Many[Any]) -> dict:
    return dict(values)


@node
def places(values: Many[Any]) -> dict:
    return {key: dict(values.coordinates(key)) for key in values}


@node
def paired(left: Many[int], right: Many[int]) -> list:
    return [list(left), list(right)]


@node
def digits(x: int) -> Many[int]:
    return Many({f"d{place}": int(digit) for place, digit in enumerate(str(x).strip("0"))})


@node
def centred(values: Many[int]) -> Many[int]:
    least = min(values.values())
    return Many({key: value - least for key, value in values.items()})


class Division(NamedTuple):
    quotient: int
    remainder: int


@node
def divide(x: int, *, by: int = 10) -> Division:
    return Division(*divmod(x, by))


@node
def reject(x: int, *, value: int) -> int:
    if x == value:
        raise ValueError(f"{x} is unlucky")
    return x


@node
def settings(
    *,
    rate: Annotated[float, Field(gt=0)] = 1.0,
    count: int = 0,
    text: str = "",
    flag: bool = False,
    neighbours: Literal[4, 8] = 4,
    mode: Literal["fast", "careful"] = "fast",
    names: list[str] = Field(default_factory=list),  # noqa: B008
    either: int | str = 0,
    limit: int | None = 5,
) -> dict:
    return locals()


@node
def noisy(x: int, random: np.random.Generator, *, spread: int = 10**9) -> int:
    return x + int(random.integers(spread))


@node
def squares(x: int, work: Work) -> list:
    return work.map(lambda number: number * number, range(x))


@node
def brightness(image: Image) -> int:
    return int(image.mean())


@node
def invert(image: Image) -> Image:
    return 255 - image


@node
def grey(image: Image, *, gain: float = 1.0) -> Map:
    return image.mean(2) * gain / 255


@node
def bands(values: Map) -> Labels:
    return (values * 4).astype(int)


@dataclass
class Model:
    weights: np.ndarray
    name: str
    bias: float = 0.0


@node
def train(examples: Many[Image]) -> Model:
    return Model(np.mean([image.mean((0, 1)) for image in examples.values()], axis=0), "mean")


@node
def predict(image: Image, model: Model) -> float:
    return float(image.mean((0, 1)) @ model.weights + model.bias)


@node
def marked(answers: Many[int | None], truth: Many[int]) -> dict:
    return {key: [answers[key], value] for key, value in truth.items()}


@node
def is_folder(*, path: Path) -> bool:
    return path.is_dir()
