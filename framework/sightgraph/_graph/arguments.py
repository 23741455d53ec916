"""What is written for one argument: a reference, a literal or an `each`."""

from pathlib import Path
from typing import Any

from .._errors import Position, nearest
from .._nodes.spec import Argument
from .._syntax.tree import Fields, Given, Items, Scalar, Tree, is_null, kind_of, reference, refuse, size_of
from .._values.arrays import Channels
from .._values.plain import label
from .._values.porttype import Fit, PortType
from .assembly import Assembly
from .literals import convert
from .model import Axis, AxisKind, Source, Step, Sweep
from .scope import Absent, Bound, Choice, Constant, Outputs, Scope, is_undecided

[_CHANNELS] = PortType.of(Channels).options


class _Undecided(Exception):
    """A value needs an input that the call has yet to give."""

    def __init__(self, source: Step) -> None:
        self.source = source


def evaluate(assembly: Assembly, bound: Bound, argument: Argument, name: str, owner: Scope) -> Step | Constant | Absent:
    """`name` is the argument's own within `owner`, and names the axis of an `each`."""
    tree, title = bound.tree, f"`{owner.prefix}{name}`"
    assembly.count(tree.position, arguments=size_of(tree))
    try:
        if isinstance(tree, Fields) and list(tree.values) == ["each"]:
            return _sweep(assembly, bound._replace(tree=tree.values["each"]), argument, name, owner)
        if (path := reference(tree)) is not None:
            return _referred(assembly, path, bound, argument, title)
        return Constant(_literal(tree, bound.scope, argument, title), tree.position)
    except _Undecided as undecided:
        source = undecided.source
        return assembly.add(name, Sweep({}), [source], source.axes, argument.type.member, tree.position)


def _referred(assembly: Assembly, path: str, bound: Bound, argument: Argument, title: str) -> Step | Constant | Absent:
    position = bound.tree.position
    value = bound.scope.look_up(path, position)
    if isinstance(value, Choice):
        refuse(
            "port-type",
            f"{title} takes {argument.type} but is given a Node",
            position,
            f"write `use: ${path}`",
        )
    if isinstance(value, Constant) and argument.type.many:
        value = assembly.constant(path, value.value, position)
    if isinstance(value, Constant):
        if argument.is_port and argument.type.is_data:
            message = f"{title} takes {argument.type} but is given {type(value.value).__name__}"
            refuse("port-type", message, position, _rewiring(bound.scope, path, argument.type))
        given = Given(value.position, value.value)
        return Constant(_literal(given, bound.scope, argument, title), value.position)
    if isinstance(value, Step) and isinstance(value.operation, Sweep) and not argument.type.is_data:
        items = value.operation.values.items()
        values = {key: _literal(Given(position, item), bound.scope, argument, title) for key, item in items}
        return assembly.add(value.name, Sweep(values), value.inputs, value.axes, argument.type, position)
    convertible = not (argument.is_port or argument.type.is_data or value.type.is_data)
    if argument.type.fit(value.type) is Fit.NEVER and not convertible and not _rereadable(value, argument):
        message = f"{title} takes {argument.type} but is given {value.type}"
        if _CHANNELS in value.type.options and argument.type.mistakes(value.type):
            refuse("port-type", message, position, _unconverting(bound.scope, value, argument.type))
        refuse("port-type", message, position, _rewiring(bound.scope, path, argument.type))
    return value


def _rereadable(value: Step | Absent, argument: Argument) -> bool:
    return argument.rereads and (isinstance(value, Absent) or isinstance(value.operation, Source))


def _literal(tree: Tree, scope: Scope, argument: Argument, title: str) -> Any:
    if argument.is_port and argument.type.is_data and not (is_null(tree) and argument.type.optional):
        if isinstance(tree, Given) and not argument.type.many:
            try:
                return argument.type.conform(tree.value)
            except TypeError as error:
                refuse("port-type", f"{title}: {error}", tree.position)
        match = nearest(tree.text, scope.values) if isinstance(tree, Scalar) else None
        help = f"did you mean `${match}`?" if match else "write `$name` for an input or a node's result"
        refuse("port-type", f"{title} takes {argument.type} but is given {kind_of(tree)}", tree.position, help)
    return convert(tree, argument, title, lambda scalar: _known(scalar, scope).value)


def _known(scalar: Scalar, scope: Scope) -> Constant:
    value = scope.look_up(scalar.text[1:], scalar.position)
    if isinstance(value, Constant):
        return value
    if isinstance(value, Absent) and not value.type.is_data:
        return Constant(None, scalar.position)
    if isinstance(value, Step) and is_undecided(value):
        raise _Undecided(value)
    message = f"`{scalar.text}` is needed before the run starts, but it changes from call to call"
    refuse(
        "reference",
        message,
        scalar.position,
        "inside a list, a mapping or `each`, name an input with one value",
    )


def _sweep(assembly: Assembly, bound: Bound, argument: Argument, name: str, owner: Scope) -> Step:
    tree, title = bound.tree, f"`{owner.prefix}{name}`"
    if isinstance(tree, Scalar) and reference(tree) is not None:
        owner, name = bound.scope, tree.text[1:]
        constant = _known(tree, bound.scope)
        tree = Given(constant.position, constant.value)
    elif bound.sweep_name:
        owner, name = bound.scope, bound.sweep_name
    if isinstance(tree, Given) and isinstance(tree.value, list | tuple):
        items: list[Tree] = [Given(tree.position, item) for item in tree.value]
        assembly.count(tree.position, arguments=len(items))
    elif isinstance(tree, Items):
        items = tree.items
    else:
        message = f"`each` takes a list, but this is {kind_of(tree)}"
        refuse("value", message, bound.tree.position, "write `{each: [a, b]}`, or name an input that is a list")
    if not items:
        refuse("value", f"{title} is swept over no values", tree.position, "give at least one")
    values = [_literal(item, bound.scope, argument, title) for item in items]
    if not owner.axes.get(name):
        named = [item.value if isinstance(item, Given) else value for item, value in zip(items, values, strict=True)]
        # A path is known by its name alone, so that keys do not depend on where the project lies.
        if all(isinstance(v, Path) for v in named) and len({v.name for v in named}) == len(named):
            named = [path.name for path in named]
        owner.axes[name] = (_sweep_axis(assembly, owner.prefix + name, named, [i.position for i in items]),)
    [axis] = owner.axes[name]
    operation = Sweep(dict(zip(axis.values, values, strict=True)))
    return assembly.add(axis.name, operation, [], [axis], argument.type.member, tree.position)


def _sweep_axis(assembly: Assembly, name: str, values: list[Any], positions: list[Position]) -> Axis:
    labelled: dict[str, Any] = {}
    for value, position in zip(values, positions, strict=True):
        if (text := label(value)) in labelled:
            refuse("duplicate", f"`{name}` is swept over `{text}` twice", position, "remove one of them")
        labelled[text] = value
    return assembly.axis(name, AxisKind.SWEEP, values=labelled)


def _unconverting(scope: Scope, value: Step | Absent, wanted: PortType) -> str:
    """A help line that names the image from which the Channels were made."""
    while isinstance(value, Step) and wanted.fit(value.type) is Fit.NEVER and value.inputs:
        value = value.inputs[0]
    names = [name for name, own in scope.values.items() if own is value and wanted.fit(value.type) is Fit.ALWAYS]
    source = f"`${names[0]}`, the image" if names else "the image"
    return f"it needs RGB, and Channels are in another colour space: connect {source} from before the conversion"


def _rewiring(scope: Scope, path: str, wanted: PortType) -> str:
    """A help line that names a result of the wanted type: of the same node if there is one."""
    fitting = []
    for name, value in scope.values.items():
        parts = {f"{name}.{f}": v for f, v in value.values.items()} if isinstance(value, Outputs) else {name: value}
        fitting += [n for n, v in parts.items() if isinstance(v, Step) and wanted.fit(v.type) is Fit.ALWAYS]
    siblings = [name for name in fitting if name.partition(".")[0] == path.partition(".")[0]]
    if fitting:
        return f"`${(siblings or fitting)[-1]}` is of that type"
    return f"connect an input or a node of type {wanted.member}"
