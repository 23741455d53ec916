"""What a gather holds, and the `Many` that a node sees of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._errors import Failure
from .._graph.model import Axis, AxisKind, key_at
from .._plan.stages import At
from .._values.many import Many
from .held import loaded

LONE_KEY = "0"  # Of the one member of a gather along no axis.
_MOST_CAUSES = 20


@dataclass(frozen=True)
class Failed:
    """Stands in for the value of a task that raised, and of every task that needs it."""

    failures: tuple[Failure, ...]

    @classmethod
    def by(cls, failures: Iterable[Failure]) -> "Failed":
        """Only the first few, since each item that needs a whole collection would carry them all."""
        return cls(tuple(islice(dict.fromkeys(failures), _MOST_CAUSES)))


@dataclass
class Gathered:
    """`lost` holds the places of failed members, by their axes: a whole inner level can fail at once."""

    axes: tuple[Axis, ...]
    members: dict[At, Any] = field(default_factory=dict)
    lost: dict[tuple[Axis, ...], set[At]] = field(default_factory=lambda: defaultdict(set))
    failures: list[Failure] = field(default_factory=list)
    _places: list[At] = field(default_factory=list)  # Of the members, failed ones too, in order.
    _whole: "Members | None" = None

    def add(self, along: tuple[Axis, ...], place: At, value: Any) -> None:
        if len(along) == len(self.axes):
            self._places.append(place)
        if isinstance(value, Failed):
            self.lost[along].add(place)
        elif len(along) == len(self.axes):
            self.members[place] = value
            return
        else:
            self.members.update({place + inner: member for inner, member in value.members.items()})
            self._places += (place + inner for inner in value._places)
            for axes, places in value.lost.items():
                self.lost[along + axes].update(place + inner for inner in places)
        self.failures += value.failures

    def with_none_for_failed(self) -> "Gathered":
        """A level that failed whole has no keys, and stays lost."""
        if self.axes not in self.lost:
            return self
        lost = {axes: places for axes, places in self.lost.items() if axes != self.axes}
        return Gathered(self.axes, {at: self.members.get(at) for at in self._places}, lost, self.failures)

    def without_losses_of(self, partners: Sequence["Gathered"]) -> "Members":
        """Paired gathers drop the same keys."""
        members = self.members
        for partner in partners:
            for axes, places in partner.lost.items() if partner is not self else ():
                if axes and set(axes) <= set(self.axes):
                    picks = [self.axes.index(axis) for axis in axes]
                    members = {at: v for at, v in members.items() if tuple(at[i] for i in picks) not in places}
        if members is not self.members:
            return Members.of(self.axes, members)
        if self._whole is None:  # Made once, however many items search this collection.
            self._whole = Members.of(self.axes, members)
        return self._whole


Sweeps = tuple[tuple[str, Mapping[str, Any] | None], ...]


@dataclass
class Members:
    """Values or their stand-ins by key, each with its place and the names and swept values of its axes."""

    entries: dict[str, tuple[Any, At, Sweeps]]

    @classmethod
    def of(cls, axes: tuple[Axis, ...], members: Mapping[At, Any]) -> "Members":
        named = tuple((axis.name, axis.values if axis.kind is AxisKind.SWEEP else None) for axis in axes)
        entries = {key_at(axes, at) if axes else LONE_KEY: (value, at, named) for at, value in members.items()}
        if len(entries) < len(members):
            raise ValueError("two gathered members have the same key once their axes are joined by `/`")
        return cls(entries)

    @classmethod
    def joined(cls, parts: Mapping[str, "Members"]) -> "Members":
        return cls(
            {
                f"{name}/{key}" if entry[1] else name: entry
                for name, part in parts.items()
                for key, entry in part.entries.items()
            }
        )

    def many(self, prepare: Callable[[Any], Any] | None = None) -> Many[Any]:
        def value(key: str) -> Any:
            member = loaded(self.entries[key][0])
            return prepare(member) if prepare else member

        def coordinates(key: str) -> dict[str, Any]:
            _, at, axes = self.entries[key]
            return {name: values[label] if values else label for label, (name, values) in zip(at, axes, strict=True)}

        return Many(_OnDemand(self.entries, value), _OnDemand(self.entries, coordinates))


class _OnDemand(Mapping[str, Any]):
    def __init__(self, keys: Mapping[str, object], get: Callable[[str], Any]) -> None:
        self._keys = keys
        self._get = get

    def __getitem__(self, key: str) -> Any:
        return self._get(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
