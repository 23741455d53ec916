"""Counts and averages."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from sightgraph import Table, node

from .columns import Names, groups, is_text, listed, numbers_of

Statistic = Literal["mean", "median", "std", "min", "max", "sum"]

# Each with the fewest values that it needs.
_STATISTICS: dict[Statistic, tuple[Callable[[Any], Any], int]] = {
    "mean": (np.mean, 1),
    "median": (np.median, 1),
    "std": (lambda values: np.std(values, ddof=1), 2),
    "min": (np.min, 1),
    "max": (np.max, 1),
    "sum": (np.sum, 0),
}


@node
def summarize(
    table: Table,
    *,
    by: Names | None = None,
    columns: Names | None = None,
    statistics: Statistic | list[Statistic] = "mean",
) -> Table:
    """The `count` of rows, and statistics of columns under names such as `mean_area`. Missing numbers are passed over.

    Parameters
    ----------
    by
        Give a row for each value in these columns, in order of appearance. Without it there is one row, even for an
        empty table.
    columns
        Those to summarize; all other columns of numbers by default.
    statistics
        `std` is the sample's, which divides by n − 1. A statistic of too few values is NaN.
    """
    keys = listed(by)
    members = [np.array(rows, int) for rows in groups(table, keys).values()]
    if columns is None:
        columns = [name for name, values in table.columns.items() if name not in keys and not is_text(values)]
    summary: dict[str, Any] = {name: table[name][[rows[0] for rows in members]] for name in keys}
    summary["count_rows" if "count" in keys else "count"] = np.array([len(rows) for rows in members], int)
    for name in listed(columns):
        numbers = numbers_of(table, name)
        samples = [numbers[rows][~np.isnan(numbers[rows])] for rows in members]
        for statistic in [statistics] if isinstance(statistics, str) else statistics:
            function, fewest = _STATISTICS[statistic]
            summary[f"{statistic}_{name}"] = [function(own) if len(own) >= fewest else np.nan for own in samples]
    return Table(summary)
