"""The keys that name the items of a collection."""

from collections import Counter
from collections.abc import Sequence
from posixpath import splitext


def keys_of(paths: Sequence[str]) -> list[str]:
    """Each path without its suffix. Paths that differ only in suffix keep it."""
    keys = [splitext(path)[0] for path in paths]
    while True:  # Keeping `a.png` whole can make it clash with `a.png.jpg`.
        counts = Counter(keys)
        settled = [path if counts[key] > 1 else key for path, key in zip(paths, keys, strict=True)]
        if settled == keys:
            return keys
        keys = settled


def keys_of_images(names: Sequence[str]) -> list[str]:
    """From the names by which an annotation file knows its images, on any system."""
    return keys_of([name.replace("\\", "/").removeprefix("./") for name in names])
