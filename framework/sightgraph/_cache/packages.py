"""Digests of code on disk: the files of plugin packages, and the versions of the libraries that they import."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from .. import _IMPORTED_AT
from .source import Source, read_source

_TOP = re.compile(rb"\n([^/.\n]+)[/.]")  # Of each path in a RECORD.
_REQUIREMENT = re.compile(rb"^Requires-Dist: *([\w.-]+)(?!.*\bextra\b)", re.MULTILINE)
_NOT_CODE = {"run.json", "CACHEDIR.TAG", "pyvenv.cfg"}  # Each marks a folder that holds no part of a package.


class File:
    """One state of a file. Data belongs to the `module` whose `__init__.py` is nearest above it."""

    def __init__(self, path: str, name: str, package: str, packages: "Packages", before: "File | None") -> None:
        self.touched = last_touch(path)
        self.package = package
        self.module = package
        self.source: Source | None = None
        self._path, self._name = path, name
        self._late = self.touched[-1] > _IMPORTED_AT  # This process may run the old file.
        self.acts = False
        if path.endswith(".py"):
            self.module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            text = Path(path).read_text("utf-8-sig", "replace")
            self.source = read_source(text, package, name.endswith("/__init__.py"), packages.is_own)
            self.acts = self.source.acts or (self._late and (before is None or before.acts))

    @cached_property
    def digest(self) -> bytes:
        content = b""
        with suppress(OSError), open(self._path, "rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        owner = f"{os.getpid()} {_IMPORTED_AT}" if self._late or not self._is_as_read() else ""
        return os.fsencode(self._name + owner) + content

    def _is_as_read(self) -> bool:
        with suppress(OSError):
            return last_touch(self._path) == self.touched
        return False


class Packages:
    """Remembers what it has read, and reads a file again when the system says that it was touched."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, str], File] = {}
        self._libraries: dict[str, bytes | None] = {}
        self._records: dict[Path, set[bytes]] | None = None

    def is_own(self, name: str) -> bool:
        """Whether a top-level module is code that someone may be editing, rather than a library."""
        return name != "sightgraph" and name not in sys.stdlib_module_names and self._library(name) is None

    def fixed(self, name: str) -> bytes | None:
        """What stands for a top-level module that is taken whole: the engine, or a library."""
        return self._engine if name == "sightgraph" else self._library(name)

    def files(self, top: str, with_data: bool) -> Iterator[File]:
        for path, name, package in _files_of(top, with_data):
            with suppress(OSError):
                known = self._files.get((path, name))
                if not known or (known.touched, known.package) != (last_touch(path), package):
                    self._files[path, name] = File(path, name, package, self, known)
                yield self._files[path, name]

    @cached_property
    def _engine(self) -> bytes:
        """It is loaded for good."""
        files = self.files("sightgraph", with_data=False)
        tops = {module.partition(".")[0] for file in files if file.source for module, _ in file.source.uses}
        libraries = [
            self._library(top) or [file.digest for file in self.files(top, False)]
            for top in sorted({"sightgraph", *tops} - sys.stdlib_module_names)
        ]
        return hashlib.sha256(repr(libraries).encode()).digest()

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


def _files_of(name: str, with_data: bool) -> Iterator[tuple[str, str, str]]:
    """Each file's path, its name from the top-level module on, and its package."""
    for place in _places(name):
        if not os.path.isdir(place):
            yield place, name, name
        packages: dict[str, str] = {}
        seen = set()
        with_data = with_data and os.path.isfile(os.path.join(place, "__init__.py"))  # Any folder can be imported.
        for folder, folders, files in os.walk(place, followlinks=True):
            real = os.path.realpath(folder)
            if real in seen or (_NOT_CODE.intersection(files) and "__init__.py" not in files):
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(inner for inner in folders if not inner.startswith((".", "__pycache__")))
            relative = name + folder[len(place) :].replace(os.sep, "/")
            dotted = relative.replace("/", ".")
            packages[folder] = dotted if "__init__.py" in files else packages.get(os.path.dirname(folder), name)
            for file in sorted(files):
                if not file.startswith(".") and ((is_code := file.endswith(".py")) or with_data):
                    yield os.path.join(folder, file), f"{relative}/{file}", dotted if is_code else packages[folder]


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
