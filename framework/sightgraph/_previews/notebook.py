"""Values as Jupyter shows them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

from .._values.many import Many
from .markup import Content, Html, counted, tag
from .views import Viewer, figure

_MEMBERS_SHOWN = 12
_ALONE = Viewer(sorts=False)


@cache
def style() -> Html:
    return Html(files(__package__).joinpath("views.css").read_text("utf-8"))


def cell(*content: Content) -> str:
    return str(tag("div.sightgraph", tag("style", style()), content))


def shown(value: Any) -> str:
    """A value that comes with no word of where it is from."""
    return cell(tag("div.figures", figures("" if isinstance(value, Many) else type(value).__name__, value)))


def figures(name: str, value: Any, key: str = "", viewer: Callable[[str], Viewer] = lambda _: _ALONE) -> Html:
    """One figure, or a group with one for each of the first members. `viewer` takes the key of a member."""
    if not isinstance(value, Many):
        return figure(name, viewer(key).view(value))
    members = [
        figure(inner, viewer(f"{key}/{inner}" if key else inner).view(member))
        for inner, member in islice(_leaves(value), _MEMBERS_SHOWN)
    ]
    return group(name, counted(len(value), "member"), members)


def group(title: Content, note: Content, members: list[Html]) -> Html:
    return tag("div.group", tag("p", tag("b", title), " ", tag("span.note", note)), tag("div.figures", members))


def _leaves(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Many):
            yield from ((f"{key}/{inner}", member) for inner, member in _leaves(value))
        else:
            yield key, value
