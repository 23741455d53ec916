"""Choosing among the labels of boxes."""

from collections.abc import Iterable, Sequence


def known_classes(wanted: Sequence[str] | None, known: Iterable[str]) -> tuple[str, ...]:
    """The `wanted` classes, or all, in order of their names. An unknown one is refused."""
    names = sorted(set(known))
    if wanted is None:
        return tuple(names)
    if unknown := [name for name in wanted if name not in names]:
        raise ValueError(f"unknown class `{'`, `'.join(unknown)}`: the known classes are {', '.join(names)}")
    if not wanted:
        raise ValueError(f"`classes` is empty: the known classes are {', '.join(names)}")
    return tuple(name for name in names if name in wanted)
