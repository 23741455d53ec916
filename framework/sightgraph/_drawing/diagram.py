"""What a picture of a graph shows: a box for each input, node and output, and the wires between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Box:
    """`detail` is an input's type or what a node uses. `sources` are the places, in the diagram, of what feeds it."""

    kind: Literal["input", "node", "output"]
    name: str
    detail: str
    sources: tuple[int, ...]
    swept: tuple[str, ...] = ()  # The arguments that are given an `each`.


def diagram(graph: Mapping[str, Any]) -> list[Box]:
    """`graph` is in the form of `Graph.to_dict`. A subgraph is one box."""
    inputs, nodes = graph.get("inputs", {}), graph.get("nodes", {})
    places = {name: place for place, name in enumerate([*inputs, *nodes])}
    settings: dict[str, list[Any]] = {name: [] for name in places}
    for key, value in graph.get("set", {}).items():
        settings.get(key.partition(".")[0], []).append(value)

    def sources(*written: Any) -> tuple[int, ...]:
        return tuple(dict.fromkeys(places[name] for name in _references(list(written)) if name in places))

    boxes = [
        Box("input", name, str(fields.get("type", "")), sources(fields.get("default"), settings[name]))
        for name, fields in inputs.items()
    ]
    for name, fields in nodes.items():
        swept = tuple(key for key, value in fields.items() if isinstance(value, dict) and list(value) == ["each"])
        wired = [value for key, value in fields.items() if key not in ("per", "keys")]
        boxes.append(Box("node", name, _used(fields.get("use"), inputs), sources(wired, settings[name]), swept))
    outputs = graph.get("outputs", {})
    return boxes + [Box("output", name, "", sources(fields.get("from"))) for name, fields in outputs.items()]


def _references(written: Any) -> Iterator[str]:
    if isinstance(written, list | dict):
        for part in written.values() if isinstance(written, dict) else written:
            yield from _references(part)
    elif isinstance(written, str) and written.startswith("$") and not written.startswith("$$"):
        yield written[1:].partition(".")[0]


def _used(use: Any, inputs: Mapping[str, Any]) -> str:
    """The node that an input of type Node stands for, and a graph file without its folder."""
    if chosen := next((inputs.get(name, {}).get("default") for name in _references(use)), None):
        use = chosen.get("use", use) if isinstance(chosen, dict) else chosen
    return str(use).replace("\\", "/").rpartition("/")[2]
