"""YAML text to a tree.

The tree is built from PyYAML's events rather than by its composer, which recurses without a limit and
keeps the last of two equal keys in silence.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .._errors import Fault, GraphError, Position
from .tree import MAX_DEPTH, Fields, Items, Scalar, Tree, check_limits, kind_of, refuse

MAX_BYTES = 1 << 20

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PASTED_SPACE = re.compile(r" *(?:[\w.-]+: *)?\xa0")  # Web pages indent with it, but to YAML it is a letter.
_TAB_HELP = "indent with spaces, not tabs"
_SYNTAX_HELP = (
    "check the indentation and the brackets here; quote text that holds `: ` or ` #`, "
    'and a type with brackets inside `{...}`, as in "list[float]"'
)


def read_file(path: Path, faults: list[Fault], named_at: Position | None = None) -> Tree:
    """Raises GraphError if there is no tree to be had, and adds lesser mistakes to `faults`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            message = f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a graph"
            refuse("limit", message, named_at, "pass large data as an input")
        text = data.decode("utf-8-sig")
    except OSError as error:
        refuse("file", f"cannot read {path}: {error.strerror}", named_at, "check the path")
    except UnicodeDecodeError as error:
        position = Position(str(path), error.object.count(b"\n", 0, error.start) + 1, 1)
        refuse("encoding", f"{path} is not UTF-8 text", position, "save it as UTF-8")
    return _Reader(text, Position(str(path), 1, 1), faults, own_lines=True).read()


def read_argument(text: str, position: Position) -> Tree:
    """A value from the command line or a table. Only lists and mappings in brackets are YAML."""
    if text.startswith(("[", "{")):
        faults: list[Fault] = []
        try:
            tree = _Reader(text, position, faults, own_lines=False).read()
        except GraphError as error:
            if error.faults[0].code == "limit":
                raise
        else:
            if isinstance(tree, Items | Fields) and not faults:
                tree.text = text
                return tree
    return Scalar(position, text, plain=bool(text))


@dataclass
class _Open:
    tree: Items | Fields
    anchor: str | None
    count_before: int
    key: Scalar | None = None
    height: int = 0


class _Reader:
    def __init__(self, text: str, start: Position, faults: list[Fault], own_lines: bool) -> None:
        self._own_lines = own_lines
        self._text = text
        self._lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
        self._start = start
        self._faults = faults
        self._open: list[_Open] = []
        self._anchors: dict[str | None, tuple[Tree, int, int]] = {}
        self._count = 0
        self._root: Tree | None = None

    def read(self) -> Tree:
        for number, line in enumerate(self._lines if self._own_lines and "\xa0" in self._text else (), 1):
            if match := _PASTED_SPACE.match(line):
                position = Position(self._start.file, number, match.end(), 1, line)
                refuse("encoding", "this is a no-break space", position, "replace each with a plain space")
        try:
            for event in yaml.parse(self._text, _LOADER):
                self._take(event)
        except yaml.MarkedYAMLError as error:
            position = self._position(error.problem_mark)
            if "depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first.
                check_limits(MAX_DEPTH + 1, 0, position)
            message = f"this is not valid YAML: {error.problem}"
            if error.context and error.context_mark:
                message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
                if not position.text.strip():
                    position = self._position(error.context_mark)
            refuse("syntax", message, position, _TAB_HELP if "\t" in position.text else _SYNTAX_HELP)
        except (yaml.YAMLError, UnicodeError):
            message = "this is not YAML text: it holds control characters"
            refuse("encoding", message, self._start, "save it as plain UTF-8 text")
        return self._root or Scalar(self._start, "")

    def _take(self, event: Any) -> None:
        if isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            if isinstance(closed.tree, Fields):
                _merge(closed.tree)
            self._place(closed.tree, closed.anchor, self._count - closed.count_before, closed.height + 1)
        if not isinstance(event, yaml.NodeEvent):
            return
        position = self._position(event.start_mark, event.end_mark)
        if (tag := getattr(event, "tag", None)) not in (None, "tag:yaml.org,2002:str"):
            refuse("tag", f"a graph cannot hold the tag `{tag}`", position, "remove it, or quote the text")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"`*{event.anchor}` names no anchor that ends before it"
                refuse("syntax", message, position, "quote text that starts with `*`")
            tree, size, height = self._anchors[event.anchor]
            self._count += size
            check_limits(len(self._open) + height, self._count, position)
            self._place(tree, None, size, height)
            return
        self._count += 1
        check_limits(len(self._open), self._count, position)
        if isinstance(event, yaml.ScalarEvent):
            self._place(Scalar(position, event.value, not event.style and not tag), event.anchor, 1, 0)
        else:
            tree = Fields(position) if isinstance(event, yaml.MappingStartEvent) else Items(position)
            self._open.append(_Open(tree, event.anchor, self._count - 1))

    def _place(self, tree: Tree, anchor: str | None, size: int, height: int) -> None:
        if anchor:
            self._anchors[anchor] = tree, size, height
        if not self._open:
            if self._root is None:
                self._root = tree
            elif kind_of(tree) != "empty":
                refuse("syntax", "a file holds one graph", tree.position, "remove the `---` above this")
            return
        parent = self._open[-1]
        parent.height = max(parent.height, height)
        if isinstance(parent.tree, Items):
            parent.tree.items.append(tree)
        elif parent.key is not None:
            self._enter(parent.tree, parent.key, tree)
            parent.key = None
        elif isinstance(tree, Scalar):
            parent.key = tree
        else:
            refuse("syntax", f"a key must be a name, but this is {kind_of(tree)}", tree.position, _SYNTAX_HELP)

    def _enter(self, fields: Fields, key: Scalar, value: Tree) -> None:
        if first := fields.keys.get(key.text):
            message = f"`{key.text}` is written twice, on lines {first.line} and {key.position.line}"
            self._faults.append(Fault("duplicate", message, key.position, "remove or rename one of them"))
        else:
            fields.keys[key.text] = key.position
            fields.values[key.text] = value

    def _position(self, start: Any, end: Any = None) -> Position:
        if not self._own_lines:
            return self._start
        text = self._lines[start.line] if start.line < len(self._lines) else ""
        stop = end.column if end and end.line == start.line else start.column + 1
        return Position(self._start.file, start.line + 1, start.column + 1, stop - start.column, text)


def _merge(fields: Fields) -> None:
    """Apply YAML's merge key, `<<: *anchor`."""
    if (merged := fields.values.pop("<<", None)) is None:
        return
    del fields.keys["<<"]
    for other in merged.items if isinstance(merged, Items) else [merged]:
        if not isinstance(other, Fields):
            refuse("syntax", f"`<<` merges mappings, but this is {kind_of(other)}", other.position)
        fields.values = other.values | fields.values
        fields.keys = other.keys | fields.keys
