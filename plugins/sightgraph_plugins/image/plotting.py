"""matplotlib figures as images."""

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from sightgraph import Image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWING = Lock()  # matplotlib's fonts and caches are shared between threads.
_DOTS_AN_INCH = 100


def plotted(draw: Callable[["Figure"], object], width: int, height: int) -> Image:
    """What `draw` puts on a figure of this many pixels. matplotlib is slow to import, so only this loads it."""
    with _DRAWING:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        figure = Figure(figsize=(width / _DOTS_AN_INCH, height / _DOTS_AN_INCH), dpi=_DOTS_AN_INCH)
        draw(figure)
        pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3].copy()
