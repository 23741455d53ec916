"""A value as one line, the way that a command line would give it."""

from pathlib import PurePath

import numpy as np

from .tree import Fields, Given, Items, Scalar


def spelt(value: object) -> str:
    """Of a tree or of a Python value. What has no written form, such as an array, is only "a value"."""
    match value:
        case Scalar(text=text):
            return text if text or not value.plain else "null"
        case Given(value=inner) | Items(items=inner) | Fields(values=inner):
            return spelt(inner)
        case list() | tuple():
            return f"[{', '.join(map(spelt, value))}]"
        case dict():
            return "{" + ", ".join(f"{key}: {spelt(part)}" for key, part in value.items()) + "}"
        case None:
            return "null"
        case bool():
            return str(value).lower()
    return str(value) if isinstance(value, int | float | str | PurePath | np.generic) else "a value"
