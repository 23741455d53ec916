"""Notices a change, during a run, to the files that its parameters name. Each call of a node reads those again."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .._errors import Failure
from .._values.paths import files_below


class Watch:
    """`paths` gives each path with the name of the input or node that takes it."""

    def __init__(self, paths: Iterable[tuple[str, Path]]) -> None:
        names = {path: name for name, path in paths}
        self._before = {path: (name, _states(path)) for path, name in names.items()}

    def files(self) -> Iterator[str]:
        return (file for _, states in self._before.values() for file in states)

    def failures(self, own: Callable[[str], bool]) -> Iterator[Failure]:
        """`own` tells the files that the run writes itself."""
        for path, (name, before) in self._before.items():
            if changed := sorted(file for file, _ in before.items() ^ _states(path).items() if not own(file)):
                yield changed_during_run(name, changed[0])


def changed_during_run(node: str, what: str) -> Failure:
    return Failure("", node, f"{what} changed during the run, so the results may be a mix of old and new: run it again")


def _states(path: Path) -> dict[str, tuple[int, ...]]:
    states: dict[str, tuple[int, ...]] = {}
    for file in files_below(path):
        with suppress(OSError):
            status = os.stat(file)
            states[file] = status.st_size, status.st_ino, status.st_mtime_ns
    return states
