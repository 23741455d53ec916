"""What a run shows on standard error: a bar on a terminal, and a line now and then anywhere else."""

import logging
import re
import sys
from typing import TYPE_CHECKING

from .._errors import Failure
from .._events import Progress, Summary
from .._plugins.hooks import hookimpl

if TYPE_CHECKING:
    from .bars import Bars

_SECONDS_BETWEEN_LINES = 5
_FAILURES_SHOWN = 20
_STARTUP_WORTH_A_NOTE = 2
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Display(logging.Handler):
    """An observer. It is also the handler by which a kernel says that it is being compiled."""

    def __init__(self) -> None:
        super().__init__()
        self._bars: Bars | None = None
        self._next_line: float = _SECONDS_BETWEEN_LINES
        self._failures = 0
        self._compiling = False
        self._kernel_log = logging.getLogger("sightgraph.kernel")

    def emit(self, record: logging.LogRecord) -> None:
        if not self._compiling:
            self._compiling = True
            self._say("Compiling kernels. This happens once, and can take half a minute.")

    @hookimpl
    def sightgraph_run_started(self, summary: Summary) -> None:
        self._name = summary.graph
        self._kernel_log.setLevel(logging.INFO)
        self._kernel_log.addHandler(self)
        if sys.stderr.isatty():
            from .bars import Bars

            self._bars = Bars(summary.graph, summary.total)

    @hookimpl
    def sightgraph_progress(self, progress: Progress) -> None:
        if self._bars:
            self._bars.show(progress)
        elif progress.seconds >= self._next_line and progress.done < progress.total:
            self._next_line += max(_SECONDS_BETWEEN_LINES, min(60, progress.seconds // 10))
            parts = [f"{progress.done} of {progress.total} items"]
            parts += [f"{node} {done} of {total or '?'}" for node, done, total in progress.activities[:3]]
            self._say(f"{self._name}: {', '.join(parts)} after {progress.seconds:.0f} s")

    @hookimpl
    def sightgraph_failed(self, failure: Failure) -> None:
        self._failures += 1
        if self._failures <= _FAILURES_SHOWN:
            self._say(f"error: {failure}")

    @hookimpl
    def sightgraph_run_finished(self, summary: Summary) -> None:
        self._kernel_log.removeHandler(self)
        if self._bars:
            self._bars.stop()
            self._bars = None
        for failure in summary.failures[self._failures :]:
            self._say(f"error: {failure}")
        for line in _closing_lines(summary):
            self._say(line)

    def _say(self, text: str) -> None:
        text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)  # A file's name must not drive the terminal.
        if self._bars:
            self._bars.say(text)
        else:
            print(text, file=sys.stderr, flush=True)


def _closing_lines(summary: Summary) -> list[str]:
    lines = [f"note: {note}" for note in summary.notes]
    if summary.skipped:
        counts = ", ".join(f"{count} {suffix}" for suffix, count in summary.skipped.most_common())
        lines.append(f"note: passed over files of other kinds: {counts}")
    for name, node in summary.nodes.items():
        if node.dropped:
            lines.append(f"note: `{name}` went on without {_count(node.dropped, 'failed member')}")
    good = summary.done - summary.failed
    made = _count(good, "item") if good == summary.total else f"{good} of {_count(summary.total, 'item')}"
    calls, cached = (sum(getattr(node, n) for node in summary.nodes.values()) for n in ("calls", "cached"))
    if cached:
        lines.append(f"note: {_count(cached, 'result')} came from the cache, and {_count(calls, 'call')} ran")
    if (startup := sum(node.startup_seconds for node in summary.nodes.values())) >= _STARTUP_WORTH_A_NOTE:
        own = sum(node.seconds for node in summary.nodes.values())
        lines.append(f"note: over all cores, nodes took {own:.1f} s, and compiling and loading {startup:.1f} s more")
    ending = "stopped after" if summary.status == "stopped" else "finished"
    lines.append(f"{summary.graph}: {ending} {made} in {summary.seconds:.1f} s. Results are in {summary.output}")
    if summary.failures and summary.output:
        lines.append(f"{_count(len(summary.failures), 'failure')}, with details in {summary.output / 'run.json'}")
    if summary.report:
        lines.append(f"The report is {summary.report}")
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
