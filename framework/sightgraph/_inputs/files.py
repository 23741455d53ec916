"""From a file, a folder or a glob to keyed entries."""

import fnmatch
import glob
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import FormatError, Position, listing, nearest
from .._formats.catalog import reader_for
from .._formats.format import Format
from .._formats.ledger import RECORD, is_set_aside, results_among
from .._values.keys import keys_of
from .supply import Entry, File, Parsed, Supply, reject, unspellable


@dataclass
class FileFinder:
    """Finds the files of one input. `avoided` are the real paths of the folders that the run writes to.

    A `supplied` node's folder can hold `.npz` files among others, for values that the usual format would have changed.
    The folder of a `sparse` collection, whose members may be None, can be empty.
    """

    name: str
    formats: Sequence[Format]
    position: Position | None
    avoided: Collection[str]
    skipped: Counter[str]
    notes: list[str]
    supplied: bool
    sparse: bool
    _output_folders: set[str] = field(default_factory=set)

    def find(self, paths: Sequence[Path]) -> Supply:
        origin = ", ".join(map(str, paths))
        if len(paths) == 1 and os.path.isfile(paths[0]):
            return self._file(paths[0])
        found = {os.path.join(base, name): name for path in paths for base, name in self._listed(path)}
        if len(set(found.values())) < len(found):  # Equal names in different places keep their folders.
            common = os.path.commonpath([os.path.abspath(path) for path in found])
            found = {path: Path(os.path.relpath(path, common)).as_posix() for path in found}
        files = {name: path for path, name in found.items()}
        if (entries := self._collections(files)) is not None:
            return Supply(entries, origin)
        pairs = sorted(zip(keys_of(list(files)), files.values(), strict=True))
        return Supply({key: self.entry(path) for key, path in pairs}, origin)

    def entry(self, path: str) -> File:
        try:
            return File(path, reader_for(path, self.formats))
        except FormatError as error:
            reject(
                f"`{self.name}` cannot be read from {path}: {error}",
                self.position,
                "give a file of that kind",
            )

    def existing(self, path: Path) -> File:
        """One member of a collection."""
        if not os.path.isfile(path):
            self._reject_missing(path)
        return self.entry(str(path))

    def _file(self, path: Path) -> Supply:
        collection = self._collection(str(path))
        if collection is None:
            return Supply({path.stem: self.entry(str(path))}, str(path), single=True)
        return Supply(dict(sorted(collection.items())), str(path))

    def _collection(self, path: str) -> dict[str, Entry] | None:
        """None if the file holds one value."""
        if not any(format.collection and _suffix(path) in format.suffixes for format in self.formats):
            return None
        try:
            data = Path(path).read_bytes()
            format = reader_for(path, self.formats, data)
            assert format.read
            return {key: Parsed(value) for key, value in format.read(data).items()} if format.collection else None
        except (FormatError, OSError) as error:
            reject(f"`{self.name}` cannot be read from {path}: {error}", self.position)

    def _collections(self, files: Mapping[str, str]) -> dict[str, Entry] | None:
        """What a labelling tool's folder holds, in one file or in several. Keys keep the folder of their file."""
        entries: dict[str, Entry] = {}
        for name, path in sorted(files.items()):
            if (collection := self._collection(path)) is None:
                return None
            # One file names its images from the top; several name those beside them.
            prefix = name[: name.rfind("/") + 1] if len(files) > 1 else ""
            for key, entry in collection.items():
                if entries.setdefault(prefix + key, entry) is not entry:
                    reject(f"`{prefix}{key}` is in {path} and in another file", self.position, "give one of them")
        return dict(sorted(entries.items()))

    def _listed(self, path: Path) -> list[tuple[str, str]]:
        """Each file as a folder, and its path below that folder."""
        if os.path.isfile(path):
            return [(str(path.parent), path.name)]
        base, pattern = path, list[str]()
        while not os.path.exists(base) and glob.has_magic(str(base)):
            base, pattern = base.parent, [base.name, *pattern]
        if not os.path.isdir(base):
            self._reject_missing(base)
        self._output_folders.clear()
        names = list(self._walk(str(base), "", pattern or ["**"], frozenset()))
        wanted, suffixes = self._readable(names)
        if results := results_among(names, base, self._output_folders):
            own = [name for name in names if name not in results]
            if (readable := self._readable(own))[0]:  # Otherwise those results are what was meant.
                if passed := sorted(results.intersection(wanted)):
                    self.notes.append(f"`{self.name}` passed over results of earlier runs: {listing(passed, 3)}")
                names, (wanted, suffixes) = own, readable
            else:
                names = [name for name in names if not any(is_set_aside(name, each) for each in self._output_folders)]
                wanted, suffixes = self._readable(names)
        others = Counter(_suffix(name) or "no suffix" for name in names if _suffix(name) not in suffixes)
        if not wanted and (others or not self.sparse):
            found = f", only {listing(others)}" if others else ""
            help = f"it reads {listing(sorted(suffixes), 20)}"
            reject(f"{path} holds no file for `{self.name}`{found}", self.position, help)
        self.skipped += others
        return [(str(base), name) for name in wanted]

    def _readable(self, names: Sequence[str]) -> tuple[list[str], set[str]]:
        """Files that hold a collection, and then saved results, count only where there is nothing before them."""
        readers = [format for format in self.formats if format.read]
        first = [format for format in (readers if self.supplied else readers[:-1]) if not format.collection]
        for group in (first, readers[:-1], readers):
            suffixes = {suffix for format in group for suffix in format.suffixes}
            if wanted := [name for name in names if _suffix(name) in suffixes]:
                break
        return wanted, suffixes

    def _walk(self, folder: str, prefix: str, pattern: list[str], above: frozenset[str]) -> Iterator[str]:
        """One walk serves folders and globs, because `glob` would go round a loop of links."""
        real = os.path.realpath(folder)
        if real in above or (prefix and real in self.avoided):
            return
        try:
            with os.scandir(folder) as listed:
                # A broken link stays, to fail as an item. A pipe or a device would hang whatever read it.
                ordinary = (c for c in listed if c.is_file() or c.is_dir() or not os.path.exists(c.path))
                children = [(child.name, child.is_dir()) for child in ordinary if not child.name.startswith(".")]
        except OSError as error:
            reject(f"cannot list {folder}: {error.strerror}", self.position, "check its permissions")
        if (RECORD, False) in children:
            self._output_folders.add(prefix)
        for name, is_folder in children:
            found: dict[str, None] = {}
            for rest in _after(name, pattern):
                if is_folder:
                    found |= dict.fromkeys(
                        self._walk(f"{folder}/{name}", f"{prefix}{name}/", rest or ["**"], above | {real})
                    )
                elif not rest or pattern == ["**"]:
                    found[prefix + name] = None
            yield from found

    def _reject_missing(self, path: Path) -> None:
        if cause := unspellable(str(path)):
            reject(f"`{self.name}` is given {path}, but {cause}", self.position)
        neighbours = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []
        match = nearest(path.name, neighbours[:2000])
        help = f"did you mean {path.parent / match}?" if match else "give a file, a folder or a glob"
        problem = "is not a file" if os.path.exists(path) else "does not exist"
        reject(f"`{self.name}` is given {path}, which {problem}", self.position, help)


def _after(name: str, pattern: list[str]) -> Iterator[list[str]]:
    """What can be left of a glob once `name` is matched. Letter case is ignored, as in `*.jpg` for `A.JPG`."""
    if pattern[0] == "**":
        yield pattern
        if len(pattern) > 1:
            yield from _after(name, pattern[1:])
    elif fnmatch.fnmatchcase(name.lower(), pattern[0].lower()):
        yield pattern[1:]


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()
