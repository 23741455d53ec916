"""What the text of a module says that it can reach. Where the text is unclear, the answer is more.

Text, because an import inside a function has not run when a key is made. Patterns, because parsing a package
would take longer than the rest of a cached run.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

# A module and a name in it. The name "*" is all that it offers, and "" only what runs when it is imported.
Target = tuple[str, str]

_PROSE = re.compile(
    r"#.*|"
    + "|".join(
        rf"{q * 3}[^{q}\\]*(?:(?:\\[\s\S]|{q}(?!{q * 2}))[^{q}\\]*)*{q * 3}|{q}(?:\\[\s\S]|[^{q}\\\n])*{q}"
        for q in "\"'"
    )
)
_IMPORT = re.compile(r"[\n;:][ \t]*(?:from\b[ \t]*([\w.]+)[ \t]*)?import\b[ \t]*(\([^)]*|[\w.,* \t]+)\)?")
_IMPORT_CALL = re.compile(r"""(?:import_module|__import__)\(\s*f?["'](\w+)""")
_STATEMENT = re.compile(
    r"\n(?!def |async def |class |@|if (?:\w+\.)?TYPE_CHECKING:|if __name__ ==)([^\s)\]}].*(?:\n+[ \t)\]}].*)*)"
)
_ASSIGNMENT = re.compile(r"(?!(?:try|else|finally)\b)(?:type )?\w+(?:, \w+)* *(?::[^=\n]*)?=([^;]*)")
_DECORATOR = re.compile(r"@(?!(?:sightgraph\.)?(?:node|kernel)\b)(\w+)([\w.]*(?:\([^)]*)?)")
_BESIDE = re.compile(r"""__file__\)(?:\.resolve\(\))?\.(?:with_name\(|with_suffix\(|parent / )""")
_PURE = {"len", "int", "float", "min", "max", "sum", "range", "tuple", "frozenset", "sorted"}
# A class with one of these hears of its subclasses, wherever they are.
_HOOKS = ("__init_subclass__", "metaclass")
# Ways to find a module or a file that no import statement names.
_ROAMING = (
    *("import_module", "__import__", "sys.modules", "globals(", " eval(", "exec(", "pkgutil", "runpy", "entry_points"),
    *("spec_from", "import pickle", "from pickle", "pickle=True", "joblib", "torch.load", "__subclasses__"),
    *(
        "resources",
        "__path__",
        "__spec__",
        "__loader__",
        "__package__",
        "inspect",
        "subprocess",
        ".parent.parent",
        *_HOOKS,
    ),
)


@dataclass(frozen=True)
class Source:
    uses: frozenset[Target]
    offers: list[tuple[str, Target]]  # What an `__init__.py` imports only to pass it on, under which name.
    roams: bool  # It may reach any file of its top-level package.
    looks_below: bool  # It may open the files in and below its folder.
    acts: bool  # Importing it may change other modules, as by filling a registry.


def read_source(text: str, package: str, is_index: bool, is_own: Callable[[str], bool]) -> Source:
    """`package` is where its relative imports start. `is_index` says that it is that package's `__init__.py`."""
    code = "\n" + _PROSE.sub("", text).replace("\\\n", " ")
    top = package.partition(".")[0]
    imports = [each for module, names in _IMPORT.findall(code) for each in _bound(module, names, package)]
    own = {name for name, (module, _) in imports if is_own(module.partition(".")[0])}
    rest = _IMPORT.sub("\n", code) if is_index else code
    offers = []
    if is_index:  # The braces are for the names in f-strings.
        words = set(re.findall(r"\w+", " ".join([rest, *re.findall(r"\{.*\}", text)]))) - {"__all__", "__version__"}
        words |= {"*"} if words else set()
        offers = [(name, to) for name, to in imports if name not in words and to[0].partition(".")[0] == top]
    uses = {each[1] for each in imports if each not in offers}
    if "import_module" in text or "__import__" in text:
        uses |= {(name, "*") for name in _IMPORT_CALL.findall(text)}
    # `Path(__file__).with_name(...)` stays in its folder. Any other use of `__file__` may lead anywhere.
    located = text.count("__file__")
    climbs = located and (
        located > len(_BESIDE.findall(text)) or re.search(r"""["'/]\.\.["'/]|\.parent\b(?! / )|\.parents\b""", text)
    )
    roams = bool(climbs) or any(word in code for word in _ROAMING)
    return Source(frozenset(uses), offers, roams, located > 0, _acts(rest, own))


def _bound(module: str, names: str, package: str) -> list[tuple[str, Target]]:
    """The names that an import statement binds, each with what it stands for."""
    if dots := len(module) - len(module.lstrip(".")):
        module = f"{package.rsplit('.', dots - 1)[0]}.{module[dots:]}".strip(".")
    found = []
    for words in filter(None, map(str.split, names.lstrip("(").split(","))):
        if module:
            found.append((words[-1], (module, words[0])))
        else:  # `import a.b` binds all of `a`.
            whole = words[0] if len(words) > 1 else words[0].partition(".")[0]
            found.append((words[-1].partition(".")[0], (whole, "*")))
    return found


def _acts(code: str, own: set[str]) -> bool:
    """Whether the top level does more than define things. `own` are its names for code that is not a library's."""
    defined = set(re.findall(r"\n(?:def|class) (\w+)", code)) if own else set()

    def names_own(text: str) -> bool:
        return "*" in own or not own.isdisjoint(re.findall(r"\w+", text))

    for statement in _STATEMENT.findall(code):
        if statement == "r" or (statement.startswith(("import ", "from ")) and ";" not in statement):  # Or a docstring.
            continue
        if not (assignment := _ASSIGNMENT.fullmatch(statement)):
            return True
        called = set(re.findall(r"(\w+)\(", assignment[1])) - _PURE
        if called & defined or (called and names_own(assignment[1])):
            return True
    decorators = _DECORATOR.findall(code)
    return any(hook in code for hook in _HOOKS) or any(
        name in defined or "register" in rest or names_own(name + rest) for name, rest in decorators
    )
