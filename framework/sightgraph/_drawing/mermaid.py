"""A graph as a Mermaid flowchart, which GitHub and many editors draw inside Markdown."""

import re
from collections.abc import Mapping
from typing import Any

from .diagram import diagram


def graph_mermaid(graph: Mapping[str, Any]) -> str:
    """Boxes are known by number, since a name may be one of Mermaid's own words, such as `end`."""
    boxes = diagram(graph)
    lines = []
    for place, box in enumerate(boxes):
        parts = [box.name, box.detail, f"each {', '.join(box.swept)}" if box.swept else ""]
        label = "<br>".join(_escaped(part) for part in parts if part)
        lines.append(f'n{place}["{label}"]' if box.kind == "node" else f'n{place}(["{label}"])')
    lines += [f"n{source} --> n{place}" for place, box in enumerate(boxes) for source in box.sources]
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .,\[\]-]", lambda match: f"#{ord(match[0])};", text)
