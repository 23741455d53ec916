"""`report.html`: one file that needs no network."""

import base64
import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from .. import __version__
from .._errors import Failure
from .._events import Summary
from .._previews.markup import Content, Html, counted, prose, shortened, tag
from .._previews.notebook import style
from .._previews.tables import fields, sortable
from .nodes import duration

_FAILURES_SHOWN = 200


def page(summary: Summary, description: str, results: Content, graph: Html, index: Mapping[str, Any]) -> str:
    """`index` lists the items' files, for the script to page through."""
    script = _asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src 'self' data: file:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    sections: dict[str, Content] = {"Failures": _failures(summary.failures)} if summary.failures else {}
    sections |= {"Results": results, "Graph": graph, "Run": _run(summary)}
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{summary.graph} · Sightgraph"),
        tag("link", rel="icon", href="data:,"),
        tag("style", style(), _asset("report.css")),
    )
    body = tag(
        "body.sightgraph",
        tag("nav", tag("b", summary.graph), (tag("a", title, href=f"#{title.lower()}") for title in sections)),
        tag("header", tag("h1", summary.graph, _badge(summary)), tag("p", prose(description)), _totals(summary)),
        tag("main", (tag("section", tag("h2", title), part, id=title.lower()) for title, part in sections.items())),
        tag("footer.note", f"Made by Sightgraph {__version__} on {time.strftime('%Y-%m-%d at %H:%M')}"),
        tag("dialog", id="zoom"),
        tag(
            "script",
            Html(json.dumps(index, separators=(",", ":")).replace("<", "\\u003c")),
            type="application/json",
            id="index",
        ),
        tag("script", script),
    )
    return "<!doctype html>\n" + tag("html", head, body, lang="en")


def _asset(name: str) -> Html:
    return Html(files(__package__).joinpath(name).read_text("utf-8"))


def _badge(summary: Summary) -> Html:
    if summary.status == "stopped":
        return tag("span.badge.stopped", "Stopped")
    if summary.failures:
        return tag("span.badge.failed", counted(len(summary.failures), "failure"))
    return tag("span.badge", "Finished")


def _totals(summary: Summary) -> Html:
    good = summary.done - summary.failed
    totals = {
        "Items": f"{good:,}" if good == summary.total else f"{good:,} of {summary.total:,}",
        "Time": duration(summary.seconds),
        "Calls": f"{sum(node.calls for node in summary.nodes.values()):,}",
        "Cache hits": f"{sum(node.cached for node in summary.nodes.values()):,}",
    }
    return tag("div.totals", (tag("div", tag("span.note", name), tag("b", text)) for name, text in totals.items()))


def _failures(failures: Sequence[Failure]) -> Content:
    rows = (
        tag("tr", tag("td", failure.item), tag("td", failure.node), tag("td.cause", _cause(failure)))
        for failure in sorted(failures, key=lambda failure: (failure.item, failure.node))[:_FAILURES_SHOWN]
    )
    more = len(failures) - _FAILURES_SHOWN
    return [
        sortable([tag("th", title) for title in ("Item", "Node", "Cause")], rows, whole=more <= 0),
        tag("p.note", f"{more:,} more are in ", tag("a", "run.json", href="run.json")) if more > 0 else None,
    ]


def _cause(failure: Failure) -> Content:
    cause = shortened(failure.cause, 1000)
    return tag("details", tag("summary", cause), tag("pre", failure.traceback[-4000:])) if failure.traceback else cause


def _run(summary: Summary) -> Content:
    notes = list(summary.notes)
    notes += [f"passed over {counted(count, f'{suffix} file')}" for suffix, count in summary.skipped.most_common()]
    for name, node in summary.nodes.items():
        if node.dropped:
            notes.append(f"`{name}` went on without {counted(node.dropped, 'failed member')}")
    packages = ", ".join(sorted(set(summary.plugins.values())))
    return [
        tag("ul", (tag("li", prose(note)) for note in notes)) if notes else None,
        fields(given) if (given := {**summary.inputs, **summary.arguments}) else None,
        fields({"seed": summary.seed, "workers": summary.workers, "plugins from": packages}),
        tag("p.note", tag("a", "run.json", href="run.json"), " has the resolved graph and the libraries' versions."),
    ]
