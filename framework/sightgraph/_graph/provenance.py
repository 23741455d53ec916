"""The settings that a model or an index is made with. Its file records them, and later runs keep to them."""

import hashlib
import inspect
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._nodes.decorator import Preflight, preflight_of
from .._values.paths import file_digest, files_below
from .._values.plain import plain
from .model import Axis, AxisKind, Call, CheckedGraph, Gather, Source, Step, Sweep

UNKNOWN: Any = object()  # The value of an input that is data, or differs from item to item.


@dataclass
class Settings:
    """Inputs and parameters by the names that a call gives them, and the preflights that say what their nodes load.

    `swept` has those that differ from file to file: the place of each one's axis, and its values by key.
    """

    values: dict[str, Any]
    preflights: list[tuple[Preflight, dict[str, Any]]]
    swept: dict[str, tuple[int, dict[str, Any]]] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: CheckedGraph, steps: Sequence[Step], varying: Sequence[Axis] = ()) -> "Settings":
        """There is a file for each key of the `varying` axes."""
        links, settings = graph.links, cls({}, [])
        names = links.with_inputs(step.name for step in steps if isinstance(step.operation, Call))
        found = {name: links.inputs[name] for name in sorted(names & links.inputs.keys())}
        for step in steps:
            if isinstance(call := step.operation, Call):
                given = call.fixed | {wire.name: source for wire, source in zip(call.wires, step.inputs, strict=True)}
                given = {name: value for name, value in given.items() if not call.spec.arguments[name].type.is_data}
                given["use"] = call.spec.name
                found |= {f"{step.name}.{name}": value for name, value in given.items()}
                if part := links.parts.get(step.name):
                    found |= {f"{part.input}.{name}": given[name] for name in given if name not in part.own}
                settings._add_preflight(call)
        for name, part in links.parts.items():
            if name in names and f"{name}.use" not in found:  # A subgraph.
                found[part.input] = part.written
        for name, value in found.items():
            if isinstance(value, Step) and isinstance(sweep := value.operation, Sweep):
                if value.axes[0] in varying:
                    settings.swept[name] = varying.index(value.axes[0]), dict(sweep.values)
                else:
                    settings.values[name] = {"each": list(sweep.values.values())}
            elif not isinstance(value, Step) and value is not UNKNOWN:
                settings.values[name] = value
        return settings

    def loaded(self) -> dict[str, str]:
        """What each spelling of a preflight's parameter loads, so that a model's folder can move."""
        return {
            json.dumps(written(value)): (ask(**arguments) or "").partition("\n")[0]
            for ask, arguments in self.preflights
            for value in arguments.values()
        }

    def _add_preflight(self, call: Call) -> None:
        if ask := preflight_of(call.spec.function):
            names = inspect.signature(ask).parameters
            entry = ask, {name: call.fixed.get(name) for name in names}
            if names.keys() <= call.fixed.keys() and entry not in self.preflights:
                self.preflights.append(entry)


@dataclass
class Provenance:
    """What is saved beside a node's result. `bases` names the fitted values that it must be used with.

    `preset` tells a variant of a method, such as a baseline, from a caller's own choice of settings.
    """

    node: str
    settings: Settings
    bases: list[str]
    preset: dict[str, Any]

    def record(self, at: Sequence[str], fingerprints: Iterable[str]) -> dict[str, Any]:
        own = {name: values[at[place]] for name, (place, values) in self.settings.swept.items()}
        return {
            "node": self.node,
            "settings": written(self.settings.values | own),
            "preset": self.preset,
            "loaded": self.settings.loaded(),
            "bases": dict(zip(self.bases, fingerprints, strict=True)),
        }


def bases(graph: CheckedGraph, model: Step, above: Collection[str]) -> list[Step]:
    """Those of the nodes `above` a model that were fitted to a collection, and that a later node combines with it.

    A topic model's vocabulary is one.
    """
    after = {model}
    for step in graph.steps:
        if not after.isdisjoint(step.inputs):
            after.add(step)
    after.intersection_update(graph.needed_for(graph.outputs))
    return [
        step
        for step in graph.needed_by(after - {model}, without=model)
        if step.name in above and step.name != model.name and not step.axes and _is_fitted(step)
    ]


def written(value: Any) -> Any:
    """As JSON gives it back. A path stands for what is there, so that its files can move."""
    return json.loads(json.dumps(plain(value, _content)))


def _content(value: object) -> str:
    if not isinstance(value, Path):
        return type(value).__qualname__
    return f"a file with the digest {hashlib.sha256(b''.join(map(file_digest, files_below(value)))).hexdigest()[:12]}"


def _is_fitted(step: Step) -> bool:
    if isinstance(step.operation, Source):
        return step.is_supplied
    gathers = (source.operation for source in step.inputs if isinstance(source.operation, Gather))
    return isinstance(step.operation, Call) and any(a.kind is AxisKind.COLLECTION for g in gathers for a in g.axes)
