"""Asks the nodes that depend on something outside the graph, such as a model, whether they can run."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

from .._errors import Fault, InputError, PluginError
from .._graph.model import Call, Sweep
from .stages import Plan, Stage


def preflight(plan: Plan) -> dict[Stage, str | None]:
    """Each such stage's version, or None if its parameters are not known before the run. Raises InputError."""
    versions: dict[Stage, str | None] = {}
    for stage, call, ask in plan.preflights:
        choices = {name: _choices(stage, call, name) for name in inspect.signature(ask).parameters}
        answers = [
            _answer(stage, ask, dict(zip(choices, at, strict=True))) for at in itertools.product(*choices.values())
        ]
        versions[stage] = repr(answers) if answers else None
    return versions


def _choices(stage: Stage, call: Call, name: str) -> list[Any]:
    if name not in call.spec.arguments:
        raise PluginError(f"the preflight of `{call.spec.name}` takes `{name}`, which the node does not")
    if name in call.fixed:
        return [call.fixed[name]]
    sources = (edge.source.operation for wire, edge in zip(call.wires, stage.edges, strict=True) if wire.name == name)
    return [value for source in sources if isinstance(source, Sweep) for value in source.values.values()]


def _answer(stage: Stage, ask: Callable[..., str | None], parameters: dict[str, Any]) -> str | None:
    try:
        return ask(**parameters)
    except (ValueError, OSError) as error:
        raise InputError(Fault("preflight", f"`{stage.name}` cannot run: {error}", stage.position)) from error
