"""HTML that is safe by construction: any string that is not `Html` is text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

_EMPTY = frozenset({"img", "input", "meta", "link"})


class Html(str):
    """Markup, as against text."""

    __slots__ = ()


Content: TypeAlias = str | Iterable["Content"] | None


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """`tag("p.note", text, data_key=key)` is `<p class="note" data-key=...>`. None is left out."""
    name, *classes = name.split(".")
    written = f' class="{" ".join(classes)}"' if classes else ""
    for key, value in attributes.items():
        if value is not None:
            written += f' {key.replace("_", "-")}="{_text(str(value))}"'
    return Html(f"<{name}{written}>" if name in _EMPTY else f"<{name}{written}>{joined(content)}</{name}>")


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    return Html(_text(content) if isinstance(content, str) else "".join(map(joined, content or ())))


def prose(text: str) -> Html:
    """Text in which backticks mark code."""
    return joined(tag("code", part) if index % 2 else part for index, part in enumerate(text.split("`")))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def part_of(shown: int, total: int, noun: str, plural: str = "") -> str:
    return (f"first {shown:,} of " if shown < total else "") + counted(total, noun, plural)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _text(text: str) -> str:
    # A file's name need not be valid Unicode.
    return escape(text if text.isascii() else text.encode("utf-8", "replace").decode())
