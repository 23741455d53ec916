"""Watches a run, and writes its report at the end."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._errors import SightgraphError
from .._events import Item, Summary
from .._graph.model import ITEM
from .._inputs.binding import Bindings
from .._output.folder import REPORT, OutputFolder
from .._plan.stages import Plan
from .._plugins.hooks import hookimpl
from .._previews.markup import Content, Html, tag
from .._previews.preview import Preview
from . import nodes
from .budget import Budget
from .gallery import LARGE, SMALL, Gallery
from .page import page
from .samples import Samples
from .setting import IMAGE, Setting

_FILES_LISTED = 50_000
_FEW_ITEMS = 2
_ARTICLES = Html("<!-- articles -->")  # They go in last, since each tag around them would copy their megabytes.
_SECONDS_WHEN_STOPPED = 0.2


class Reporter:
    """An observer. While the run goes on, it only notes which files each item has."""

    def __init__(self, folder: OutputFolder, plan: Plan, bindings: Bindings, previews: Sequence[Preview]) -> None:
        self._folder = folder
        self._plan = plan
        self._budget = Budget()
        self._setting = Setting(plan, bindings.supplies, previews, self._budget.affords)
        self._items: dict[str, Item] = {}
        self._room = _FILES_LISTED
        self.samples = Samples(plan, previews, self._budget)

    @hookimpl
    def sightgraph_item_finished(self, item: Item) -> None:
        if self._room <= 0 and item.key:
            return
        self._room -= sum(len(value) if isinstance(value, Mapping) else 1 for value in item.outputs.values()) or 1
        if earlier := self._items.get(item.key):  # Two inputs can have a key in common.
            item = Item(item.key, {**earlier.outputs, **item.outputs}, earlier.failures + item.failures)
        self._items[item.key] = item

    @hookimpl(tryfirst=True)  # Before the folder closes, since its record lists the report too.
    def sightgraph_run_finished(self, summary: Summary) -> None:
        try:
            summary.report = self._folder.write(REPORT, "", "", ".html", self._page(summary))
        except Exception as error:  # The results matter more.
            cause = str(error) if isinstance(error, SightgraphError) else f"{type(error).__name__}: {error}"
            summary.notes.append(f"there is no report: {cause}")

    def _page(self, summary: Summary) -> bytes:
        graph = summary.resolved()
        docs = {name: str(output.get("doc", "")) for name, output in graph["outputs"].items()}
        docs |= {name: "" for name in self._setting.stages if name not in docs}
        gallery = Gallery(self._setting, self._budget, self._folder.path, docs)
        whole = self._items.pop("", None)
        items = sorted(self._items.values(), key=self._rank)
        seconds = min(self._budget.left(), _SECONDS_WHEN_STOPPED if summary.status == "stopped" else float("inf"))
        results: list[Content] = []
        if whole:
            self._budget.allow(seconds * (0.6 if items else 1))
            with self._budget.spending():
                results.append(gallery.article(whole, LARGE))
        self._budget.allow(min(seconds, self._budget.left()))
        articles = gallery.articles(items, LARGE if len(items) <= _FEW_ITEMS and not whole else SMALL)
        results.append(tag("div", _ARTICLES, id="items"))
        if not (whole or items):
            results.append(tag("p.note", "No item finished."))
        index = {
            "pictures": [name for name, stage in self._setting.stages.items() if IMAGE in stage.type.options],
            "items": [[item.key, bool(item.failures), list(_files(item, gallery))] for item in items],
            "complete": self._room > 0,
        }
        drawing = nodes.section(summary, graph, self._plan, dict(self.samples.figures))
        html = page(summary, graph["description"], results, drawing, index).encode(errors="replace")
        before, after = html.split(_ARTICLES.encode())
        return b"".join([before, *articles, after])

    def _rank(self, item: Item) -> tuple[Any, ...]:
        """The run's own items, and then the members of its collections."""
        stages = self._setting.stages
        return bool(item.outputs) and not any(ITEM in stages[name].axes for name in item.outputs), item.key


def _files(item: Item, gallery: Gallery) -> Iterator[tuple[str, str, str]]:
    """The output, the key within it and the address of each."""
    for name, written in item.outputs.items():
        for inner, path in written.items() if isinstance(written, Mapping) else [("", written)]:
            if isinstance(path, Path):
                yield name, inner, gallery.address(path)
