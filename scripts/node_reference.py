"""Writes docs/nodes.md, from the signatures and docstrings of the bundled nodes. `make docs` runs this."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from sightgraph._cli.library import Library
from sightgraph._cli.wording import accepted, default_in_words, doc_entries, doc_sections, first_line
from sightgraph._nodes.spec import NodeSpec
from sightgraph._plugins.registry import Plugin

PAGE = Path(__file__).parents[1] / "docs/nodes.md"

INTRODUCTION = """\
# Nodes

Every bundled node, as `sightgraph describe NODE` shows it. `make docs` writes this page from the docstrings.

A **port**, in bold, takes an input or a node's result. A parameter also takes a value or an `each`: see
[Graphs](graphs.md).
"""


def page() -> Iterator[str]:
    library = Library()
    registry = library.registry
    own = [name for name in registry.plugin_names() if registry.packages_of(name)[0].startswith("sightgraph ")]
    plugins = [plugin for name in own if (plugin := registry.plugin(name))]
    yield INTRODUCTION
    yield table(("Plugin", "Holds"), [(f"[{p.name}](#{p.name})", summary(p)) for p in plugins])
    for plugin in plugins:
        specs = [plugin.node(name) for name in sorted(plugin.functions)]
        yield f"## {plugin.name}\n\n{summary(plugin)}\n"
        yield " ·\n".join(f"[{s.name.partition('.')[2]}](#{s.name.replace('.', '')})" for s in specs) + "\n"
        for spec in specs:
            yield from entry(spec)


def summary(plugin: Plugin) -> str:
    return prose(first_line(inspect.getdoc(plugin.namespace)))


def entry(spec: NodeSpec) -> Iterator[str]:
    sections = doc_sections(spec.doc)
    docs = doc_entries(sections.get("Parameters", ""))
    if docs.keys() <= spec.arguments.keys():  # Otherwise the section says more than the table can hold.
        sections.pop("Parameters", None)
    yield f"### {spec.name}\n\n{prose(sections.pop(''))}\n"
    rows = [
        (
            f"**{name}**" if argument.is_port else name,
            f"`{accepted(argument)}`",
            re.sub(r"^default (.*)", r"`\1`", default_in_words(argument.default)),
            prose(docs.get(name, "")),
        )
        for name, argument in spec.arguments.items()
    ]
    if rows:
        columns = 4 if any(row[3] for row in rows) else 3
        yield table(("Argument", "Type", "Default", "Meaning")[:columns], [row[:columns] for row in rows])
    results = [f"`{name}: {type}`" for name, type in spec.outputs.items()] or [f"`{spec.result}`"]
    yield f"Gives {', '.join(results)}.\n"
    for title, body in sections.items():
        yield f"*{title}*\n\n" + (f"```text\n{body}\n```\n" if ">>>" in body else f"{prose(body)}\n")


def prose(text: str) -> str:
    """Outside code, `<` and `*` are only signs."""
    return re.sub(r"`[^`]*`|^ {4}.*|([<*])", lambda m: f"\\{m[1]}" if m[1] else m[0], text, flags=re.MULTILINE)


def table(titles: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in (titles, *rows)]
    return "".join([lines[0], "|---" * len(titles) + "|\n", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text("\n".join(page()), encoding="utf-8", newline="\n")
