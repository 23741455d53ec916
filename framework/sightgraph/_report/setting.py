"""Where a run's results come from: which image each lies on, and which collection its keys name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial

from .._cache.memory import Memory
from .._formats.format import Format
from .._graph.model import ITEM, Axis, AxisKind, Gather, Step
from .._inputs.supply import Supply
from .._plan.stages import At, Deliver, Encode, Plan, Stage, Write
from .._previews.miniatures import Detail, Look, Miniature, as_photo
from .._previews.painting import Photo
from .._previews.preview import Preview
from .._previews.views import TILE_SIDE, Viewer
from .._values.arrays import Labels, Mask
from .._values.boxes import Boxes
from .._values.porttype import Fit, PortType
from .._values.segments import Segments
from .._values.table import Table
from .frames import CHANNELS, Found, Frame, Frames, is_photo
from .keeper import Affords, Keeper, Subject

LARGE, SMALL = Detail(800, 500), Detail(380, 30)
FEW_ITEMS = 2

_DRAWN = PortType.of(Boxes | Mask | Labels | Segments)
_KEYED = PortType.of(Table | Segments)
_PHOTOS_DECODED = 8

Place = Mapping[Axis, str]


class Setting:
    """`keys` are those of each collection, in the order in which they are shown."""

    def __init__(
        self,
        plan: Plan,
        supplies: Mapping[Step, Supply],
        keys: Mapping[Axis, Sequence[str]],
        previews: Sequence[Preview],
        memory: Memory | None = None,
        seed: int = 0,
    ) -> None:
        by_source = {step.operation: supply for step, supply in supplies.items()}
        sources = {stage: by_source[stage.operation] for stage in plan.stages if stage.operation in by_source}
        self.keeper = Keeper(sources, keys, memory, seed)
        self.frames = Frames(plan)
        self.stages: dict[str, Stage] = {}  # What makes each output.
        self.formats: dict[str, tuple[Format, ...]] = {}
        self._previews = previews
        self._keys = {axis: set(own) for axis, own in keys.items()}
        self._photos = [stage for stage in plan.stages if is_photo(stage)]
        self._has_whole = any(not root.axes for root in plan.roots)
        self._decoded = lru_cache(_PHOTOS_DECODED)(as_photo)
        self._above = cache(_above)
        for root in plan.roots:
            assert isinstance(root.operation, Deliver)
            for name, edge in zip(root.operation.outputs, root.edges, strict=True):
                stage = edge.source
                while isinstance(stage.operation, Gather | Write | Encode):
                    if isinstance(stage.operation, Encode):
                        self.formats[name] = (stage.operation.format, *stage.operation.fallbacks)
                    stage = (stage.members or stage.edges[0]).source
                self.stages[name] = stage

    def watch_outputs(self, in_files: bool) -> None:
        """Keep the images that outputs lie on. If those are `in_files`, also the inputs and the large outputs."""
        for name, stage in self.stages.items():
            self.watch(stage, inputs=in_files)
            if in_files:
                self.keeper.want(self.result(name))
        for stage in self._photos if in_files else ():
            self.keeper.want(self.photo(stage))

    def watch(
        self, stage: Stage, part: int | None = None, still: Callable[[], bool] = lambda: True, inputs: bool = True
    ) -> None:
        """Keep the images that a stage's values lie on."""
        type = self.frames.type_of(stage, part)
        wanted = [self.frames.of(stage, part)] if _DRAWN.fit(type) is not Fit.NEVER else []
        if _KEYED.fit(type) is not Fit.NEVER:
            wanted += [found for _, found in self._searched(stage)]
        for frame in (frame for found in wanted if not isinstance(found, str) for frame in found):
            if inputs or not is_photo(frame.stage):
                self.keeper.want(self.photo(frame.stage, frame.part), still)

    def photo(self, stage: Stage, part: int | None = None) -> Subject:
        return Subject(stage, part, "photo", self._detail(stage))

    def result(self, output: str) -> Subject:
        stage = self.stages[output]
        return Subject(stage, None, _look(stage.type), self._detail(stage))

    def place(self, axes: Sequence[Axis], key: str) -> Place:
        """The key on each axis, from one such as `cat/scales=50`. Empty if it is no key of these axes."""
        return self._place(axes, key.split("/") if key else []) or {}

    def inputs(self, outputs: Sequence[str], key: str) -> Iterator[tuple[Stage, At]]:
        """The photos that are an item's own."""
        place: dict[Axis, str] = {}
        for axes in {_outer(self.stages[name].axes) for name in outputs}:
            place |= self.place(axes, key)
        for stage in self._photos:
            if stage.axes and place.keys() >= {*stage.axes}:
                yield stage, tuple(place[axis] for axis in stage.axes)

    def viewer(
        self, stage: Stage, place: Place, detail: Detail, affords: Affords = lambda _: True, part: int | None = None
    ) -> Viewer:
        """For the value that a stage has at a place."""
        own = self.frames.of(stage, part) or "it does not come from one image"
        return Viewer(
            detail,
            self._previews,
            partial(self._backdrops, own, place, detail.side, affords),
            partial(self._member, stage, place, affords),
            _look(self.frames.type_of(stage, part)),
            next((key for axis, key in place.items() if axis.kind <= AxisKind.COLLECTION), ""),
        )

    def _detail(self, stage: Stage) -> Detail:
        """Only the report shows anything large."""
        items = [len(self._keys[axis.root]) for axis in _outer(stage.axes)]
        few = len(items) == len(stage.axes) and all(count <= FEW_ITEMS and not self._has_whole for count in items)
        return LARGE if few and self.formats else SMALL

    def _place(self, axes: Sequence[Axis], parts: list[str]) -> dict[Axis, str] | None:
        """Keys can hold slashes themselves, and the results of a single item leave its key out."""
        if not axes:
            return None if parts else {}
        axis = axes[0]
        spans = [("/".join(parts[:end]), end) for end in range(1, len(parts) + 1)]
        if axis.kind is AxisKind.SWEEP:
            spans = [(own, end) for span, end in spans if (own := span.removeprefix(f"{axis.name}=")) in axis.values]
        elif axis.kind is not AxisKind.RETURNED:
            keys = self._keys[axis.root]
            spans = [span for span in spans if span[0] in keys]
            spans += [(*keys, 0)] if axis is ITEM and len(keys) == 1 else []  # type: ignore[list-item]
        rests = ((key, self._place(axes[1:], parts[end:])) for key, end in spans)
        return next(({axis: key} | rest for key, rest in rests if rest is not None), None)

    def _backdrops(self, found: Found, place: Place, side: int, affords: Affords) -> list[Photo] | str:
        if isinstance(found, str):
            return found
        photos = []
        for frame in found:
            if not place.keys() >= {*frame.axes}:
                return "it does not come from one image"
            if not (kept := self._kept(frame, place, affords)):
                return f"no copy of `{frame.stage.name}` was kept"
            photos.append(self._decoded(kept, side))
        return photos

    def _kept(self, frame: Frame, place: Place, affords: Affords) -> Miniature | None:
        at = tuple(place[axis] for axis in frame.axes)
        return self.keeper.photo(self.photo(frame.stage, frame.part), at, affords)

    def _member(self, stage: Stage, place: Place, affords: Affords, key: str, exact: bool) -> list[Photo] | str:
        """A searched collection's photo, or with `exact` the image of it that was searched. Empty for a stranger."""
        photos = [each for each in self._above(stage) if each in self._photos and each.axes and ITEM not in each.axes]
        sources = [(each.axes[0], self.frames.of(each)) for each in photos]
        for axis, found in [*self._searched(stage), *sources] if exact else sources:
            if key in self._keys[axis.root]:
                return self._backdrops(found, {**place, axis: key}, TILE_SIDE, affords)
        return []

    def _searched(self, stage: Stage) -> Iterator[tuple[Axis, Found]]:
        """The collections that are gathered above a stage, nearest first, and the images that their members lie on."""
        for each in self._above(stage):
            if found := self.frames.of(each):
                yield from ((axis, found) for axis in each.along if axis.kind is AxisKind.COLLECTION)


def _look(type: PortType) -> Look:
    return "channels" if CHANNELS in type.options else "value"


def _outer(axes: Sequence[Axis]) -> tuple[Axis, ...]:
    return tuple(axis for axis in axes if axis.kind <= AxisKind.COLLECTION)


def _above(stage: Stage) -> list[Stage]:
    """The stage and all that it needs, nearest first."""
    found, seen = [stage], {stage}
    for each in found:
        for edge in each.all_edges:
            if edge.source not in seen:
                seen.add(edge.source)
                found.append(edge.source)
    return found
