"""Timing a function, here or in the peers' environment."""

import pickle
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    result: Any


def fastest(function: Callable[[], Any], patience: float) -> Timed:
    """The least processor time among the calls that start within `patience` seconds."""
    times: list[float] = []
    while not times or (sum(times) < patience and len(times) < 200):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return Timed(min(times), result)


class Contrib:
    """A call to a function of contrib.py, whose libraries cannot be installed beside ours."""

    def __init__(self, name: str, *arguments: object) -> None:
        self.call = name, arguments

    def run(self, python: Path, patience: float) -> Timed:
        answer = subprocess.check_output(
            [python.absolute(), "-m", "races.contrib"],
            input=pickle.dumps((*self.call, patience)),
            cwd=Path(__file__).parents[1],
        )
        return pickle.loads(answer)
