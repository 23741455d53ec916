"""Lays out the stages that the wanted outputs need."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from operator import itemgetter
from typing import Any

from .._graph.model import ITEM, Axis, AxisKind, Call, CheckedGraph, Gather, Rename, Step, ordered
from .._graph.provenance import Provenance, Settings, bases
from .._values.porttype import ANYTHING, PortType
from .stages import At, Deliver, Edge, Encode, ItemKey, Plan, Stage, Write

_BYTES = PortType.of(bytes)


def plan(graph: CheckedGraph, outputs: Sequence[str], shared: Collection[Step], to_files: bool, single: bool) -> Plan:
    """The `shared` inputs have one value for all items, so what depends on them alone runs once. `single`: one item."""
    planner = _Planner()
    for step in graph.needed_for(outputs):
        planner.add_step(step, step in shared)
    groups: dict[tuple[Axis, ...], dict[str, Stage]] = defaultdict(dict)
    varying = set()
    for name in outputs:
        output = graph.outputs[name]
        assert output.step
        stage = planner.stage_of[output.step]
        if to_files:
            stage = planner.written(graph, name, stage, single)
        if inner := _of_kinds(stage.axes, AxisKind.SWEEP, AxisKind.RETURNED):
            varying |= {name} if inner[-1].kind is AxisKind.RETURNED else set()
            stage = planner.gathered(stage, inner)
        groups[stage.axes][name] = stage
    roots = [
        planner.add("outputs", Deliver(tuple(stages), frozenset(varying)), axes, ANYTHING, [*stages.values()])
        for axes, stages in groups.items()
    ]
    for stage in planner.stages:
        stage.private = len(stage.uses) <= 1 and not any(edge.repeats for edge in stage.uses)
        stage.fan_out = sum(math.prod(len(axis.values) or 1 for axis in edge.repeats) for edge in stage.uses) or 1
        stage.sealed = stage.private and all(edge.source.sealed for edge in stage.all_edges)
        stage.lingers = not all(edge.settles for edge in stage.all_edges)
    for stage in planner.stages:
        if len(stage.all_edges) == len(stage.edges) == 1 and (edge := stage.edges[0]).settles and not edge.project:
            edge.source.chained = edge.source.private and not edge.source.lingers
    per_item = (step for step in graph.steps if _of_kinds(step.axes, AxisKind.ITEM, AxisKind.COLLECTION))
    applied = {source for step in per_item if isinstance(step.operation, Call) for source in step.inputs}
    return Plan(planner.stages, roots, frozenset(name for name in outputs if graph.outputs[name].step in applied))


class _Planner:
    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.stage_of: dict[Step, Stage] = {}

    def add_step(self, step: Step, shared: bool) -> None:
        sources = [self.stage_of[source] for source in step.inputs]
        if isinstance(step.operation, Gather):
            self.stage_of[step] = self.gathered(sources[0], step.operation.axes)
            return
        origins = [self.stage_of[axis.origin] for axis in step.axes if axis.origin]
        per_item = any(ITEM in stage.axes for stage in sources + origins) if sources else not shared
        axes = tuple(axis for axis in step.axes if per_item or axis is not ITEM)
        twins = step.operation.twins if isinstance(step.operation, Rename) else {}
        stage = self.stage_of[step] = self.add(step.name, step.operation, axes, step.type, sources, twins)
        stage.position = step.position

    def add(
        self,
        name: str,
        operation: Any,
        axes: tuple[Axis, ...],
        type: PortType,
        sources: Sequence[Stage],
        twins: Mapping[Axis, Axis] | None = None,
    ) -> Stage:
        stage = Stage(name, operation, axes, type, sources[0].position if sources else None)
        stage.edges = [_edge(source, stage, (), twins or {}) for source in sources]
        self.stages.append(stage)
        return stage

    def gathered(self, source: Stage, axes: Sequence[Axis]) -> Stage:
        """A level for each returned axis, whose keys need a node's result, inside one for all known axes."""
        returned = _of_kinds(axes, AxisKind.RETURNED)
        known = tuple(axis for axis in axes if axis not in returned)
        levels = [(axis,) for axis in reversed(returned)] + ([known] if known or not returned else [])
        gathered: tuple[Axis, ...] = ()
        for along in levels:
            gathered = (*along, *gathered)
            origins = [self.stage_of[axis.origin] for axis in along if axis.origin]
            kept = tuple(axis for axis in source.axes if axis not in along)
            stage = self.add(source.name, Gather(gathered), kept, source.type, origins)
            stage.along, stage.members, stage.position = (
                along,
                _edge(source, stage, along, {}),
                source.position,
            )
            source = stage
        return source

    def written(self, graph: CheckedGraph, name: str, source: Stage, single: bool) -> Stage:
        output = graph.outputs[name]
        format, title = output.format, f"output {name}"
        if format.collection:
            source = self.gathered(source, [axis for axis in source.axes if axis.kind is not AxisKind.SWEEP])
        sources = [source]
        if format.keyed:
            axes = _of_kinds(source.axes, AxisKind.ITEM, AxisKind.COLLECTION)[:1]
            sources.append(self.add(title, ItemKey(), axes, ANYTHING, []))
        provenance = None
        per_item = {*_of_kinds(source.axes, AxisKind.ITEM, AxisKind.COLLECTION)} - {ITEM if single else None}
        if output.step and format.name == "npz" and not per_item:
            steps = graph.needed_by([output.step])
            fitted = bases(graph, output.step, {step.name for step in steps})
            sources += [self.stage_of[step] for step in fitted if step in steps]
            names = [stage.name for stage in sources[1:]]
            settings = Settings.of(graph, steps, source.axes)
            preset = {key: value for key, value in graph.links.preset.items() if key in settings.values}
            provenance = Provenance(output.step.name, settings, names, preset)
        encoded = self.add(title, Encode(format, output.fallbacks, provenance), source.axes, _BYTES, sources)
        encoded.position = output.position
        return self.add(title, Write(name, format.suffixes[0]), source.axes, ANYTHING, [encoded])


def _edge(source: Stage, consumer: Stage, along: tuple[Axis, ...], twins: Mapping[Axis, Axis]) -> Edge:
    wanted = [twins.get(axis, axis) for axis in source.axes]
    known = consumer.axes[: consumer.known]
    known_along = tuple(axis for axis in along if axis.kind is not AxisKind.RETURNED)
    edge = Edge(
        source,
        project=_projection(wanted, consumer.axes + along),
        project_block=_projection(wanted[: source.known], known + known_along),
        repeats=tuple(axis for axis in consumer.axes if axis not in wanted),
        settles=known == consumer.axes and known_along == along,
    )
    source.uses.append(edge)
    return edge


def _projection(wanted: Sequence[Axis], available: tuple[Axis, ...]) -> Callable[[At], At] | None:
    """None if there is nothing to do."""
    places = [available.index(axis) for axis in wanted]
    if places == list(range(len(available))):
        return None
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _of_kinds(axes: Sequence[Axis], *kinds: AxisKind) -> tuple[Axis, ...]:
    return ordered(axis for axis in axes if axis.kind in kinds)
