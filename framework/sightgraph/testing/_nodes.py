"""The four checks of one node."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import FormatError, listing, suggestion
from .._inputs.values import accept
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._values.many import Many
from .._values.packing import pack, unpack
from ._calling import Backwards, call, cause, is_refusal
from ._comparing import difference
from ._samples import ODD_SHAPES, has_pixels, resized, sample

CHECKS = ("repeatable", "inputs", "cache", "sizes")

_COPY_FIRST = "other nodes share its arguments, so work on a copy, such as `image.copy()`"
ANY_SIZE = "handle that size, or raise a ValueError that says what the node needs"


@dataclass(frozen=True)
class Finding:
    node: str
    check: str
    message: str
    help: str

    def __str__(self) -> str:
        return f"[{self.check}] `{self.node}` {self.message}\n  help: {self.help}"


def check_node(
    function: Callable[..., Any],
    arguments: Mapping[str, Any] | None = None,
    /,
    *,
    skip: str | Iterable[str] = (),
    **named: Any,
) -> None:
    """Check that a node keeps the engine's rules. Raises AssertionError, with each fault and its remedy.

    Parameters
    ----------
    function : the node.
    arguments, named : its ports and parameters, by name. A port of a built-in type that is left out gets a sample.
    skip : checks to leave out, among `repeatable`, `inputs`, `cache` and `sizes`.
    """
    __tracebackhide__ = True
    spec = NodeSpec(getattr(function, "__name__", "node"), function)
    given = completed(spec.name, spec.arguments, {**(arguments or {}), **named})
    values = {name: _accepted(argument, given.get(name, argument.default)) for name, argument in spec.arguments.items()}
    report(findings(spec, values, chosen(skip)))


def chosen(skip: str | Iterable[str]) -> set[str]:
    skipped = {skip} if isinstance(skip, str) else set(skip)
    for name in skipped - set(CHECKS):
        raise ValueError(f"there is no check `{name}`: {suggestion(name, CHECKS)}")
    return set(CHECKS) - skipped


def completed(owner: str, arguments: Mapping[str, Argument], given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with a sample for each required argument that it lacks."""
    for name in given.keys() - arguments.keys():
        raise TypeError(f"`{owner}` takes no `{name}`: {suggestion(name, arguments)}")
    lacking = [name for name, argument in arguments.items() if name not in given and argument.default is REQUIRED]
    samples = {name: sample(arguments[name].type, seed) for seed, name in enumerate(lacking)}
    if unknown := [name for name, value in samples.items() if value is None]:
        raise TypeError(f"`{owner}` needs {listing(unknown)}, for which there is no sample: pass a value by name")
    return {**given, **samples}


def report(found: Iterable[Finding]) -> None:
    __tracebackhide__ = True
    if text := "\n\n".join(map(str, found)):
        raise AssertionError(text)


def findings(spec: NodeSpec, arguments: Mapping[str, Any], checks: set[str]) -> Iterator[Finding]:
    try:
        result, changes = call(spec, arguments)
    except Exception as error:
        yield failure(spec, error)
        return
    if changes and "inputs" in checks:
        yield Finding(spec.name, "inputs", f"changed an argument: {changes[0]}", _COPY_FIRST)
    if "repeatable" in checks:
        yield from _repeatable(spec, arguments, result)
    if "cache" in checks:
        yield from _cache(spec, result)
    if "sizes" in checks:
        yield from _sizes(spec, arguments)


def failure(spec: NodeSpec, error: Exception) -> Finding:
    """For a call on ordinary arguments that raised."""
    if re.search("read-?only|not writ(e)?able", str(error), re.IGNORECASE):
        return Finding(spec.name, "inputs", f"needs to write to an argument: {cause(error, spec)}", _COPY_FIRST)
    return Finding(spec.name, "call", f"failed: {cause(error, spec)}", "repair it, or pass arguments that suit it")


def _repeatable(spec: NodeSpec, arguments: Mapping[str, Any], result: Any) -> Iterator[Finding]:
    help = "take randomness from a `np.random.Generator` argument, and keep nothing between calls"
    trials: list[tuple[Backwards | None, str, str]] = [(None, "on a second call", help)]
    if spec.work_arguments:
        help = "draw random numbers outside `work.map`, and combine what it returns rather than sharing a variable"
        trials.append((Backwards(), "when `work.map` took its items in another order", help))
    for work, when, help in trials:
        try:
            change = difference(result, call(spec, arguments, work)[0], "result")
        except Exception as error:
            change = cause(error, spec)
        if change:
            yield Finding(spec.name, "repeatable", f"gave another result {when}: {change}", help)
            return


def _cache(spec: NodeSpec, result: Any) -> Iterator[Finding]:
    expected = [option for type in (spec.result, *spec.outputs.values()) for option in type.options]
    try:
        change = difference(result, unpack(b"".join(pack(result)), expected), "result")
    except FormatError as error:
        change = str(error)
    if change:
        help = (
            'return plain data, in dataclasses at the top of a module; or pass `skip="cache"` to do without the cache'
        )
        yield Finding(spec.name, "cache", f"has a result that does not survive the cache: {change}", help)


def _sizes(spec: NodeSpec, arguments: Mapping[str, Any]) -> Iterator[Finding]:
    types = {name: argument.type for name, argument in spec.arguments.items()}
    if not any(has_pixels(value, types[name]) for name, value in arguments.items()):
        return
    for shape in ODD_SHAPES:
        try:
            call(spec, resized(arguments, types, shape))
        except Exception as error:
            if not is_refusal(error, spec):
                message = f"failed on pixels of height {shape[0]} and width {shape[1]}: {cause(error, spec)}"
                yield Finding(spec.name, "sizes", message, ANY_SIZE)
                return


def _accepted(argument: Argument, value: Any) -> Any:
    try:
        if value is argument.default or (value is None and argument.type.optional):
            return value
        if argument.type.many:
            members = value if isinstance(value, Mapping) else {str(n): member for n, member in enumerate(value)}
            places = {key: value.coordinates(key) for key in value} if isinstance(value, Many) else None
            return Many({key: accept(member, argument.type.member) for key, member in members.items()}, places)
        return accept(value, argument.type) if argument.type.is_data and argument.is_port else argument.validate(value)
    except (TypeError, ValueError) as error:
        raise TypeError(f"`{argument.name}` cannot take its value: {error}") from None
