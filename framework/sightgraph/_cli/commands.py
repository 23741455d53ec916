"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import os
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import __version__
from .._errors import ExecutorError, Fault, GraphError, PluginError

SOME_FAILED, WRONG_CALL = 1, 2

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", min=1, metavar="N", help="Busy cores. By default all usable.")
]


CacheFolder = Annotated[
    Path | None, typer.Option("--cache", metavar="DIR", help="The default is $SIGHTGRAPH_CACHE, or the user's cache.")
]

OutputFile = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="The default is standard output.")
]


class CacheAction(StrEnum):
    info = "info"
    clear = "clear"


def _size_option(variable: str, help: str) -> Any:
    return typer.Option(metavar="SIZE", envvar=variable, help=help)


def _bytes(size: str) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)i?B?", size.strip(), re.IGNORECASE)):
        raise typer.BadParameter(f"`{size}` is not a size such as 500MB or 2GB")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2].upper() or " "))


class Drawing(StrEnum):
    svg = "svg"
    mermaid = "mermaid"


class Shell(StrEnum):
    bash = "bash"
    zsh = "zsh"
    fish = "fish"


def _deliver(text: str, file: Path | None) -> None:
    if file is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())  # It is a file's content, whatever a pipe's encoding is.
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GraphError(Fault("output", f"cannot write {file}: {error.strerror}")) from error


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sightgraph {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Run image pipelines written as YAML graphs of typed nodes.

    Exit status: 0 if all is done, 1 if some items failed, 2 if the graph or the call is wrong.
    """


@app.command()
def run(
    graph: Annotated[str, typer.Argument(metavar="GRAPH", help="A graph's name, or a path.")],
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="INPUT=VALUE, NODE.PARAMETER=VALUE or NODE=FILE."),
    ] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV file with a row for each item.")] = None,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where results go.")] = Path("out"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="OUTPUT", help="Make this output or node alone. Can repeat.")
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds every random node.")] = 0,
    cache: CacheFolder = None,
    cache_size: Annotated[str, _size_option("SIGHTGRAPH_CACHE_SIZE", "The cache's limit.")] = "20GB",
    memory: Annotated[str, _size_option("SIGHTGRAPH_MEMORY", "Values kept beyond this spill to disk.")] = "512MB",
    scheduler: Annotated[
        str, typer.Option(metavar="processes|threads|local|ADDRESS", help="Where nodes run. The last two use Dask.")
    ] = "processes",
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor fill the cache.")] = False,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.html.")] = False,
) -> None:
    """Run a graph on files, folders or globs."""
    from .._engine import Engine
    from .running import parse_assignments, run_graph

    if cache and no_cache:
        raise typer.BadParameter("give --cache or --no-cache, not both")
    sizes = {"cache_size": _bytes(cache_size), "memory": _bytes(memory)}
    with Engine(jobs, cache=cache or not no_cache, scheduler=scheduler, scratch=None, **sizes) as engine:
        loaded = engine.load(graph, parse_assignments(assignments or []))
        summary = run_graph(
            loaded.stream(
                table=table, output=output, only=only, seed=seed, report=not no_report, observers=[_display()]
            )
        )
    raise typer.Exit(SOME_FAILED if summary.failures else 0)


@app.command()
def check(graphs: Annotated[list[str], typer.Argument(metavar="GRAPH...", help="Names or paths.")]) -> None:
    """Check graphs without running them."""
    from .._graph.builder import absent_files
    from .library import Library

    library = Library()
    faults: list[Fault] = []
    for graph in graphs:
        try:
            if absent := list(absent_files(library.checked(graph).steps)):
                raise GraphError(*absent)
            print(f"{graph}: ok")
        except GraphError as error:
            faults += error.faults
    if faults:
        raise GraphError(*dict.fromkeys(faults))


@app.command("list")
def list_(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[nodes|graphs|plugins] [WORD]...", help="A plugin's name, or words to look for."),
    ] = None,
) -> None:
    """List the installed nodes, graphs and plugins."""
    from .listing import listed

    print(listed(words or []))


@app.command()
def describe(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A node, a graph or a graph's path.")],
    yaml: Annotated[bool, typer.Option("--yaml", help="Print a graph file to start from.")] = False,
) -> None:
    """Show what a node or a graph takes and gives."""
    from .describing import described
    from .starting import starting_yaml

    if yaml:
        _deliver(starting_yaml(name).rstrip() + "\n", None)
    else:
        print(described(name))


@app.command()
def draw(
    graph: Annotated[str, typer.Argument(metavar="GRAPH", help="A graph's name, or a path.")],
    output: OutputFile = None,
    format: Annotated[
        Drawing | None,
        typer.Option("--format", metavar="svg|mermaid", help="The default follows the file's suffix, or is svg."),
    ] = None,
) -> None:
    """Draw a graph as SVG or Mermaid."""
    from .._drawing.mermaid import graph_mermaid
    from .._drawing.svg import graph_svg
    from .library import Library

    suffix = output.suffix.lower() if output else ".svg"
    mermaid = suffix in (".mmd", ".mermaid", ".md")
    if not (format or mermaid or suffix == ".svg"):
        raise typer.BadParameter(f"`{output}` does not end in .svg, .mmd or .md: rename it, or give --format")
    resolved = Library().checked(graph).resolved()
    if format is Drawing.mermaid or (mermaid and not format):
        _deliver(f"```mermaid\n{graph_mermaid(resolved)}```\n" if suffix == ".md" else graph_mermaid(resolved), output)
    else:
        _deliver(graph_svg(resolved), output)


@app.command()
def schema(output: OutputFile = None) -> None:
    """Write a JSON Schema of graph files, for editors."""
    import json

    from .schema import graph_schema

    written, left_out = graph_schema()
    _deliver(json.dumps(written) + "\n", output)
    for cause in left_out:
        print(f"note: left out: {cause}", file=sys.stderr)


@app.command()
def completion(
    shell: Annotated[Shell, typer.Argument(metavar="bash|zsh|fish")],
    line: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Print a script that makes a shell complete commands.

    \b
    ~/.bashrc:                   eval "$(sightgraph completion bash)"
    ~/.zshrc, after compinit:    eval "$(sightgraph completion zsh)"
    ~/.config/fish/config.fish:  sightgraph completion fish | source
    """
    from .completion import SCRIPTS, completions

    if line is None:
        print(SCRIPTS[shell], end="")
    else:
        sys.stdout.writelines(f"{word}\n" for word in completions(typer.main.get_command(app), line))


@app.command("cache")
def cache_(action: Annotated[CacheAction, typer.Argument(metavar="info|clear")], cache: CacheFolder = None) -> None:
    """Show the size of the cache, or empty it."""
    from .._cache.disk import DiskCache, default_folder

    disk = DiskCache(cache or default_folder())
    try:
        entries, size = disk.measure()
        if action is CacheAction.clear:
            disk.clear()
    except OSError as error:
        raise GraphError(Fault("cache", f"cannot use {error.filename}: {error.strerror}")) from error
    verb = "removed " if action is CacheAction.clear else ""
    print(f"{disk.folder}: {verb}{entries} entries, {size / 2**20:.1f} MB")


@app.command("new-plugin")
def new_plugin(name: Annotated[str, typer.Argument(help="The plugin's name, and that of the new folder.")]) -> None:
    """Make a package with a node, a graph and passing tests."""
    from .scaffolding import create_plugin

    print(create_plugin(name, Path()))


@app.command()
def demo(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR")] = Path("sightgraph-demo"),
    jobs: Jobs = None,
) -> None:
    """Run all five vision systems on sample photos, into one report."""
    from .._engine import Engine
    from .running import run_graph

    with Engine(jobs) as engine:
        summary = run_graph(engine.load("demo").stream(output=output, report=True, observers=[_display()]))
    raise typer.Exit(SOME_FAILED if summary.failures else 0)


def _display() -> object:
    from .display import Display

    return Display()


def main() -> None:
    # Set before the libraries load, these also spare them from starting threads that a run would not use.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    for stream in (sys.stdout, sys.stderr):  # A Windows pipe has no arrows.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    try:
        app(prog_name="sightgraph")
    except GraphError as error:
        print(error, file=sys.stderr)
        sys.exit(WRONG_CALL)
    except (PluginError, ExecutorError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(WRONG_CALL)
    finally:
        gc.freeze()  # Spares a tenth of a second of collecting on the way out.
