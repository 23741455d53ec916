"""Image pipelines as YAML graphs of typed nodes.

Everything public is named here. Each name loads on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from time import time_ns
from typing import TYPE_CHECKING

__version__ = "0.2.0"

_IMPORTED_AT = time_ns()  # A plugin's file that changed after this may not be the code that is running.

if TYPE_CHECKING:
    from ._engine import Engine as Engine
    from ._errors import Cancelled as Cancelled
    from ._errors import ExecutorError as ExecutorError
    from ._errors import Failure as Failure
    from ._errors import Fault as Fault
    from ._errors import FormatError as FormatError
    from ._errors import GraphError as GraphError
    from ._errors import InputError as InputError
    from ._errors import PluginError as PluginError
    from ._errors import Position as Position
    from ._errors import RunError as RunError
    from ._errors import SightgraphError as SightgraphError
    from ._events import Item as Item
    from ._events import Progress as Progress
    from ._events import Summary as Summary
    from ._execution.executor import Executor as Executor
    from ._formats.catalog import read_file as read_file
    from ._formats.format import Format as Format
    from ._kernel import kernel as kernel
    from ._loaded import Graph as Graph
    from ._nodes.decorator import node as node
    from ._nodes.startup import loading as loading
    from ._nodes.work import Work as Work
    from ._plugins.hooks import hookimpl as hookimpl
    from ._previews.preview import Preview as Preview
    from ._run import Run as Run
    from ._values.arrays import Channels as Channels
    from ._values.arrays import Flow as Flow
    from ._values.arrays import Homography as Homography
    from ._values.arrays import Image as Image
    from ._values.arrays import Labels as Labels
    from ._values.arrays import Map as Map
    from ._values.arrays import Mask as Mask
    from ._values.boxes import Boxes as Boxes
    from ._values.location import Location as Location
    from ._values.many import Many as Many
    from ._values.segments import Segments as Segments
    from ._values.table import Table as Table

_EXPORTS = {
    "_engine": ["Engine"],
    "_errors": [
        *(
            "Cancelled",
            "FormatError",
            "GraphError",
            "InputError",
            "PluginError",
            "RunError",
            "SightgraphError",
        ),
        *("ExecutorError", "Failure", "Fault", "Position"),
    ],
    "_events": ["Item", "Progress", "Summary"],
    "_execution.executor": ["Executor"],
    "_formats.catalog": ["read_file"],
    "_formats.format": ["Format"],
    "_kernel": ["kernel"],
    "_loaded": ["Graph"],
    "_plugins.hooks": ["hookimpl"],
    "_previews.preview": ["Preview"],
    "_run": ["Run"],
    "_nodes.decorator": ["node"],
    "_nodes.startup": ["loading"],
    "_values.many": ["Many"],
    "_nodes.work": ["Work"],
    "_values.arrays": ["Channels", "Flow", "Homography", "Image", "Labels", "Map", "Mask"],
    "_values.boxes": ["Boxes"],
    "_values.location": ["Location"],
    "_values.segments": ["Segments"],
    "_values.table": ["Table"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # Hidden, so that a type checker still reports a misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'sightgraph' has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return [*__all__, "__version__"]
