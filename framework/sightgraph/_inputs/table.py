"""`--table`: one item for each row of a CSV file."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .._errors import FormatError, Position, listing, nearest
from .._formats.sheets import Sheet, read_sheet
from .supply import reject


@dataclass
class Column:
    """The table that holds an input's column, and the position of each key's row."""

    rows: dict[str, Position]
    path: Path
    sheet: Sheet


def read_columns(path: Path, inputs: Collection[str]) -> tuple[dict[str, Column], list[str]]:
    """The columns that are named after inputs, and a note on any others."""
    try:
        data = path.read_bytes()
        sheet = read_sheet(data, ["name", *inputs])
    except (OSError, FormatError) as error:
        reject(f"cannot read the table {path}: {getattr(error, 'strerror', error)}", None)
    named = [name for name in sheet.columns if name in inputs]
    others = [name for name in sheet.columns if name not in inputs and name != "name"]
    for other in others:
        if match := nearest(other, [name for name in inputs if name not in named], cutoff=0.8):
            reject(f"the column `{other}` of {path} names no input", None, f"did you mean `{match}`?")
    if not named:
        reject(f"no column of {path} names an input", None, f"name its columns after {listing(inputs)}")
    if not sheet.lines:
        reject(f"the table {path} has no rows", None, "add a row for each item")
    texts = [text.decode("utf-8-sig") for text in data.splitlines()]
    positions = [Position(str(path), line, 1, len(texts[line - 1]), texts[line - 1]) for line in sheet.lines]
    keys = _keys(sheet, named[0], positions)
    columns = dict.fromkeys(named, Column(dict(zip(keys, positions, strict=True)), path, sheet))
    return columns, [f"{path}: these columns name no input, and are ignored: {listing(others)}"] if others else []


def _keys(sheet: Sheet, first: str, positions: list[Position]) -> list[str]:
    """Without a `name` column: the first column's stems if they differ, or else the rows' numbers."""
    if "name" not in sheet.columns:
        stems = [Path(cell).stem for cell in sheet.columns[first]]
        return stems if all(stems) and len(set(stems)) == len(stems) else [str(n + 1) for n in range(len(stems))]
    lines: dict[str, int] = {}
    for key, position in zip(sheet.columns["name"], positions, strict=True):
        if not key or key in lines:
            problem = f"the name `{key}` is also on line {lines[key]}" if key else "this row has no name"
            reject(problem, position, "give each row a name of its own")
        lines[key] = position.line
    return list(lines)
