"""Compiled kernels: numba without the GIL, and with a disk cache that notices damage, and edits to a callee.

numba has no public way to change its cache, so pyproject.toml caps its version.
"""

import glob
import hashlib
import inspect
import io
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import is_jitted

from ._references import referenced

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("sightgraph.kernel")

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function with numba, on its first call.

    The kernel releases the GIL and is cached on disk, or in memory where no folder can be written.
    Division by zero gives inf or nan, as in numpy. `options` go to `numba.njit`.
    """
    if options.get("parallel"):
        raise ValueError("a kernel cannot use parallel=True: the engine owns the cores, so use Work.map")

    def compile_lazily(function: Function) -> Function:
        # Left as a call, a fastmath callee rounds one way in the process that compiles it and another way after.
        defaults = {"nogil": True, "error_model": "numpy", "forceinline": bool(options.get("fastmath"))}
        dispatcher = numba.njit(**defaults | options)(function)
        if is_jitted(dispatcher):  # NUMBA_DISABLE_JIT gives the plain function back.
            with suppress(RuntimeError):  # numba found no folder to write to.
                dispatcher._cache = _CalleeAwareCache(function)
        return cast(Function, dispatcher)

    return compile_lazily(function) if function else compile_lazily


class _CalleeAwareCache(FunctionCache):  # type: ignore[misc]
    """numba stamps a kernel with its own file alone, though callees and constants are compiled into it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._cache_file._source_stamp = _stamp(self._py_func)
        with self._locked():
            compiled = super().load_overload(signature, context)
        if compiled is None:
            log.info("compiling %s", self._py_func.__qualname__)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError), self._locked():  # A full disk only costs the next process a compilation.
            super().save_overload(signature, compiled)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """numba writes its index before the code, so another process could meanwhile load what was there before."""
        with ExitStack() as stack:
            with suppress(OSError):  # The folder is read-only, or its file system has no locks.
                stack.enter_context(FileLock(f"{self._cache_file._index_path}.lock", fallback_to_soft=False))
            yield


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A kernel's index and code. Each file ends in a checksum, which pickle ignores, and is a miss if that is wrong.

    Damaged machine code unpickles without complaint, and then crashes or computes something else.
    """

    def save(self, key: Any, data: Any) -> None:
        if not self._load_index():  # A new index reuses the names, and must not lead to old code if this write fails.
            index = Path(self._index_path)
            for old in index.parent.glob(f"{glob.escape(index.stem)}.*.nbc"):
                old.unlink()
        super().save(key, data)

    def _load_index(self) -> Any:
        return super()._load_index() if _is_sound(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_sound(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(buffer.getvalue() + _checksum(path, buffer.getvalue()))


def _checksum(path: str, content: bytes) -> bytes:
    """With the name, so that another kernel's file does not pass. Without the folder, which may be moved."""
    return hashlib.sha256(ascii(Path(path).name).encode() + content).digest()


def _is_sound(path: str) -> bool:
    try:
        stored = Path(path).read_bytes()
    except OSError:
        return False
    return stored[-_CHECKSUM_BYTES:] == _checksum(path, stored[:-_CHECKSUM_BYTES])


def _stamp(function: Callable[..., Any]) -> bytes:
    """A digest of the files and the constants of `function` and of every kernel below it."""
    digest = hashlib.sha256(Path(__file__).read_bytes())  # It holds the default options.
    functions = [function]
    for current in functions:
        with suppress(OSError):  # A notebook cell has no file.
            digest.update(Path(inspect.getfile(current)).read_bytes())
        for value in referenced(current, enters=lambda module: module is not np):
            if is_jitted(value) and value.py_func not in functions:
                functions.append(value.py_func)
            elif isinstance(value, np.ndarray):
                digest.update(value.tobytes())
            elif isinstance(value, int | float | str | tuple | np.number):
                digest.update(repr(value).encode())
    return digest.digest()
