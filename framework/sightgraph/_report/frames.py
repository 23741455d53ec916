"""Which image each result was found in, as far as the graph tells.

A node that makes an image starts a new frame. Any other leaves its result in the frame of what it is given, unless its
name or its ports say that it moves pixels.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from .._graph.model import Axis, AxisKind, Call, Field, Gather, Join, Pick, Rename, Source
from .._plan.stages import Plan, Stage
from .._values.arrays import ArrayKind, Channels, Flow, Homography, Image, Map
from .._values.porttype import PortType
from .._values.table import Table

IMAGE, CHANNELS, MAP, FLOW, HOMOGRAPHY = PortType.of(Image | Channels | Map | Flow | Homography).options

_WORD = r"(^|_)({})(e|p?ed|ded|p?ing|ding)?(_|\d|$)"
_RESIZES = re.compile(_WORD.format("resiz|(re|up|down)?scal|(re|up|down)sampl|shrink|enlarg"))
_MOVES = re.compile(
    _WORD.format("mirror|[hv]?flip(lr|ud)?|rot|rotat|turn|upside|transpos|crop|pad|(?<!mean_)shift|translat|zoom|warp")
)
_MIRRORS = re.compile(r"mirror(_(image|map|mask|labels|boxes|features))?")


class Frame(NamedTuple):
    """An image: a stage's value, or one `part` of it if it has named outputs.

    `axes` are the stage's, as the result knows them. Frames of one `origin` show the same view, at some size.
    """

    stage: Stage
    part: int | None
    axes: tuple[Axis, ...]
    origin: object


# The images that a result may lie on, the likeliest first, or else why it lies on none of them.
Found: TypeAlias = tuple[Frame, ...] | str


class _Port(NamedTuple):
    found: Found
    given: PortType
    takes_images: bool
    is_own: bool  # It lies on an image of this very call, and not of a collection or a sweep that is gathered.


class Frames:
    def __init__(self, plan: Plan) -> None:
        self._found: dict[tuple[Stage, int | None], Found] = {}
        self._mirrored: dict[tuple[Frame, object], Frame] = {}  # Both ways, by what switches the mirror on.
        self._types = {
            (s.edges[0].source, s.operation.index): s.type for s in plan.stages if type(s.operation) is Field
        }
        for stage in plan.stages:
            if isinstance(call := stage.operation, Call):
                self._add_call(stage, call)
            else:
                self._found[stage, None] = self._passed_on(stage)

    def of(self, stage: Stage, part: int | None = None) -> Found:
        return self._found.get((stage, part), ())

    def type_of(self, stage: Stage, part: int | None = None) -> PortType:
        """Only a named output that the graph uses has its type variables filled in."""
        if part is None or not isinstance(stage.operation, Call):
            return stage.type
        return self._types.get((stage, part)) or list(stage.operation.spec.outputs.values())[part]

    def _passed_on(self, stage: Stage) -> Found:
        sources = [edge.source for edge in stage.all_edges]
        match stage.operation:
            case Source(like=like) if is_photo(stage):
                return (Frame(stage, None, stage.axes, like.operation if like else stage.operation),)
            case Field(index):
                return self.of(sources[0], index)
            case Pick():
                return _started(stage, None, stage.type, self.of(sources[0]), stage)
            case Gather():
                return self.of(sources[-1])
            case Join():
                return _merged(map(self.of, sources), stage)
            case Rename(twins):
                if isinstance(found := self.of(sources[0]), str):
                    return found
                return tuple(f._replace(axes=tuple(twins.get(axis, axis) for axis in f.axes)) for f in found)
        return ()

    def _add_call(self, stage: Stage, call: Call) -> None:
        ports, name = self._ports(stage, call), call.spec.name.rpartition(".")[2]
        types = {part: self.type_of(stage, part) for part in parts_of(stage)}
        pictures = [Frame(stage, p, stage.axes, stage) for p, type in types.items() if is_image(type) and not type.many]
        arguments = call.fixed | {wire.name: edge.source for wire, edge in zip(call.wires, stage.edges, strict=True)}
        switch = arguments.get("mirrored", True)
        moves = bool(_MOVES.search(name)) and switch is not False
        mirrors = moves and _MIRRORS.fullmatch(name) and arguments.keys() - ports.keys() <= {"mirrored"}
        for (part, type), output in zip(types.items(), call.spec.outputs or [""], strict=True):
            found = given = _lying_on(ports, type, stage)
            frames = () if isinstance(given, str) else given
            if output != "original" and not _destination(ports, type):
                if mirrors and (twins := [self._mirrored[f, switch] for f in frames if (f, switch) in self._mirrored]):
                    found = (*twins,)
                elif moves or _RESIZES.search(name):
                    found = (*pictures,) if len(pictures) == 1 else f"`{stage.name}` moves it"
                elif pictures and not isinstance(given, str):
                    found = (*pictures, *given) if len(pictures) == 1 else f"`{stage.name}` makes several images"
            origin = frames[0].origin if frames and not moves else stage
            found = self._found[stage, part] = _started(stage, part, type, found, origin)
            if mirrors and len(frames) == 1 and not isinstance(found, str):
                self._mirrored.setdefault((frames[0], switch), found[0])
                self._mirrored.setdefault((found[0], switch), frames[0])

    def _ports(self, stage: Stage, call: Call) -> dict[str, _Port]:
        ports = {}
        for wire, edge in zip(call.wires, stage.edges, strict=True):
            source, taken = edge.source, call.spec.arguments[wire.name].type.options
            found = self.of(source)
            untyped = {object, np.ndarray} & {*source.type.options} and not isinstance(source.operation, Join)
            if untyped and IMAGE in taken:
                held = source.members.source if source.members else source
                found = (Frame(held, None, held.axes, held),)
            if source.type.is_data or object in source.type.options:
                own = not wire.many if isinstance(found, str) else all({*f.axes} <= {*stage.axes} for f in found)
                takes_images = not {IMAGE, CHANNELS}.isdisjoint((*taken, *source.type.options))
                ports[wire.name] = _Port(found, source.type, takes_images, own and bool(found))
        return ports


def _lying_on(ports: Mapping[str, _Port], type: PortType, stage: Stage) -> Found:
    """Where a result lies if its node moves nothing, or moves it onto something that it is given."""
    if destination := _destination(ports, type):
        return destination.found
    own = {name: port for name, port in ports.items() if port.is_own}
    if _converts(ports, type) and any(
        {FLOW, HOMOGRAPHY} & {*p.given.options} - {*type.options} for p in ports.values()
    ):
        return f"`{stage.name}` moves it"
    if Table in type.options and len(own) < len(ports):  # Its rows may be about the photos in an index.
        return ()
    images = {name: port for name, port in own.items() if port.takes_images}
    if len(parts_of(stage)) == 1 and "image" in images and images == own:
        return images["image"].found
    return _merged((port.found for port in (images or own or (ports if type.many else {})).values()), stage)


def _destination(ports: Mapping[str, _Port], type: PortType) -> _Port | None:
    """The port onto whose pixels the result is brought: an `original`, a `target`, or the flow that fetches it."""
    if "original" in ports and ports["original"].takes_images:
        return ports["original"]
    if not _converts(ports, type):
        return None
    if "target" in ports and ports["target"].takes_images:
        return ports["target"]
    flows = (port for port in ports.values() if FLOW in port.given.options and FLOW not in type.options)
    return next(flows, None) if isinstance(type.options[0], ArrayKind) else None


def _converts(ports: Mapping[str, _Port], type: PortType) -> bool:
    return any(type.options[0] in port.given.options for port in ports.values())


def _merged(parts: Iterable[Found], stage: Stage) -> Found:
    frames: dict[Frame, None] = {}
    for found in parts:
        if isinstance(found, str):
            return found
        frames |= dict.fromkeys(found)
    views = {(frame.origin, *(axis for axis in frame.axes if axis.kind <= AxisKind.COLLECTION)) for frame in frames}
    return tuple(frames) if len(views) <= 1 else f"`{stage.name}` is given several images"


def _started(stage: Stage, part: int | None, type: PortType, found: Found, origin: object) -> Found:
    """A map that lies on no image is the image of whatever is found in it."""
    starts = is_image(type) or (MAP in type.options and (isinstance(found, str) or not found))
    return (Frame(stage, part, stage.axes, origin),) if starts and not type.many else found


def parts_of(stage: Stage) -> list[int | None]:
    return [*range(len(stage.operation.spec.outputs) if isinstance(stage.operation, Call) else 0)] or [None]


def is_image(type: PortType) -> bool:
    return IMAGE in type.options and CHANNELS not in type.options


def is_photo(stage: Stage) -> bool:
    """An input that is an image, or a map: a grey photo at full depth."""
    return isinstance(stage.operation, Source) and (IMAGE in stage.type.options or MAP in stage.type.options)
