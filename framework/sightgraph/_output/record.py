"""`run.json`: what ran, with which versions, how long it took, and what failed."""

import json
import platform
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from .. import __version__
from .._errors import Failure, listing
from .._events import NodeRecord, Summary
from .._formats.ledger import FORMAT, RECORD
from .._plugins.hooks import hookimpl
from .._values.plain import plain
from .folder import REPORT, OutputFolder

_LIBRARIES = ("numpy", "numba", "scipy", "cv2", "PIL", "skimage", "sklearn", "torch")
_SECONDS_BETWEEN_UPDATES = 2
_NAMED = 20


class Recorder:
    """An observer. It updates the record as the run goes, so that a long one can be followed from outside."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder

    @hookimpl
    def sightgraph_run_started(self, summary: Summary) -> None:
        self._summary = summary
        self._graph = summary.resolved()
        self._update()

    @hookimpl
    def sightgraph_progress(self) -> None:
        if time.monotonic() > self._next_update:
            self._update()

    @hookimpl(tryfirst=True)
    def sightgraph_run_finished(self, summary: Summary) -> None:
        folder = self._folder
        files = {
            "from_earlier_runs": folder.left_over(),
            "moved": {name: path.relative_to(folder.path).as_posix() for name, path in sorted(folder.moved.items())},
            "in_the_way": sorted(folder.unlisted),
        }
        try:
            folder.close(self._record() | files)
        except OSError as error:
            cause = f"cannot write {self._folder.path / RECORD}: {error.strerror}"
            summary.failures.append(Failure("", RECORD, cause))

    def _update(self) -> None:
        started = time.monotonic()
        with suppress(OSError):  # The last write reports it.
            self._folder.write_record(self._record())
        self._next_update = started + max(_SECONDS_BETWEEN_UPDATES, 50 * (time.monotonic() - started))

    def _record(self) -> dict[str, Any]:
        summary = self._summary
        libraries = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
        return {
            "format": FORMAT,
            "name": summary.graph,
            "status": summary.status,
            "items": {"total": summary.total, "done": summary.done, "failed": summary.failed},
            "seconds": round(summary.seconds, 3),
            "seed": summary.seed,
            "workers": summary.workers,
            "inputs": summary.inputs,
            "arguments": summary.arguments,
            "skipped": summary.skipped,
            "notes": summary.notes,
            "failures": [
                {"item": f.item, "node": f.node, "cause": f.cause, "traceback": f.traceback}
                for f in sorted(summary.failures, key=lambda failure: (failure.item, failure.node))
            ],
            "nodes": {name: _node(node) for name, node in summary.nodes.items()},
            "versions": {
                "sightgraph": __version__,
                "python": platform.python_version(),
                **{name: str(version) for name, version in libraries.items() if version},
                "plugins": summary.plugins,
            },
            "graph": self._graph,
        }


def remarks(folder: OutputFolder, report: bool) -> Iterator[str]:
    """What the folder holds besides a run's results. With `report`, that file is about to be replaced."""
    others = []
    for name, path in sorted(folder.moved.items()):
        if "/" not in name or (name.endswith(".npz") and len(folder.moved) < _NAMED):
            yield f"the earlier {name} is kept as {path}"
        else:
            others.append(path)
    if others:
        yield f"earlier results that this run did not make are kept as {listing(others, 3)}"
    if names := [name for name in folder.left_over() if not (report and name == f"{REPORT}.html")]:
        # One for each output first, so that a short list names them all.
        firsts = {name.partition("/")[0]: name for name in reversed(names)}
        ordered = dict.fromkeys([*sorted(firsts.values()), *names])
        yield f"{folder.path} also holds results of earlier runs: {listing(ordered, max(3, len(firsts)))}"
    if len(folder.unlisted) > 1:
        yield f"these files were in the way, and are as they were: {listing(sorted(folder.unlisted), 3)}"


def _node(node: NodeRecord) -> dict[str, Any]:
    times = {"seconds": round(node.seconds, 6), "startup_seconds": round(node.startup_seconds, 6)}
    return vars(node) | {"parameters": _brief(node.parameters)} | times


def _brief(parameters: Mapping[str, Any]) -> Any:
    """Strict JSON has no infinity."""
    return json.loads(json.dumps(plain(parameters)), parse_constant=str)
