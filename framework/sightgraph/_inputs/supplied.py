"""Refuses arguments that would do nothing, and settings that do not fit a supplied node."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._errors import Fault, Position, listing
from .._formats.catalog import formats_of
from .._graph.links import OUTPUTS
from .._graph.model import Call, CheckedGraph, Source, Step
from .._graph.provenance import Settings, bases, written
from .supply import InMemory, Supply


def faults_of_call(
    graph: CheckedGraph, needed: Sequence[Step], arguments: Mapping[str, Position], supplies: Mapping[Step, Supply]
) -> list[Fault]:
    """`needed` are the steps that will run, and `arguments` what the caller gave."""
    saved = [_Saved(graph, step, supplies) for step in needed if step.is_supplied]
    faults = list(_useless(graph, arguments, saved))
    for each in saved:
        faults += [*each.other_settings(needed), *each.other_preset(needed), *each.other_bases(needed)]
    return faults


def unchecked(supplies: Mapping[Step, Supply]) -> Iterator[str]:
    """A note for each saved model or index that has no record."""
    for step, supply in supplies.items():
        if step.is_supplied and not step.axes and supply.saved and not supply.provenance:
            yield f"{supply.saved} does not record its settings, so they are not checked: give those that made it"


def inherited(graph: CheckedGraph, supplies: Mapping[Step, Supply]) -> dict[str, Any]:
    """The numbers that supplied nodes were made with, for the unpinned inputs that the caller left at another."""
    links, found = graph.links, {}
    for step in (step for step in supplies if step.is_supplied and links.unpinned):
        recorded = _Saved(graph, step, supplies).record["settings"]
        for name in sorted(links.with_inputs(links.unpinned) & links.defaulted & recorded.keys()):
            if isinstance(value := recorded[name], int | float) and value != links.inputs[name]:
                found[name] = value
    return found


@dataclass
class _Saved:
    """A supplied node. Values from Python, and the files of 0.2.0, have no record."""

    graph: CheckedGraph
    step: Step
    supplies: Mapping[Step, Supply]

    @cached_property
    def above(self) -> set[str]:
        return self.graph.links.above(self.step.name)

    @cached_property
    def record(self) -> dict[str, dict[str, Any]]:
        """With its names as this graph has them, which may use the one that saved it as a subgraph."""
        record = self.supplies[self.step].provenance if self.step in self.supplies else {}
        then, now = (_prefix(name) for name in (record.get("node", ""), self.graph.links.supplied[self.step.name]))

        def renamed(values: dict[str, Any]) -> dict[str, Any]:
            inner = {now + name.removeprefix(then): value for name, value in values.items() if name.startswith(then)}
            return values if then == now else inner

        return {part: renamed(record.get(part, {})) for part in ("settings", "bases", "preset")} | {
            "loaded": record.get("loaded", {})
        }

    def differences(self, settings: Settings) -> dict[str, bool]:
        """Whether each of the recorded ones among `settings` has another value now."""
        recorded, loaded = self.record["settings"], self.record["loaded"]
        now = {name: written(value) for name, value in settings.values.items() if name in recorded}
        differing = {name: value != recorded[name] for name, value in now.items()}
        if loaded and any(differing.values()):
            with suppress(ValueError, OSError):  # The preflight reports it.
                loads = settings.loaded()
                for name, value in now.items():
                    if loaded.get(json.dumps(recorded[name]), 0) == loads.get(json.dumps(value)):
                        differing[name] = False
        return differing

    def other_settings(self, needed: Sequence[Step]) -> Iterator[Fault]:
        links = self.graph.links
        settings = Settings.of(self.graph, needed)
        for step, supply in self.supplies.items():  # A table's column must fit in every row.
            if not step.type.is_data and step.name in (recorded := self.record["settings"]):
                cells = (entry.value for entry in supply.entries.values() if isinstance(entry, InMemory))
                if misfits := [cell for cell in cells if written(cell) != recorded[step.name]]:
                    settings.values[step.name] = misfits[0]
        pinned = links.with_inputs((s.name for s in needed if isinstance(s.operation, Call)), pinned=True) & self.above
        differing = [name for name, differs in self.differences(settings).items() if differs]
        for name in differing:
            owner = links.owner(name)
            # One difference is named once: at the input, and not at all that it reaches.
            sources = links.with_inputs(links.feeds.get(name, links.reads[name] if name == owner else ()))
            choice = links.parts[owner].input + name.removeprefix(owner) if owner in links.parts else None
            follows = choice in differing or (name != f"{owner}.use" and f"{owner}.use" in differing)
            if owner in pinned and sources.isdisjoint(differing) and not follows:
                yield self._misfit(name, settings, f"give the same `{name.removesuffix('.use')}` as then")

    def other_preset(self, needed: Sequence[Step]) -> Iterator[Fault]:
        """What this graph sets for the making alone, and the one that made it did not."""
        links = self.graph.links
        new = {name for name, value in links.preset.items() if value != self.record["preset"].get(name)}
        if not new:
            return
        settings = Settings.of(self.graph, self.graph.steps)
        live = links.with_inputs(step.name for step in needed if isinstance(step.operation, Call))
        for name, differs in self.differences(settings).items():
            if differs and name in new and links.owner(name) not in live:
                yield self._misfit(name, settings, "apply it with the graph that made it")

    def _misfit(self, name: str, settings: Settings, way_on: str) -> Fault:
        then, now = (_assigned(name, v) for v in (self.record["settings"][name], written(settings.values[name])))
        message = f"`{self.step.name}` was made with `{then}`, but this run has `{now}`"
        return Fault("supply", message, self.step.position, f"{way_on}, or make `{self.step.name}` again")

    def other_bases(self, needed: Sequence[Step]) -> Iterator[Fault]:
        name, position = self.step.name, self.step.position
        if self.step.axes or formats_of(self.step.type)[0].name != "npz":
            return
        steps = [step for step in bases(self.graph, self.step, self.above) if step in needed]
        if refitted := [step.name for step in steps if _can_be_saved(step)]:
            message = f"`{name}` was fitted on top of {listing(refitted)}, which this run would fit anew"
            options = " ".join(f"--only {each}" for each in (*refitted, name))
            yield Fault("supply", message, position, f"save them together with `{options}`, and supply them all")
        for step in filter(self.supplies.__contains__, steps):
            expected, supply = self.record["bases"].get(step.name), self.supplies[step]
            if expected and supply.fingerprint() not in (expected, None):
                message = f"`{name}` was fitted on top of another `{step.name}` than {supply.saved}"
                yield Fault("supply", message, position, "supply the files that one run saved")


def _useless(graph: CheckedGraph, arguments: Mapping[str, Position], saved: Sequence[_Saved]) -> Iterator[Fault]:
    links, steps = graph.links, graph.needed_for(graph.outputs)
    live = links.with_inputs(s.name for s in steps if isinstance(s.operation, Call | Source) and not s.is_supplied)
    connected = links.above(OUTPUTS)
    sources = {s.name for s in graph.steps if isinstance(s.operation, Source)}
    for name, position in arguments.items():
        owner = links.owner(name)
        if owner in live or any(step.is_supplied and step.name == name for step in steps):
            continue
        if replacing := [each for each in saved if owner in each.above]:
            settings = Settings.of(graph, graph.steps)
            settings.values = {key: v for key, v in settings.values.items() if f"{key}.".startswith(f"{name}.")}
            # To repeat what it was made with misleads nobody.
            if not any((found := each.differences(settings)) and not any(found.values()) for each in replacing):
                node = replacing[0].step.name
                message = f"`{name}` would have no effect, because `{node}` is supplied"
                yield Fault("unused", message, position, f"leave it out, or leave out `{node}` to make that anew")
        elif owner not in connected and not (owner in graph.inputs and owner in sources):
            message = f"`{name}` would have no effect, because no output needs `{owner}`"
            yield Fault("unused", message, position, "leave it out")


def _can_be_saved(step: Step) -> bool:
    return isinstance(step.operation, Call) and not step.operation.spec.outputs and "." not in step.name


def _prefix(name: str) -> str:
    return name[: name.rfind(".") + 1]


def _assigned(name: str, value: Any) -> str:
    if isinstance(value, dict) and list(value) == ["use"]:
        value = value["use"]
    return f"{name.removesuffix('.use')}={value if isinstance(value, str) else json.dumps(value)}"
