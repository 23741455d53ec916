"""The graph's part of the report: its drawing, a table of times, and a panel for each node."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from .._drawing.svg import graph_svg
from .._events import NodeRecord, Summary
from .._graph.model import Call, Source
from .._plan.stages import Plan, Stage
from .._previews.markup import Html, counted, joined, prose, tag
from .._previews.tables import fields, sortable
from .._values.plain import plain

_NOTABLE_STARTUP = 0.001


def section(summary: Summary, graph: dict[str, Any], plan: Plan, samples: Mapping[Stage, Html]) -> Html:
    boxes: dict[str, dict[str, Stage]] = defaultdict(dict)
    for stage in plan.stages:
        if isinstance(stage.operation, Call | Source):
            boxes[_box(stage.name)][stage.name] = stage
    failed = Counter(_box(failure.node) for failure in summary.failures)
    notes, panels = {}, []
    for name, declared in (graph["inputs"] | graph["nodes"]).items():
        stages = boxes.get(name, {})
        outputs = [output for output, entry in graph["outputs"].items() if _source(entry) == name]
        notes[name] = _note(summary, list(stages), outputs, failed[name]) if stages else "not needed"
        parts = [_stage(stage, name, summary, samples.get(stage)) for stage in stages.values()]
        if not any(stage in samples for stage in stages.values()):
            parts += map(_example, outputs)
        if name in graph["nodes"]:
            panels.append(_panel(name, notes[name], declared, parts))
        else:
            panels.append(_panel(name, summary.inputs.get(name, ""), _input(name, declared, summary), parts))
    panels += [_panel(f"output {name}", "", declared, [_example(name)]) for name, declared in graph["outputs"].items()]
    return joined(
        [
            tag("p.note", "Click a node for its parameters and a sample of what it made. Times add up over all cores."),
            tag("div.drawing", Html(graph_svg(graph, notes)), data_failed=json.dumps(list(failed))),
            tag("aside", tag("button.close", "×", aria_label="Close"), panels, id="details", hidden=""),
            _times(summary.nodes),
        ]
    )


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _box(stage: str) -> str:
    """A subgraph is drawn as one box."""
    return stage.partition(".")[0]


def _note(summary: Summary, stages: Sequence[str], outputs: Sequence[str], failed: int) -> str:
    """The cache holds outputs as files, so their hits are counted for the node that makes them."""
    records = [summary.nodes[name] for name in stages if name in summary.nodes]
    files = [summary.nodes[title] for name in outputs if (title := f"output {name}") in summary.nodes]
    if note := _cost(records, max((record.cached for record in files), default=0), failed):
        return note
    spared = summary.status == "finished" and any(record.cached for record in summary.nodes.values())
    return "cached further on" if spared else "not run"


def _panel(name: str, note: str, declared: Mapping[str, Any], parts: Sequence[Html]) -> Html:
    heading = tag("h3", name, " ", tag("span.note", note))
    return tag("div.panel", heading, fields(declared), parts, data_panel=name, hidden="")


def _input(name: str, resolved: Mapping[str, Any], summary: Summary) -> dict[str, Any]:
    """The resolved graph has the value that was given in place of the default."""
    given = {
        f"given {key[len(name) + 1 :]}".strip(): text for key, text in summary.arguments.items() if _box(key) == name
    }
    default = {"default": summary.defaults[name]} if name in summary.defaults else {}
    return given | default | {key: value for key, value in resolved.items() if key != "default"}


def _example(output: str) -> Html:
    """The script fills it from the gallery."""
    return tag("div.figures", data_example=output)


def _source(output: Mapping[str, Any]) -> str:
    return _box(str(output.get("from", "")).lstrip("$"))


def _cost(records: Sequence[NodeRecord], cached_files: int = 0, failed: int = 0, with_startup: bool = False) -> str:
    cached = max(cached_files, sum(record.cached for record in records))
    parts = [duration(sum(record.seconds for record in records))] if any(record.calls for record in records) else []
    if (startup := sum(record.startup_seconds for record in records)) >= _NOTABLE_STARTUP and with_startup:
        parts.append(f"{duration(startup)} compiling and loading")
    return " · ".join(parts + [f"{cached:,} cached"] * bool(cached) + [f"{failed:,} failed"] * bool(failed))


def _stage(stage: Stage, box: str, summary: Summary, sample: Html | None) -> Html:
    """A node of a subgraph has a heading and parameters of its own."""
    record, operation = summary.nodes.get(stage.name), stage.operation
    parts = []
    if isinstance(operation, Call):
        if stage.name != box:
            parts.append(tag("h4", stage.name, " ", tag("span.note", operation.spec.name)))
            parts += [fields(plain(operation.fixed))] if operation.fixed else []
        doc = (operation.spec.function.__doc__ or "").strip().partition("\n")[0]
        parts.append(tag("p", prose(doc)))
    if record:
        parts.append(tag("p.note", f"{counted(record.calls, 'call')} · {_cost([record], with_startup=True)}"))
    return joined([parts, tag("div.figures", sample)])


def _times(records: Mapping[str, NodeRecord]) -> Html:
    longest = max((record.seconds for record in records.values()), default=0) or 1
    rows = (
        tag(
            "tr",
            tag("td", name),
            tag("td", record.use),
            tag("td.number", f"{record.calls:,}", data_value=record.calls),
            tag("td.number", f"{record.cached:,}", data_value=record.cached),
            tag("td.number", duration(record.seconds) if record.calls else "", data_value=record.seconds),
            tag("td", tag("div.bar", style=f"width:{record.seconds / longest:.1%}"), data_value=record.seconds),
            tag("td.number.note", _startup(record.startup_seconds), data_value=record.startup_seconds),
            data_opens=_box(name),
        )
        for name, record in sorted(records.items(), key=lambda entry: -entry[1].seconds)
    )
    numbers = [tag("th.number", title) for title in ("Calls", "Cache hits", "Time")]
    last = tag("th.share", "Share"), tag("th.number", "Compiling and loading")
    return tag("div.times", sortable([tag("th", "Node"), tag("th", "Does"), *numbers, *last], rows))


def _startup(seconds: float) -> str:
    return duration(seconds) if seconds >= _NOTABLE_STARTUP else ""
