"""What a run tells its caller and its observers."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ._errors import Failure


@dataclass(frozen=True)
class Item:
    """The outputs of one item. `key` is empty for outputs that belong to the whole run.

    An output with more axes is a `Many`. One that failed is left out, and `failures` says why.
    """

    key: str
    outputs: Mapping[str, Any]
    failures: tuple[Failure, ...] = ()

    def __getitem__(self, output: str) -> Any:
        return self.outputs[output]

    def shown_by(self, show: Callable[["Item"], str]) -> "Item":
        """Say how a notebook shows it. That is no field, so copies and comparisons pass it over."""
        vars(self)["_show"] = show
        return self

    def _repr_html_(self) -> str | None:
        show: Callable[[Item], str] | None = vars(self).get("_show")
        return show(self) if show else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Item, (self.key, self.outputs, self.failures)


class Activity(NamedTuple):
    """A long gather, or a node's own loop. `total` is None where it is not known."""

    node: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Progress:
    """`done` of `total` items are finished, the failed ones included."""

    done: int
    total: int
    failed: int
    seconds: float
    activities: tuple[Activity, ...] = ()


@dataclass
class NodeRecord:
    """`cached` counts the calls that the cache answered, and `dropped` the members that a gather went without.

    `seconds` is the node's own time. `startup_seconds` went on compiling or loading kernels, importing modules and
    loading models, or on waiting for another thread to do so.
    """

    use: str
    parameters: Mapping[str, Any]
    calls: int = 0
    cached: int = 0
    dropped: int = 0
    seconds: float = 0.0
    startup_seconds: float = 0.0


@dataclass
class Summary:
    """A run so far. `skipped` counts the files of other kinds in the input folders, by suffix.

    `report` is the path of `report.html`, once that is written. `arguments` has each that the call gave, as text.
    `defaults` has what the graph's inputs would be without them.
    """

    graph: str
    resolved: Callable[[], dict[str, Any]] = field(repr=False)
    inputs: Mapping[str, str]
    plugins: Mapping[str, str]
    output: Path | None
    seed: int
    workers: int
    skipped: Counter[str]
    notes: list[str]
    status: Literal["running", "finished", "stopped"] = "running"
    total: int = 0
    done: int = 0
    failed: int = 0
    seconds: float = 0.0
    failures: list[Failure] = field(default_factory=list)
    nodes: dict[str, NodeRecord] = field(default_factory=dict)
    report: Path | None = None
    arguments: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
