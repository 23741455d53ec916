"""A graph as an SVG picture that needs no other file, and can be put inside a page."""

from collections.abc import Iterator, Mapping
from html import escape
from types import MappingProxyType
from typing import Any

from .diagram import Box, diagram
from .layout import Slot, lay_out

_MARGIN = 12
_LINE = 15
_PADDING = 5
_ROW_GAP = 30
_LONGEST_TEXT = 44
_NAME_LETTER, _DETAIL_LETTER = 7.9, 6.7  # Widths in a monospaced font, at the sizes below.
_WIRE_COLORS = ("#3b74b8", "#c9701c", "#2f9160", "#b8487e", "#7a5cc0", "#1c93a3", "#8f7d1a", "#c4483f")

# The rules weigh nothing, so a page can restyle any part. Colours are attributes, for programs that read no CSS.
_STYLE = ":where(.sightgraph .wire:hover){stroke-width:3.5;opacity:1}"
_COLORS = {"input": ("#e4f3e9", "#4c9a6b"), "node": ("#f3f6fb", "#7c8ba1"), "output": ("#fdf0dc", "#c98f35")}


def graph_svg(graph: Mapping[str, Any], notes: Mapping[str, str] = MappingProxyType({})) -> str:
    """`graph` is in the form of `Graph.to_dict`, and `notes` gives nodes one more line of text.

    A box is a `<g class="node" data-node="NAME">`, and likewise for `input` and `output`. All that leaves a box is
    one `<path class="wire" data-from="NAME">`.
    """
    boxes = diagram(graph)
    texts = [_lines(box, notes) for box in boxes]
    widths = [
        20 + max([len(name) * _NAME_LETTER, *(len(line) * _DETAIL_LETTER for line in rest)]) for name, *rest in texts
    ]
    heights = [len(lines) * _LINE + 2 * _PADDING for lines in texts]
    rows = lay_out([box.sources for box in boxes], widths)
    spans, bottom = [], float(_MARGIN - _ROW_GAP)
    for row in rows:
        reach = max((abs(slot.x - upper.x) for slot in row for upper in slot.above), default=0)
        top = bottom + _ROW_GAP + min(reach / 14, _ROW_GAP)  # Wires that go far sideways need room to turn.
        bottom = top + max((heights[slot.owner] for slot in row if slot.width), default=0)
        spans.append((top, bottom))
    wires: list[list[str]] = [[] for _ in boxes]
    drawn = {}
    for slot in (slot for row in rows for slot in row):
        top, floor = spans[slot.row]
        start = top + heights[slot.owner] if slot.width else top
        if slot.below and start < floor:
            wires[slot.owner].append(f"M{slot.x:.1f} {start:.1f}V{floor:.1f}")
        for upper, end in _arrivals(slot):
            wires[upper.owner].append(_curve(upper.x, spans[upper.row][1], end, top, arrow=bool(slot.width)))
        if slot.width:
            drawn[slot.owner] = _box(boxes[slot.owner], texts[slot.owner], slot, top, heights[slot.owner])
    width = max((slot.x + slot.width / 2 for row in rows for slot in row), default=0) + 2 * _MARGIN
    size = f"{width:.0f}", f"{max(bottom, 0) + _MARGIN:.0f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="sightgraph" width="{size[0]}" height="{size[1]}" '
            f'viewBox="{-_MARGIN} 0 {size[0]} {size[1]}" text-anchor="middle" '
            'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace">',
            f"<style>{_STYLE}</style>",
            f'<rect class="paper" x="{-_MARGIN}" width="{size[0]}" height="{size[1]}" rx="6" fill="#fff"/>',
            *(_wire(boxes[place], place, parts) for place, parts in enumerate(wires) if parts),
            *(drawn[place] for place in sorted(drawn)),
            "</svg>\n",
        ]
    )


def _lines(box: Box, notes: Mapping[str, str]) -> list[str]:
    swept = f"each {', '.join(box.swept)}" if box.swept else ""
    lines = [box.name, box.detail, swept, notes.get(box.name, "") if box.kind == "node" else ""]
    return [line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 1] + "…" for line in lines if line]


def _arrivals(slot: Slot) -> Iterator[tuple[Slot, float]]:
    """Each wire into a slot, and where along its top edge it ends."""
    step = min(16, slot.width / (len(slot.above) + 1))
    for place, upper in enumerate(sorted(slot.above, key=lambda upper: upper.x)):
        yield upper, slot.x + step * (place - (len(slot.above) - 1) / 2)


def _curve(x: float, y: float, end_x: float, end_y: float, *, arrow: bool) -> str:
    level = end_y - 6 if arrow else end_y
    middle = (y + level) / 2
    curve = f"M{x:.1f} {y:.1f}C{x:.1f} {middle:.1f} {end_x:.1f} {middle:.1f} {end_x:.1f} {level:.1f}"
    return curve + "v5m-3 -4l3 4l3 -4" if arrow else curve


def _wire(box: Box, place: int, parts: list[str]) -> str:
    name, color = escape(box.name), _WIRE_COLORS[place % len(_WIRE_COLORS)]
    return (
        f'<path class="wire" data-from="{name}" d="{"".join(parts)}" fill="none" stroke="{color}" '
        f'stroke-width="1.3" opacity="0.8"><title>{name}</title></path>'
    )


def _box(box: Box, lines: list[str], slot: Slot, top: float, height: float) -> str:
    fill, stroke = _COLORS[box.kind]
    fonts = ['font-size="13" font-weight="bold" fill="#1c2633"'] + ['font-size="11" fill="#4d5a6b"'] * len(lines)
    texts = (
        f'<text x="{slot.x:.1f}" y="{top + _PADDING + (number + 0.78) * _LINE:.1f}" {font}>{escape(line)}</text>'
        for number, (line, font) in enumerate(zip(lines, fonts, strict=False))
    )
    return (
        f'<g class="{box.kind}" data-{box.kind}="{escape(box.name)}">'
        f'<rect x="{slot.x - slot.width / 2:.1f}" y="{top:.1f}" width="{slot.width:.1f}" height="{height}" '
        f'rx="{4 if box.kind == "node" else 12}" fill="{fill}" stroke="{stroke}"/>{"".join(texts)}</g>'
    )
