"""A map of the vote."""

from typing import TYPE_CHECKING

import numpy as np

from sightgraph import Image, Location, node
from sightgraph_plugins.image import plotted

from .sphere import Points, to_map
from .voting import Density

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SAMPLES = 160
_CLOSE_UP = 6  # Bandwidths on each side of the mode.


@node
def plot_density(density: Density, location: Location, summary: dict[str, float]) -> Image:
    """Every vote on the left, and the density around the answer on the right. A dot's area grows with its say."""

    def draw(figure: "Figure") -> None:
        overview, close_up = figure.subplots(1, 2, gridspec_kw={"left": 0.08, "right": 0.98, "top": 0.84})
        places = to_map(density.points, location)
        low, high = places.min(axis=0), places.max(axis=0)
        _draw(overview, density, places, (low + high) / 2, 0.55 * (high - low).max() + 3 * density.bandwidth)
        _draw(close_up, density, places, np.zeros(2), _CLOSE_UP * density.bandwidth)
        overview.set_title("All votes")
        close_up.set_title(f"Near the answer: {summary['support']:.0%} of the vote")
        figure.suptitle(
            f"Latitude {location.latitude:.5f}, longitude {location.longitude:.5f}\n"
            f"{summary['voters']} matches voted. {summary['without_gps']} of {summary['photos']} photos have no GPS."
        )

    return plotted(draw, 1000, 540)


def _draw(axes: "Axes", density: Density, places: Points, center: Points, reach: float) -> None:
    unit, metres = ("km", 1000) if reach > 2000 else ("m", 1)
    xs, ys = center[:, None] + np.linspace(-reach, reach, _SAMPLES)
    width = max(density.bandwidth, reach / 50)  # A narrower vote would fall between the samples.
    across, down = (np.exp(-0.5 * ((at[:, None] - places[:, axis]) / width) ** 2) for axis, at in enumerate((xs, ys)))
    left, right, bottom, top = np.array([xs[0], xs[-1], ys[0], ys[-1]]) / metres
    axes.imshow(down * density.weights @ across.T, "Oranges", vmin=0, origin="lower", extent=(left, right, bottom, top))
    sizes = 8 + 120 * density.weights / density.weights.max()
    axes.scatter(places[:, 0] / metres, places[:, 1] / metres, sizes, "#1d4e89", edgecolors="white", linewidths=0.5)
    axes.plot(0, 0, marker="*", markersize=15, color="white", markeredgecolor="black")
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=f"{unit} east", ylabel=f"{unit} north")
