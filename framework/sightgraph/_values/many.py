"""A collection that a node takes or returns whole."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from .shown import Shown

Value = TypeVar("Value", covariant=True)


class Many(Mapping[str, Value], Shown):
    """A read-only mapping from key to value.

    In a run it loads each value on demand and can be walked again, so a node can stream a collection that
    does not fit in memory. Outside a run, make one from any mapping: `Many({"a": first, "b": second})`.
    """

    def __init__(
        self, values: Mapping[str, Value], coordinates: Mapping[str, Mapping[str, object]] | None = None
    ) -> None:
        self._values = values
        self._coordinates = coordinates

    def coordinates(self, key: str) -> Mapping[str, object]:
        """The key's value on each gathered axis, such as `{"image": "cat", "scales": 50.0}`."""
        return {"key": key} if self._coordinates is None else self._coordinates[key]

    def __getitem__(self, key: str) -> Value:
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Many of {len(self)}>"
