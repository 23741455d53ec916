"""Shell completion. A shell's script hands over the line up to the cursor, and gets the words that could end it.

Where there are none, the shell completes file names itself. Typer's own scripts do not serve here: they put a space
after `image=`, and lose the word at its `=`.
"""

import glob
import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._errors import GraphError

if TYPE_CHECKING:
    from .._syntax.document import Document
    from .library import Library

SCRIPTS = {
    "bash": r"""_sightgraph() {
    local line=${COMP_LINE:0:COMP_POINT} word
    # Bash replaces only $2, the part of the word after its last = or :.
    local kept=${line##*[[:space:]]}
    kept=${kept%"$2"}
    COMPREPLY=()
    while IFS= read -r word; do
        word=${word#"$kept"}
        [[ $word == *[=./] ]] && COMPREPLY+=("$word") || COMPREPLY+=("$word ")
    done < <("${1/#\~/$HOME}" completion bash --line="$line" 2>/dev/null)
}
complete -o default -o nospace -F _sightgraph sightgraph
""",
    "zsh": r"""_sightgraph() {
    local -a found
    found=(${(f)"$(${~words[1]} completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#found )); then
        compadd -S '' -- ${(M)found:#*[=./]}
        compadd -- ${found:#*[=./]}
    else
        compset -P 1 '*='
        _files
    fi
}
compdef _sightgraph sightgraph
""",
    "fish": r"""function __sightgraph_has_words
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -g __sightgraph_words (sightgraph completion fish --line="$line" 2>/dev/null)
    set -q __sightgraph_words[1]
end
complete --command sightgraph --condition __sightgraph_has_words --no-files --arguments '$__sightgraph_words'
""",
}


def completions(program: Any, line: str) -> list[str]:
    """`program` is the command line's group of commands. A word that ends in `=`, `.` or `/` is to be continued."""
    try:
        *before, word = shlex.split(line + "\0")  # The mark keeps an empty last word.
    except ValueError:  # Inside quotes, where a path is the likeliest.
        return []
    word = word[:-1]
    with suppress(GraphError):
        return sorted({found for found in _candidates(program, before[1:], word) if found.startswith(word)})
    return []


def _candidates(program: Any, before: list[str], word: str) -> Iterator[str]:
    if not before:
        yield from _options(program) if word.startswith("-") else program.commands
        return
    name, *rest = before
    if (command := program.commands.get(name)) is None:
        return
    valued = {flag: p for p in command.params if p.param_type_name == "option" and not p.is_flag for flag in p.opts}
    given = [part for last, part in zip(before, rest, strict=False) if last not in valued and not part.startswith("-")]
    option = valued.get(before[-1])
    if option and option.name == "only" and given:
        document = _library().document(given[0])
        yield from (*document.outputs, *(document.nodes if word else ()))
    elif option:
        yield from _listed(option)
    elif word.startswith("-"):
        yield from _options(command)
    elif name == "run" and given:
        library = _library()
        taken = {part.partition("=")[0] + "=" for part in given[1:]}
        yield from set(_overrides(library, library.document(given[0]), "", word)) - taken
    elif name == "list":
        yield from () if given else ("nodes", "graphs", "plugins")
        yield from _library().registry.plugin_names()
    elif name == "check" or (name in ("run", "draw", "describe") and not given):
        yield from _names(_library(), word, nodes=name == "describe")
        yield from (
            path for suffix in ("yaml", "yml") for path in glob.glob(f"*.{suffix}") if shlex.quote(path) == path
        )
    elif not given:
        yield from (value for p in command.params if p.param_type_name == "argument" for value in _listed(p))


def _library() -> "Library":
    from .library import Library  # Commands and options complete without numpy.

    return Library()


def _options(command: Any) -> list[str]:
    options = [p for p in command.params if p.param_type_name == "option" and not p.hidden]
    return ["--help", *(flag for option in options for flag in option.opts)]


def _listed(parameter: Any) -> list[str]:
    """The words in a placeholder such as `info|clear` or `ADDRESS|local`."""
    return [word for word in (parameter.metavar or "").split("|") if word.islower()]


def _names(library: "Library", word: str, *, nodes: bool) -> Iterator[str]:
    """Graphs, and nodes by way of their plugins, so that at most one plugin is imported."""
    yield from library.graph_names()
    if nodes and "." not in word:
        yield from (f"{name}." for name in library.registry.plugin_names())
    elif nodes:
        for name, plugin in library.plugins([word.partition(".")[0]]):
            yield from () if isinstance(plugin, Exception) else (f"{name}.{node}" for node in plugin.functions)


def _overrides(library: "Library", document: "Document", prefix: str, word: str) -> Iterator[str]:
    """What can follow `prefix`, which leads to this graph."""
    from .._nodes.spec import NodeSpec
    from .._syntax.tree import text_of
    from .wording import choices, value_schema

    key, equals, value = word.removeprefix(prefix).partition("=")
    owner, dot, rest = key.partition(".")
    if equals and (rest == "use" or (key in document.inputs and text_of(document.inputs[key].get("type")) == "Node")):
        yield from (f"{prefix}{key}={name}" for name in _names(library, value, nodes=True))
    elif not dot:
        yield from (f"{prefix}{name}=" for name in document.inputs if not equals)
        # An input comes first: `im` should become `image=`, even beside a node called `image_size`.
        if prefix or not any(name.startswith(key) for name in document.inputs):
            yield from (f"{prefix}{name}." for name in document.nodes)
    elif isinstance(used := library.used_by(document, owner), NodeSpec):
        if not equals:
            names = ["use", *(name for name, argument in used.arguments.items() if not argument.is_port)]
            yield from (f"{prefix}{owner}.{name}=" for name in names)
        elif rest in used.arguments:
            values = choices(value_schema(used.arguments[rest]))
            yield from (f"{prefix}{key}={v if isinstance(v, str) else json.dumps(v)}" for v in values)
    elif used:
        yield from _overrides(library, used, f"{prefix}{owner}.", word)
