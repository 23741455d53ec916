"""matplotlib figures as images."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, get_ident
from typing import TYPE_CHECKING, Any

import numpy as np

from sightgraph import Image, loading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWING = Lock()  # matplotlib's fonts and caches are shared between threads.
_DOTS_AN_INCH = 100


def plotted(draw: Callable[["Figure"], object], width: int, height: int) -> Image:
    """What `draw` puts on a figure of this many pixels, in matplotlib's default style.

    matplotlib is slow to import, so only this loads it.
    """
    with loading():
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

    with _DRAWING, _default_style():
        figure = Figure(figsize=(width / _DOTS_AN_INCH, height / _DOTS_AN_INCH), dpi=_DOTS_AN_INCH)
        draw(figure)
        pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3].copy()


@contextmanager
def _default_style() -> Iterator[None]:
    """This thread reads matplotlib's defaults, while others read and write the host's `rcParams` as ever.

    `rc_context` would restyle what they draw meanwhile, and then undo what they set. Every read goes through
    `rcParams._get`, which matplotlib promises to keep.
    """
    from matplotlib import rcParams, rcParamsDefault

    drawing = get_ident()

    def get(key: str) -> Any:
        settings: Any = rcParamsDefault if get_ident() == drawing else rcParams
        return dict.__getitem__(settings, key)

    vars(rcParams)["_get"] = get
    try:
        yield
    finally:
        del vars(rcParams)["_get"]
