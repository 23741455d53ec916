"""A run from the command line, where the process is the engine's own."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence

import numpy as np
import PIL.Image

from .._errors import Cancelled, Fault, GraphError, Position
from .._events import Summary
from .._run import Run
from .._syntax.document import Entry
from .._syntax.reader import read_argument

_KILLED_BY = 128


def parse_assignments(assignments: Sequence[str]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    faults = []
    for assignment in assignments:
        position = Position("the command line", text=assignment[:200])
        name, equals, text = assignment.partition("=")
        if not (name and equals):
            help = f"say which input it is for, as in `image={assignment}`; put a glob in quotes"
            faults.append(Fault("argument", f"`{assignment}` is not of the form NAME=VALUE", position, help))
        elif name in entries:
            faults.append(
                Fault(
                    "duplicate",
                    f"`{name}` is given twice",
                    position,
                    "give it once: `[a,b]` lists files, and `{each: [a,b]}` sweeps",
                )
            )
        else:
            entries[name] = Entry(position, read_argument(text, position))
    if faults:
        raise GraphError(*faults)
    return entries


def run_graph(run: Run) -> Summary:
    """Run to the end. On Ctrl-C or SIGTERM the run is wound up, and the process ends there."""
    PIL.Image.MAX_IMAGE_PIXELS = None  # The engine has a limit of its own.
    warnings.filterwarnings("ignore", module=r"PIL\.")  # About damaged metadata, with no word of which file.
    # Freeing one large block makes glibc keep memory between items, rather than fault it in again for each.
    np.empty(30 << 20, np.uint8)
    gc.freeze()  # What was imported lasts as long as the process, and the collector need not walk it.
    received = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        run.cancel()

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        run.wait()
    except Cancelled:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_KILLED_BY + received[0])  # Not `sys.exit`: a node may still be running in compiled code.
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return run.summary
