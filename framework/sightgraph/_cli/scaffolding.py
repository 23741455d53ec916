"""`sightgraph new-plugin`."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from .._errors import Fault, GraphError, listing
from .._plugins.registry import Registry

_NAME = re.compile(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*")
_LONGEST = 40
_RESERVED = {
    "host": "the nodes that a program registers",
    "bundled": "the bundled graphs",
    "sightgraph": "the engine",
}
# Each file of the new package, and its template.
_FILES = {
    ".gitignore": "gitignore",
    "README.md": "README.md",
    "pyproject.toml": "pyproject.toml",
    "src/{package}/__init__.py": "__init__.py",
    "src/{package}/nodes.py": "nodes.py",
    "src/{package}/graphs/{graph}.yaml": "graph.yaml",
    "tests/test_{plugin}.py": "tests.py",
}


def create_plugin(name: str, parent: Path) -> str:
    """Write the package into a new folder `name` of `parent`. Gives the text to show."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    names = _names(name)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    folder = parent / name
    try:
        folder.mkdir()
    except FileExistsError:
        raise GraphError(
            Fault("new-plugin", f"`{folder}` exists already", help="move it, or choose another name")
        ) from None
    except OSError as error:
        raise _unwritable(folder, error) from error
    try:
        for pattern, template in _FILES.items():
            path = folder / pattern.format_map(names)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(templates.get_template(f"{template}.jinja").render(names), encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise _unwritable(folder, error) from error
    return templates.get_template("next-steps.txt.jinja").render(names, folder=folder).rstrip()


def _names(name: str) -> dict[str, str]:
    """What the plugin, its graph, its Python package and its distribution are called."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        help = f"use up to {_LONGEST} small letters and digits, joined by `_` or `-`, with a letter first: `my_nodes`"
        raise GraphError(Fault("new-plugin", f"`{name}` cannot be a plugin's name", help=help))
    plugin, dashed = name.replace("-", "_"), name.replace("_", "-")
    package = f"sightgraph_{plugin}"
    if owner := _owner(plugin, package):
        raise GraphError(Fault("new-plugin", f"the name `{plugin}` belongs to {owner}", help="choose another name"))
    return {"plugin": plugin, "graph": f"{dashed}-spotlight", "package": package, "project": f"sightgraph-{dashed}"}


def _owner(plugin: str, package: str) -> str | None:
    if packages := Registry().packages_of(plugin):
        return f"a plugin of {listing(packages)}"
    return _RESERVED.get(plugin) or (f"the installed package `{package}`" if find_spec(package) else None)


def _unwritable(folder: Path, error: OSError) -> GraphError:
    return GraphError(Fault("new-plugin", f"cannot write `{folder}`: {error.strerror}"))
