"""Everything that can go wrong.

SightgraphError
    GraphError       the graph or the call is wrong, so nothing ran
        InputError   the graph is right, but an input is missing or cannot be used
    PluginError      a plugin cannot be loaded or registered
    FormatError      a file cannot be read, or a value does not fit its format
    ExecutorError    a cluster cannot be reached or used
    RunError         the run finished, but some items failed
    Cancelled        the run was stopped
"""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_EXCERPT_WIDTH = 160


@dataclass(frozen=True, slots=True)
class Position:
    """Where something was written. `line` and `column` count from 1, and are 0 outside a file.

    `text` is the line itself. For a dict it is the path of keys, and for an argument the argument.
    """

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    text: str = ""

    @property
    def folder(self) -> Path:
        """What a path written here is relative to."""
        return Path(self.file).parent if self.line else Path()

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}:{self.column}"
        return f"{self.file}: {self.text}" if self.text else self.file

    def excerpt(self) -> list[str]:
        """The line, and a second one that points into it."""
        if not self.line:
            return []
        start = max(0, self.column - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        shown = self.text[start : start + _EXCERPT_WIDTH].replace("\t", " ")
        indent = self.column - 1 - start
        marks = "^" * max(1, min(self.length, len(shown) - indent))
        return [f"{self.line} | {shown}", f"{' ' * len(str(self.line))} | {' ' * indent}{marks}"]


@dataclass(frozen=True)
class Fault:
    """One mistake in a graph or a call. `code` is for programs, and `help` is the likely fix."""

    code: str
    message: str
    position: Position | None = None
    help: str = ""

    def __str__(self) -> str:
        lines = [f"error[{self.code}]: {self.message}"]
        if self.position:
            lines += [f"at {self.position}", *self.position.excerpt()]
        if self.help:
            lines.append(f"help: {self.help}")
        return "\n  ".join(lines)


@dataclass(frozen=True)
class Failure:
    """One call that raised. `item` is its key, with any swept values; it is empty if the node has no axis."""

    item: str
    node: str
    cause: str
    position: Position | None = None
    traceback: str = field(default="", repr=False)

    def __str__(self) -> str:
        return f"{f'`{self.item}`' if self.item else 'the run'} failed at `{self.node}`: {self.cause}"


class SightgraphError(Exception):
    """The base of every error that Sightgraph raises."""


class GraphError(SightgraphError):
    """The graph or the call is wrong, so nothing ran. `faults` holds every mistake found."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.faults))


class InputError(GraphError):
    """The graph is right, but an input is missing or cannot be used."""


class PluginError(SightgraphError):
    """A plugin cannot be loaded or registered."""


class FormatError(SightgraphError, ValueError):
    """A file cannot be read, or a value does not fit its format."""


class ExecutorError(SightgraphError):
    """A cluster cannot be reached or used."""


class RunError(SightgraphError):
    """Some items failed. `failures` says which and why, and `results` holds everything that did not."""

    def __init__(self, failures: Sequence[Failure], results: Mapping[str, Any]) -> None:
        super().__init__(failures, results)
        self.failures = failures
        self.results = results

    def __str__(self) -> str:
        others = len(self.failures) - 1
        return f"{self.failures[0]}{f' (and {others} more)' if others else ''}"


class Cancelled(SightgraphError):
    """The run was stopped before its end."""


def listing(names: Iterable[object], most: int = 12) -> str:
    quoted = [f"`{name}`" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `name` is probably a misspelling of."""
    folded = {choice.casefold(): choice for choice in choices}
    return next((folded[match] for match in difflib.get_close_matches(name.casefold(), folded, 1, cutoff)), None)


def suggestion(name: str, choices: Iterable[str], prefix: str = "") -> str:
    """A help line for a name that is not among `choices`."""
    choices = list(choices)
    if match := nearest(name, choices):
        return f"did you mean `{prefix}{match}`?"
    return f"choose from {listing(prefix + choice for choice in choices)}" if choices else "remove it"
