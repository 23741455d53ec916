"""Digests of code on disk: the files of plugin packages, and the versions of the libraries that they import."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from .. import _IMPORTED_AT

# Read from the text, because an import inside a function has not run when the key is made.
_IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.MULTILINE)
_IMPORT_CALL = re.compile(rb"""(?:import_module|__import__)\(\s*f?["'](\w+)""")
_TOP = re.compile(rb"\n([^/.\n]+)[/.]")  # Of each path in a RECORD.
_REQUIREMENT = re.compile(rb"^Requires-Dist: *([\w.-]+)(?!.*\bextra\b)", re.MULTILINE)
_NOT_CODE = {"run.json", "CACHEDIR.TAG", "pyvenv.cfg"}  # Each marks a folder that holds no part of a package.


class Packages:
    """Remembers what it has read, and reads a file again when the system says that it was touched."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[tuple[int, ...], bytes, frozenset[str]]] = {}
        self._libraries: dict[str, bytes | None] = {}
        self._engine = b""
        self._records: dict[Path, set[bytes]] | None = None

    def digest(self, names: Iterable[str], with_data: bool) -> bytes:
        """Of these top-level modules, and all that they import. `with_data` takes in files other than code."""
        self._engine = self._engine or self._digest(["sightgraph"], with_data=False)  # It is loaded for good.
        return self._digest(names, with_data)

    def _digest(self, names: Iterable[str], with_data: bool) -> bytes:
        found: dict[str, bytes] = {}
        pending = list(names)
        for name in pending:
            if name in found or name in sys.stdlib_module_names:
                continue
            if name == "sightgraph" and self._engine:
                found[name] = self._engine
                continue
            if library := self._library(name):
                found[name] = library
                continue
            hashed = hashlib.sha256()
            for relative, path in _files_of(name, with_data):
                with suppress(OSError):
                    content, imports = self._file(path)
                    hashed.update(os.fsencode(relative) + content)
                    pending += imports
            found[name] = hashed.digest()
        return hashlib.sha256(repr(sorted(found.items())).encode()).digest()

    def is_own(self, name: str) -> bool:
        """Whether a top-level module is code that someone may be editing, rather than a library."""
        return name not in sys.stdlib_module_names and self._library(name) is None

    def _file(self, path: str) -> tuple[bytes, frozenset[str]]:
        touched = last_touch(path)
        if path not in self._files or self._files[path][0] != touched:
            with open(path, "rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            if touched[-1] > _IMPORTED_AT:  # This process may run the old file, so its results are its own.
                content += f"{os.getpid()} {_IMPORTED_AT}".encode()
            self._files[path] = touched, content, _imports(Path(path).read_bytes() if path.endswith(".py") else b"")
        return self._files[path][1:]

    def _library(self, name: str) -> bytes | None:
        """The versions of the distribution that installed `name`, and of those that it needs."""
        if name not in self._libraries:
            self._libraries[name] = self._versions(name)
        return self._libraries[name]

    def _versions(self, name: str) -> bytes | None:
        # importlib.metadata would take a tenth of a second to say which distribution holds a module.
        if self._records is None:
            infos = (info for entry in sys.path for info in sorted(Path(entry).glob("*.dist-info")))
            self._records = {info: set(_TOP.findall(b"\n" + _content(info / "RECORD"))) for info in infos}
        sites = {Path(place).parent.absolute() for place in _places(name)}
        top = name.encode()
        owners = [info for info, tops in self._records.items() if top in tops and info.parent.absolute() in sites]
        if not owners or any(b"[sightgraph" in _content(info / "entry_points.txt") for info in owners):
            return None
        by_name = {_normal(info.name.partition("-")[0]): info for info in reversed(self._records)}
        for info in owners:
            needed = (by_name.get(_normal(n.decode())) for n in _REQUIREMENT.findall(_content(info / "METADATA")))
            owners += [other for other in dict.fromkeys(needed) if other and other not in owners]
        # A version alone does not tell apart two installs from git.
        return b" ".join(sorted(os.fsencode(info.name) + _content(info / "direct_url.json") for info in owners))


def last_touch(path: str) -> tuple[int, ...]:
    """Differs after any write to the file. It ends with the ctime, which unlike the date cannot be set back."""
    status = os.stat(path)
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _places(name: str) -> list[str]:
    """The folders or the file of a top-level module, found without importing it."""
    module = sys.modules.get(name)
    if module is not None:
        folders, file = getattr(module, "__path__", None), getattr(module, "__file__", None)
    else:
        spec = find_spec(name) if name.isidentifier() else None
        folders, file = (spec.submodule_search_locations, spec.origin) if spec else (None, None)
    return list(folders) if folders else [file] if file else []


def _files_of(name: str, with_data: bool) -> Iterator[tuple[str, str]]:
    for place in _places(name):
        if not os.path.isdir(place):
            yield name, place
        seen = set()
        with_data = with_data and os.path.isfile(os.path.join(place, "__init__.py"))  # Any folder can be imported.
        for folder, folders, files in os.walk(place, followlinks=True):
            real = os.path.realpath(folder)
            if real in seen or (_NOT_CODE.intersection(files) and "__init__.py" not in files):
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(inner for inner in folders if not inner.startswith((".", "__pycache__")))
            for file in sorted(files):
                if not file.startswith(".") and (with_data or file.endswith(".py")):
                    yield f"{folder[len(place) :]}/{file}", os.path.join(folder, file)


def _imports(source: bytes) -> frozenset[str]:
    names = [part for one, several in _IMPORT.findall(source) for part in (one or several).split(b",")]
    names += _IMPORT_CALL.findall(source)
    return frozenset(match[0].decode() for name in names if (match := re.search(rb"\w+", name)))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
