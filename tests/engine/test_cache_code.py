"""An edit to code changes the keys of the nodes that can reach it, and of no others."""

import sys
import time
from importlib import invalidate_caches
from types import ModuleType

import pytest

from sightgraph import Engine
from sightgraph._cache import packages
from sightgraph._cache.reach import Reach
from support.files import install, python, write

HEAD = """
from dataclasses import dataclass, field
from enum import Enum, Flag, IntEnum
from functools import cached_property
from typing import NamedTuple
"""
METHODS = """
    def plain(self): return 11
    @classmethod
    def of_class(cls): return 12
    @staticmethod
    def static(): return 13
    @property
    def shown(self): return 14
    def __str__(self): return "15"
"""
FIELDS = "\n    first: int = 16\n    second: int = 0"
MEMBERS = "\n    first = 16\n    second = 1"
CLASSES = {
    "NamedTuple": "class Kind(NamedTuple):" + FIELDS,
    "dataclass": "@dataclass\nclass Kind:" + FIELDS + "\n    @cached_property\n    def memo(self): return 17",
    "slots": "@dataclass(frozen=True, slots=True)\nclass Kind:"
    + FIELDS
    + "\n    more: list = field(default_factory=lambda: [17])",
    "Enum": "class Kind(Enum):" + MEMBERS,
    "IntEnum": "class Kind(IntEnum):" + MEMBERS,
    "Flag": "class Kind(Flag):" + MEMBERS,
}
USES = {
    "named": "def use(x: int) -> int: return x + bool(Kind)",
    "instance": "ONE = Kind.first if issubclass(Kind, Enum) else Kind()\ndef use(x: int) -> int: return x + bool(ONE)",
    "annotation": "def use(x: int, *, kind: Kind | None = None) -> int: return x",
}


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Runs `use` from source that has no file, as in a notebook, and says how often it was called."""

    def calls(source, output="$n"):
        monkeypatch.setitem(sys.modules, "cell", cell := ModuleType("cell"))
        exec(HEAD + source, vars(cell))
        graph = {"inputs": {"x": "int"}, "nodes": {"n": {"use": "host.use", "x": "$x"}}, "outputs": {"n": output}}
        with Engine(1, cache=tmp_path / "cache") as engine:
            engine.register(cell.use)
            run = engine.load(graph).stream(x=1)
            run.results()
        assert run.summary.notes == []
        return run.summary.nodes["n"].calls

    return calls


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("kind", CLASSES)
def test_a_function_that_uses_a_class_is_cached_until_the_class_is_edited(calls, kind, use):
    source = CLASSES[kind] + METHODS + USES[use]
    assert [calls(source), calls(source)] == [1, 0]
    edits = [("second", "other"), *((str(number), "32") for number in range(11, 18))]
    assert [old for old, new in edits if old in source and not calls(source.replace(old, new))] == []


def test_a_function_that_returns_a_named_tuple_is_cached(calls):
    source = CLASSES["NamedTuple"] + "\ndef use(x: int) -> Kind: return Kind(second=x)"
    assert [calls(text, "$n.first") for text in (source, source, source.replace("16", "17"))] == [1, 0, 1]


LAB = {
    "__init__.py": '"""Of a and b."""\nfrom .a import one\nfrom .b import two\nfrom .c import SIZE\n__all__ = ["one"]',
    "a.py": "",
    "b.py": "from .c import SIZE\nAREA = int(SIZE) * 2\n@node\ndef two(): ...\nif __name__ == '__main__':\n    two()",
    "c.py": "SIZE = 1",
    "table.txt": "",
    "loose/e.py": "",
    "sub/__init__.py": "from .d import deep\nfrom .inner import *",
    "sub/d.py": "from ..c import SIZE",
    "sub/inner/__init__.py": "from .f import far\nfrom .g import other",
    "sub/inner/f.py": "",
    "sub/inner/g.py": "",
    "sub/weights.npz": "",
}
ALWAYS = {"__init__.py", "a.py", "table.txt"}
SUB = {"sub/__init__.py", "sub/weights.npz"}


@pytest.fixture
def reached(tmp_path, monkeypatch):
    """The files of a package whose edit changes the digest of its module `a`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(packages, "_IMPORTED_AT", 2 * time.time_ns())

    def reached(changes):
        paths = {name: write(tmp_path / "lab" / name, text) for name, text in (LAB | changes).items()}
        invalidate_caches()
        known = packages.Packages()
        known._engine, known._records = b"", {}
        digests = [Reach(known, True).digest(["lab.a"])]
        for path in paths.values():
            path.write_text(path.read_text() + "\n# Edited.")
            digests.append(Reach(known, True).digest(["lab.a"]))
        return {name for name, before, after in zip(paths, digests, digests[1:], strict=False) if before != after}

    return reached


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", set()),
        ('"""\nfrom . import b\n"""', set()),
        ("from .c import SIZE", {"c.py"}),
        ("from lab.c import SIZE as S", {"c.py"}),
        ("import json, lab.c as c", {"c.py"}),
        ("def f():\n    from . import c", {"c.py"}),
        ("def f(): x = '#'; from . import \\\n c", {"c.py"}),
        ("from . import (  # :)\n    SIZE,\n)", {"c.py"}),
        ("from lab import two", {"b.py", "c.py"}),
        ("from .b import *", {"b.py", "c.py"}),
        ("from . import loose", {"loose/e.py"}),
        ("from .sub.d import deep", {*SUB, "sub/d.py", "c.py"}),
        ("from .sub import far", {*SUB, "sub/inner/__init__.py", "sub/inner/f.py"}),
        ("from . import sub", {"c.py", *(name for name in LAB if name.startswith("sub"))}),
        ("WEIGHTS = Path(__file__).parent / 'sub/weights.npz'", {"sub/weights.npz"}),
        ("import lab.c", set(LAB)),
        ("from lab import *", set(LAB)),
        ("from ._compiled import fast", set(LAB)),
        ("def f(name): return import_module(f'.{name}', 'lab')", set(LAB)),
        ("def f(): return Path(__file__).parents[1]", set(LAB)),
        ("from importlib.resources import files", set(LAB)),
        ("def f(): return Base.__subclasses__()", set(LAB)),
    ],
)
def test_a_module_reaches_what_it_imports_or_may_open(reached, source, expected):
    assert reached({"a.py": source}) == ALWAYS | expected


@pytest.mark.parametrize(
    "source",
    [
        "c.SIZE = 2",
        "c.TABLE['b'] = 2",
        "for key in 'ab': c.TABLE[key] = 2",
        "if c.SIZE == 1:\n    c.SIZE = 2",
        "c.register(2)",
        "two = c.make(\n    [2],\n)",
        "two = partial(c.one, table=[2])",
        "@c.add\ndef two(): ...",
        "@overload(c.one)\ndef two(): ...",
        "def fill(): c.SIZE = 2\n_ = fill()",
    ],
)
def test_a_module_that_changes_others_as_it_is_imported_is_always_reached(reached, source):
    assert reached({"b.py": f"from . import c\n{source}"}) == ALWAYS | {"b.py", "c.py"}


def test_an_init_file_reaches_what_its_own_code_uses(reached):
    index = LAB["__init__.py"] + "\ndef area(): return f'{SIZE}'"
    assert reached({"__init__.py": index}) == ALWAYS | {"c.py"}


def test_a_file_edited_before_it_was_first_read_may_have_changed_any_module(reached, monkeypatch):
    monkeypatch.setattr(packages, "_IMPORTED_AT", 0)
    assert reached({}) == set(LAB)


def test_an_edit_reruns_only_the_nodes_that_reach_it(tmp_path):
    body = "from sightgraph import node\n@node\ndef {}() -> int:\n    from . import {}\n    return {}\n"
    modules = {
        "lab____init__": "from .a import one\nfrom .b import two\nfrom .c import SIZE",
        "lab__a": body.format("one", "SIZE", "SIZE"),
        "lab__b": body.format("two", "d", "d.SIZE"),
        "lab__c": "SIZE = 1",
        "lab__d": "SIZE = 2",
    }
    install(tmp_path / "site", "lab", "[sightgraph]\nlab = lab", **modules)
    write(tmp_path / "g.yaml", "nodes: {a: {use: lab.one}, b: {use: lab.two}}\noutputs: {a: $a, b: $b}")
    script = """import sightgraph
run = sightgraph.Engine(1, cache='cache').load('g.yaml').stream()
print(*run.results().values(), *(name for name in 'ab' if run.summary.nodes[name].calls))"""
    assert python(tmp_path, "-c", script).stdout == "1 2 a b\n"
    for name, expected in [("c", "5 2 a\n"), ("d", "5 5 b\n")]:
        write(tmp_path / f"site/lab/{name}.py", "SIZE = 5")
        assert python(tmp_path, "-c", script).stdout == expected


def test_no_bundled_module_counts_for_every_node():
    """Or an edit to it, or to anything that it imports, would drop the results of all the bundled plugins."""
    acting = {file.module: file.source.acts for file in packages.Packages().files("sightgraph_plugins", False)}
    assert acting
    assert [module for module, acts in acting.items() if acts] == []
