"""Miniatures of images and of large results, made as a run finishes them and kept in its cache.

So nothing large is held or decoded again for the sake of a view.
"""

import hashlib
import json
import math
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .._cache.memory import MISS, Memory
from .._errors import SightgraphError
from .._execution.evaluator import Evaluator, Reading
from .._execution.held import loaded
from .._execution.tasks import Task
from .._graph.model import Axis, AxisKind, Call, Source
from .._inputs.supply import Entry, File, InMemory, Parsed, Supply
from .._inputs.values import accept
from .._nodes.work import Work
from .._plan.stages import At, Stage
from .._previews.miniatures import Detail, Look, Miniature, miniature, of_photo
from .._previews.painting import photo_of, read_photo
from .._previews.views import TILE_SIDE
from .._values.table import Table
from .frames import MAP

MOST_ITEMS, FIRST_ITEMS, MEMBERS_SHOWN = 100, 24, 24
BROWSERS_SHOW = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".webp", ".avif")

_MOST_MEMBERS = 64  # More than are shown, since they finish in no fixed order.
_ROOM, _ROOM_OF_FIRST_ITEMS, _ROOM_OF_TILES = 6 << 20, 32 << 20, 12 << 20
_LARGE_ARRAY, _LARGE_TABLE = 1 << 20, 1000  # Pixels and cells. What is smaller is soon read back from its file.
_TILE = Detail(TILE_SIDE, 0)

Affords = Callable[[int], bool]  # Whether there is time to decode a file of this size.


class Subject(NamedTuple):
    """A stage's value, or one `part` of it, and how it is to look."""

    stage: Stage
    part: int | None
    look: Look
    detail: Detail


class _Order(NamedTuple):
    part: int | None
    look: Look
    detail: Detail


class Keeper:
    """`keys` are those of each collection, in the order in which they are shown."""

    def __init__(
        self, supplies: Mapping[Stage, Supply], keys: Mapping[Axis, Sequence[str]], memory: Memory | None, seed: int
    ) -> None:
        self._supplies = supplies
        self._ranks = {axis: {key: rank for rank, key in enumerate(own[:MOST_ITEMS])} for axis, own in keys.items()}
        self._memory = memory
        self._seed = seed
        self._wishes: dict[Stage, dict[Subject, list[Callable[[], bool]]]] = defaultdict(dict)
        self._kept: dict[tuple[Subject, At], Miniature] = {}
        self._members: Counter[tuple[Stage, At]] = Counter()
        self._size = 0
        self._lock = threading.Lock()

    def want(self, subject: Subject, still: Callable[[], bool] = lambda: True) -> None:
        self._wishes[subject.stage].setdefault(subject, []).append(still)

    def shrinker(self, task: Task) -> Callable[[Any], object] | None:
        """What turns the task's value into what `keep` takes. It can be pickled, and called in any process."""
        if not (wishes := self._wishes.get(task.stage)) or self._members[_item(task)] >= _MOST_MEMBERS:
            return None
        wanted = [s for s, stills in wishes.items() if (s, task.at) not in self._kept and any(f() for f in stills)]
        rank = max(map(self._rank, task.stage.axes, task.at), default=0)
        if rank < MOST_ITEMS and self._size < (_ROOM_OF_FIRST_ITEMS if rank < FIRST_ITEMS else _ROOM):
            orders = [_Order(*subject[1:]) for subject in wanted]
        elif self._size < _ROOM_OF_TILES and self.is_unshowable(task.stage, task.at):
            orders = [_Order(subject.part, subject.look, _TILE) for subject in wanted]
        else:
            return None
        return partial(_shrunk, orders) if orders else None

    def keep(self, task: Task, made: Any) -> None:
        subjects = {(subject.part, subject.look): subject for subject in self._wishes[task.stage]}
        for order, small in made:
            self._put(subjects[order.part, order.look], task.at, small, cached=not task.gaps)
        with self._lock:
            self._members[_item(task)] += bool(made)

    def kept(self, subject: Subject, at: At) -> Miniature | None:
        """From this run, or from one that made the same value."""
        if (subject, at) in self._kept:
            return self._kept[subject, at]
        if self._memory and (key := self._key(subject, at)) and (text := self._memory.get_text(key)):
            kind, text, note, size, full_size = json.loads(text)
            return Miniature(kind, text, note, tuple(size), tuple(full_size))
        return None

    def photo(self, subject: Subject, at: At, affords: Affords) -> Miniature | None:
        """If none was kept, an input is read again, and an image that the cache spared this run is made again."""
        if kept := self.kept(subject, at):
            return kept
        stage, side = subject.stage, subject.detail.side
        with suppress(OSError, LookupError, TypeError, ValueError, SightgraphError):  # The run has said what is wrong.
            entry = self.entry(stage, at)
            if isinstance(entry, InMemory | Parsed) or (isinstance(entry, File) and entry.value is not None):
                return of_photo(photo_of(accept(entry.value, stage.type.member), side))
            if isinstance(entry, File) and _is_plain(entry) and affords(os.path.getsize(entry.path)):
                made = [of_photo(read_photo(Path(entry.path).read_bytes(), side, grey=MAP in stage.type.options))]
            else:
                made = [small for _, small in _shrunk([_Order(*subject[1:])], self._remade(stage, at, affords))]
            self._put(subject, at, made[0], cached=True)
            return made[0]
        return None

    def entry(self, stage: Stage, at: At) -> Entry | None:
        """What an input is given."""
        supply = self._supplies.get(stage)
        return supply.entries.get(supply.key_for(stage.axes, "".join(at))) if supply else None

    def is_unshowable(self, stage: Stage, at: At) -> bool:
        """Whether it is an input's file that a browser cannot read, or a map, which it may show as black."""
        entry = self.entry(stage, at)
        return isinstance(entry, File) and (MAP in stage.type.options or not entry.path.lower().endswith(BROWSERS_SHOW))

    def _rank(self, axis: Axis, key: str) -> int:
        if axis.kind <= AxisKind.COLLECTION:
            return self._ranks[axis.root].get(key, MOST_ITEMS)
        return 0 if axis.kind is AxisKind.RETURNED or key in islice(axis.values, MEMBERS_SHOWN) else MOST_ITEMS

    def _put(self, subject: Subject, at: At, small: Miniature, cached: bool) -> None:
        with self._lock:
            self._kept[subject, at] = small
            self._size += len(small.text)
        if cached and self._memory and (key := self._key(subject, at)):
            self._memory.put_text(key, json.dumps(small))

    def _key(self, subject: Subject, at: At) -> bytes | None:
        if self._memory and (recipe := self._memory.keys.recipes.get(subject.stage)):
            with suppress(SightgraphError):  # The run was stopped before it came to this file.
                return recipe.key(at, hashlib.sha256(repr(("miniature", *subject[1:])).encode()).digest())
        return None

    def _remade(self, stage: Stage, at: At, affords: Affords) -> Any:
        """Only with a cache, which holds whatever took long to make. Raises LookupError."""
        memory, entry, task = self._memory, self.entry(stage, at), Task(stage, at)
        if not affords(os.path.getsize(entry.path) if isinstance(entry, File) else 0):
            raise LookupError
        if isinstance(stage.operation, Source):
            task.value = Reading(entry, None, "")
        elif not memory or stage not in memory.keys.recipes or stage.members:
            raise LookupError
        elif (
            isinstance(stage.operation, Call) and (value := memory.get(stage, at, b"", stage.type.options)) is not MISS
        ):
            return value
        for edge in stage.edges:
            task.inputs.append(source := Task(edge.source, edge.project(at) if edge.project else at))
            source.value = self._remade(source.stage, source.at, affords)
        if Evaluator(self._seed, lambda value, _: value, lambda _: Work()).evaluate(task):
            raise LookupError
        return task.value


def _is_plain(file: File) -> bool:
    """Whether it can be decoded as a photo, with no check that it is still the one that was bound."""
    return not (file.digest or file.path.endswith(".npz"))


def _item(task: Task) -> tuple[Stage, At]:
    return task.stage, task.at[: sum(axis.kind <= AxisKind.COLLECTION for axis in task.stage.axes)]


def _shrunk(orders: Sequence[_Order], value: Any) -> list[tuple[_Order, Miniature]]:
    made = []
    for order in orders:
        with suppress(Exception):  # No view may fail a result.
            part = loaded(value if order.part is None else loaded(value)[order.part])
            if (order.look == "photo" or _is_large(part)) and (small := miniature(part, order.detail, order.look)):
                made.append((order, small))
    return made


def _is_large(value: Any) -> bool:
    if isinstance(value, Table):
        return len(value) * len(value.columns) > _LARGE_TABLE
    return math.prod(getattr(value, "shape", ())[:2]) > _LARGE_ARRAY
