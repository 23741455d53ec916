"""The files and libraries that some modules can reach, so that an edit elsewhere keeps their results."""

import hashlib
import sys
from collections.abc import Iterable, Iterator

from .packages import File, Packages
from .source import Target


class Reach:
    """For one run: it lists each package once. `with_data` takes in files other than code."""

    def __init__(self, packages: Packages, with_data: bool) -> None:
        self._packages = packages
        self._with_data = with_data
        self._listings: dict[str, dict[str, list[File]]] = {}
        self._steps: dict[Target | File, list[Target | File]] = {}

    def digest(self, modules: Iterable[str]) -> bytes:
        reached: set[Target | File] = {(module, "*") for module in modules}
        pending = list(reached)
        for each in pending:
            if each not in self._steps:
                self._steps[each] = list(self._from_file(each) if isinstance(each, File) else self._from_name(*each))
            pending += (new := set(self._steps[each]) - reached)
            reached |= new
        tops = {each[0].partition(".")[0] for each in reached if not isinstance(each, File)}
        parts = [each.digest for each in reached if isinstance(each, File)]
        parts += [top.encode() + (self._packages.fixed(top) or b"") for top in tops - sys.stdlib_module_names]
        return hashlib.sha256(b"\n".join(sorted(parts))).digest()

    def _listing(self, module: str) -> dict[str, list[File]]:
        """The files of its top-level package, by the module that they belong to."""
        top = module.partition(".")[0]
        if top not in self._listings:
            self._listings[top] = {}
            for file in self._packages.files(top, self._with_data) if self._packages.is_own(top) else ():
                self._listings[top].setdefault(name := file.module, []).append(file)
                while name := name.rpartition(".")[0]:  # A folder can be imported without an `__init__.py`.
                    self._listings[top].setdefault(name, [])
        return self._listings[top]

    def _below(self, module: str) -> list[str]:
        """It, and the modules inside it."""
        start = f"{module}."
        return [module, *(name for name in self._listing(module) if name.startswith(start))]

    def _from_name(self, module: str, name: str) -> Iterator[Target | File]:
        if not (listing := self._listing(module)):
            return
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        files = listing.get(module, [])
        if name:
            yield module, ""
        else:
            yield from files
            yield from [(parent, "")] if parent else (file for each in listing.values() for file in each if file.acts)
        if module not in listing:  # It is compiled, or made as the program runs.
            yield top, "*"
        elif name == "*":
            yield from ((inner, "*") for inner in self._below(module))
        elif f"{module}.{name}" in listing:
            yield f"{module}.{name}", "*"
        for bound, (origin, original) in (offer for file in files if file.source for offer in file.source.offers):
            if name in (bound, "*"):
                yield origin, original
            elif name and bound == "*":
                yield origin, name

    def _from_file(self, file: File) -> Iterator[Target | File]:
        if file.source:
            yield from file.source.uses
            yield file.module, ""
            if file.source.roams:
                yield file.module.partition(".")[0], "*"
            if file.source.looks_below:
                listing = self._listing(file.module)
                yield from (data for name in self._below(file.package) for data in listing[name] if not data.source)
