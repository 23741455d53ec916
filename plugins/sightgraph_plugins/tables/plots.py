"""Tables as pictures."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sightgraph import Image, Table, node
from sightgraph_plugins.image import plotted, printable

from .columns import Names, groups, is_text, listed, numbers_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIZE = 800, 500
_MOST_NAMES = 20  # That fit in a legend, or along an axis.
_LONGEST_NAME = 30


@node
def plot(
    table: Table,
    *,
    x: str,
    y: Names,
    by: Names | None = None,
    kind: Literal["line", "scatter", "bar"] = "line",
    log_x: bool = False,
    log_y: bool = False,
    title: str = "",
) -> Image:
    """One or more columns `y` against the column `x`, which may be text.

    Parameters
    ----------
    by
        Draw a series for each value in these columns.
    kind
        A line joins its points in the order of `x`. Bars are evenly spaced, whatever `x` holds, and a series has
        one row for each.
    log_x, log_y
        Use a logarithmic axis, which has no place for what is not above 0. The plot says how many points it lacks.
    """
    names: list[str] = []
    if kind == "bar" or is_text(table[x]):
        places = np.zeros(len(table))
        for place, (key, rows) in enumerate(groups(table, [x]).items()):
            places[rows] = place
            names.append(_name(key))
    else:
        places = _drawable(numbers_of(table, x), log_x)
    heights = {column: _drawable(numbers_of(table, column), log_y) for column in listed(y)}
    series = [
        (_name((*key, column) if len(heights) > 1 else key), places[rows], values[rows])
        for key, rows in groups(table, listed(by)).items()
        for column, values in heights.items()
    ]

    if kind == "bar" and any(len(set(xs.tolist())) < len(xs) for _, xs, _ in series):
        raise ValueError(
            f"several rows have the same `{x}`, so their bars would hide each other: "
            "tell them apart with `by`, or join them with tables.summarize"
        )
    lacking = sum(int(np.isnan(xs + ys).sum()) for _, xs, ys in series)

    def draw(figure: "Figure") -> None:
        axes, marks = _axes(figure, len(series)), []
        for number, (name, xs, ys) in enumerate(series):
            mark: Any
            if kind == "bar":
                mark = axes.bar(xs - 0.4 + 0.8 * (number + 0.5) / len(series), ys, 0.8 / len(series))
            else:
                order = np.argsort(xs, kind="stable")
                [mark] = axes.plot(xs[order], ys[order], "o-" if kind == "line" else "o", markersize=4)
            marks.append((mark, name))
        if names:
            step = -(-len(names) // _MOST_NAMES)
            axes.set_xticks(range(0, len(names), step), names[::step], rotation=30, ha="right", parse_math=False)
        if any(np.isfinite(xs + ys).any() for _, xs, ys in series):
            if log_x and not names:
                axes.set_xscale("log")
            if log_y:
                axes.set_yscale("log")
        _letter(figure, axes, x, ", ".join(heights), title, marks, lacking)

    return plotted(draw, *_SIZE)


@node
def histogram(
    table: Table,
    *,
    column: str,
    bins: Annotated[int, Field(ge=1, le=1000)] = 30,
    by: Names | None = None,
    title: str = "",
) -> Image:
    """How the numbers in `column` are spread, in `bins` equal steps, with an outline for each value of `by`."""
    values = _drawable(numbers_of(table, column), log=False)
    edges = np.histogram_bin_edges(values[~np.isnan(values)], bins)
    counts = {key: np.histogram(values[rows], edges)[0] for key, rows in groups(table, listed(by)).items()}

    def draw(figure: "Figure") -> None:
        axes = _axes(figure, len(counts))
        marks = [(axes.stairs(own, edges, fill=len(counts) == 1), _name(key)) for key, own in counts.items()]
        _letter(figure, axes, column, "count", title, marks, int(np.isnan(values).sum()))

    return plotted(draw, *_SIZE)


def _axes(figure: "Figure", series: int) -> "Axes":
    from matplotlib import color_sequences

    axes = figure.subplots()
    if series > len(color_sequences["tab10"]):  # The legend would show one colour for two series.
        axes.set_prop_cycle(color=color_sequences["tab20"])
    return axes


def _drawable(values: Any, log: bool) -> Any:
    return np.where(np.isfinite(values) & ((values > 0) | (not log)), values, np.nan)


def _name(key: tuple[Any, ...]) -> str:
    text = printable(", ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in key))
    return text if len(text) <= _LONGEST_NAME else f"..{text[2 - _LONGEST_NAME :]}"


def _letter(
    figure: "Figure", axes: "Axes", x: str, y: str, title: str, marks: list[tuple[Any, str]], lacking: int
) -> None:
    """Users' text stays text: matplotlib would read what lies between dollar signs as a formula."""
    axes.set_xlabel(printable(x), parse_math=False)
    axes.set_ylabel(printable(y), parse_math=False)
    axes.set_title(printable(title), parse_math=False)
    if lacking:
        figure.supxlabel(f"Values that are missing or cannot be drawn: {lacking}", fontsize="small")
    axes.set_axisbelow(True)
    axes.grid(alpha=0.3)
    if 1 < len(marks) <= _MOST_NAMES:
        legend = axes.legend(*zip(*marks, strict=True), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    figure.set_layout_engine("constrained")
