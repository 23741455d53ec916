"""Watches a run, and writes its report at the end."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._cache.memory import Memory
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
from .gallery import Gallery
from .page import page
from .samples import SHARE, Samples
from .setting import FEW_ITEMS, LARGE, SMALL, Setting

_FILES_LISTED = 50_000
_SHARE_OF_WHOLE = 0.6  # Of the time, for the outputs that belong to no item.
_ARTICLES = Html("<!-- articles -->")  # They go in last, since each tag around them would copy their megabytes.
_SECONDS_WHEN_STOPPED = 0.2


class Reporter:
    """An observer. While the run goes on, it only notes which files each item has."""

    def __init__(
        self,
        folder: OutputFolder,
        plan: Plan,
        bindings: Bindings,
        previews: Sequence[Preview],
        memory: Memory | None,
        seed: int,
    ) -> None:
        self._folder = folder
        self._plan = plan
        self._budget = Budget()
        keys = {axis: sorted(own) for axis, own in bindings.keys.items()}
        self._setting = Setting(plan, bindings.supplies, keys, previews, memory, seed)
        self._setting.watch_outputs(in_files=True)
        self._items: dict[str, Item] = {}
        self._room = _FILES_LISTED
        self.keeper = self._setting.keeper
        self.samples = Samples(plan, self._setting, self._budget)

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
        seconds = max(self._budget.left(), (1 - SHARE) * self._budget.allowance())
        seconds = min(seconds, _SECONDS_WHEN_STOPPED if summary.status == "stopped" else seconds)
        results: list[Content] = []
        started = time.thread_time()
        if whole:
            self._budget.allow(seconds * (_SHARE_OF_WHOLE if items else 1))
            results.append(gallery.article(whole, LARGE))
        self._budget.allow(seconds - min(time.thread_time() - started, _SHARE_OF_WHOLE * seconds))
        articles = gallery.articles(items, LARGE if len(items) <= FEW_ITEMS and not whole else SMALL)
        results.append(tag("div", _ARTICLES, id="items"))
        if not (whole or items):
            results.append(tag("p.note", "No item finished."))
        index = {
            "pictures": gallery.pictures,
            "keys": [item.key for item in items],
            "undrawn": [gallery.listing(item) for item in items[len(articles) :]],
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
