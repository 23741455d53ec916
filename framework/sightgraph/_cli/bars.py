"""Progress bars on a terminal: one for the items, and one for each long gather or loop."""

from rich import progress as bars
from rich.console import Console

from .._events import Progress

_ACTIVITIES_SHOWN = 3


class Bars:
    def __init__(self, name: str, total: int) -> None:
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        self._items = self._bars.add_task(name, total=total)
        self._activities: dict[str, bars.TaskID] = {}
        self._bars.start()

    def show(self, progress: Progress) -> None:
        self._bars.update(self._items, completed=progress.done)
        current = {activity.node: activity for activity in progress.activities[:_ACTIVITIES_SHOWN]}
        for node in self._activities.keys() - current.keys():
            self._bars.remove_task(self._activities.pop(node))
        for node, activity in current.items():
            if node not in self._activities:
                self._activities[node] = self._bars.add_task(f"  {node}", total=None)
            self._bars.update(self._activities[node], completed=activity.done, total=activity.total)
        self._bars.refresh()

    def say(self, text: str) -> None:
        self._bars.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def stop(self) -> None:
        self._bars.stop()
