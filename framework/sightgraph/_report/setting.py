"""Where a run's results come from: which photo each lies on, and which collection its keys name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .._errors import SightgraphError
from .._formats.format import Format
from .._graph.model import ITEM, Gather, Source, Step
from .._inputs.supply import File, InMemory, Supply
from .._inputs.values import accept
from .._plan.stages import Deliver, Encode, Plan, Stage, Write
from .._previews.painting import Photo, photo_of, read_photo
from .._previews.preview import Preview
from .._previews.views import TILE_SIDE, Viewer
from .._values.arrays import Image, Map
from .._values.porttype import PortType

IMAGE, MAP = PortType.of(Image).options[0], PortType.of(Map).options[0]

_PHOTOS_KEPT = 16


class Setting:
    """`affordable` is asked before each photo is decoded, with the size of its file."""

    def __init__(
        self,
        plan: Plan,
        supplies: Mapping[Step, Supply],
        previews: Sequence[Preview],
        affordable: Callable[[int], bool] = lambda _: True,
    ) -> None:
        self.previews = previews
        self.stages: dict[str, Stage] = {}  # What makes each output.
        self.formats: dict[str, Format] = {}
        self._affordable = affordable
        by_source = {step.operation: supply for step, supply in supplies.items()}
        self._supplies = {
            stage: by_source[stage.operation]
            for stage in plan.stages
            if isinstance(stage.operation, Source) and stage.operation in by_source and is_photo(stage)
        }
        self._recent: dict[tuple[Stage, str, int], Photo | None] = {}
        for root in plan.roots:
            assert isinstance(root.operation, Deliver)
            for name, edge in zip(root.operation.outputs, root.edges, strict=True):
                stage = edge.source
                while isinstance(stage.operation, Gather | Write | Encode):
                    if isinstance(stage.operation, Encode):
                        self.formats[name] = stage.operation.format
                    stage = (stage.members or stage.edges[0]).source
                self.stages[name] = stage
        self._above = {name: self._photos_above(stage) for name, stage in self.stages.items()}

    def viewer(self, output: str, key: str, side: int, rows: int) -> Viewer:
        """For the value that an output has at a key."""
        axes = set(self.stages[output].axes)
        own = [stage for stage in self._above[output] if axes.issuperset(stage.axes)]
        searched = [stage for stage in self._above[output] if stage.axes and ITEM not in stage.axes]

        def photos() -> Iterator[Photo]:
            return filter(None, (self._photo(stage, self._own_key(stage, key), side) for stage in own))

        def member(key: str) -> Photo | None:
            holders = (stage for stage in searched if key in self._supplies[stage].entries)
            return next((self._photo(stage, key, TILE_SIDE) for stage in holders), None)

        return Viewer(side, rows, self.previews, photos, member)

    def inputs(self, outputs: Sequence[str], key: str, side: int) -> Iterator[tuple[str, Photo]]:
        """The photos that are an item's own."""
        axes = {axis for name in outputs for axis in self.stages[name].axes}
        for stage in self._supplies:
            own = stage.axes and axes.issuperset(stage.axes)
            if own and (photo := self._photo(stage, self._own_key(stage, key), side)):
                yield stage.name, photo

    def _photos_above(self, stage: Stage) -> list[Stage]:
        """Nearest first: a result is put in a photo's pixels by one of the last nodes that it passes."""
        return [each for each in above(stage) if each in self._supplies]

    def _own_key(self, stage: Stage, key: str) -> str:
        """The part of a result's key that is an input's. Keys can hold slashes themselves."""
        supply, parts = self._supplies[stage], key.split("/")
        if supply.single:
            return next(iter(supply.entries))
        starts = range(1 if ITEM in stage.axes else len(parts))
        spans = ("/".join(parts[start:end]) for start in starts for end in range(len(parts), start, -1))
        return next((span for span in spans if span in supply.entries), key)

    def _photo(self, stage: Stage, key: str, side: int) -> Photo | None:
        if (stage, key, side) not in self._recent:
            if len(self._recent) >= _PHOTOS_KEPT:
                del self._recent[next(iter(self._recent))]
            self._recent[stage, key, side] = self._read(stage, key, side)
        return self._recent[stage, key, side]

    def _read(self, stage: Stage, key: str, side: int) -> Photo | None:
        entry = self._supplies[stage].entries.get(key)
        with suppress(OSError, TypeError, ValueError, SightgraphError):  # The run has said what is wrong with it.
            if isinstance(entry, InMemory) and entry.value is not None:
                return photo_of(accept(entry.value, stage.type.member), side)
            if isinstance(entry, File) and self._affordable(Path(entry.path).stat().st_size):
                return read_photo(Path(entry.path).read_bytes(), side, grey=MAP in stage.type.options)
        return None


def above(stage: Stage) -> list[Stage]:
    """The stage and all that it needs, nearest first."""
    found, seen = [stage], {stage}
    for each in found:
        for edge in each.all_edges:
            if edge.source not in seen:
                seen.add(edge.source)
                found.append(edge.source)
    return found


def is_photo(stage: Stage) -> bool:
    """A `Map` counts only as an input, where it is a grey photo at full depth."""
    return IMAGE in stage.type.options or (MAP in stage.type.options and isinstance(stage.operation, Source))
