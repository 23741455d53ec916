"""Writing a file so that its final name never shows a part of it."""

import os
from collections.abc import Iterable
from contextlib import suppress


def write_whole(path: str, temporary: str, parts: Iterable[bytes | memoryview]) -> None:
    """`temporary` must be on the file system of `path`. Missing folders are made."""
    try:
        try:
            _write(temporary, parts)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(temporary), exist_ok=True)
            _write(temporary, parts)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _write(path: str, parts: Iterable[bytes | memoryview]) -> None:
    with open(path, "wb") as file:
        file.writelines(parts)
