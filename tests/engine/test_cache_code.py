"""A registered function is cached until a class that it uses is edited."""

import sys
from types import ModuleType

import pytest

from sightgraph import Engine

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
