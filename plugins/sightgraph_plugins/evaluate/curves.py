"""Precision against recall."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, Table, node
from sightgraph_plugins.image import plotted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMED_CURVES = 24


def envelope(
    recall: NDArray[np.float64], precision: NDArray[np.float64], at: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The highest precision at each recall of `at` or beyond, or 0 if that is never reached. `recall` rises."""
    highest = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
    return np.asarray(highest[np.searchsorted(recall, at)])


@node
def plot_precision_recall(curves: Table) -> Image:
    """A curve for each `label` of a table with the columns `label`, `recall` and `precision`."""

    def draw(figure: "Figure") -> None:
        axes = figure.subplots(gridspec_kw={"left": 0.08, "right": 0.78, "top": 0.96})
        labels = list(dict.fromkeys(curves["label"].tolist()))
        lines = []
        for number, label in enumerate(labels):
            rows = curves[curves["label"] == label]
            style = ("-", "--", ":")[number // 10 % 3]  # There are ten colours.
            lines += axes.plot(rows["recall"], rows["precision"], style, marker="o" if len(rows) == 1 else "")
        axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="recall", ylabel="precision")
        axes.grid(alpha=0.3)
        if 0 < len(labels) <= _NAMED_CURVES:
            legend = axes.legend(lines, map(str, labels), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            for text in legend.get_texts():
                text.set_parse_math(False)

    return plotted(draw, 800, 600)
