import numpy as np
import pytest
from numpy.testing import assert_equal

import sightgraph
from sightgraph import Many, Table
from sightgraph_plugins import tables

NAN = float("nan")
PETS = Table({"kind": ["cat", "dog", "cat", "dog"], "mass": np.float32([0.7, NAN, 3, 3]), "old": [True, False] * 2})


def lists(table):
    return {name: values.tolist() for name, values in table.columns.items()}


def rows(function, **parameters):
    return function(Table(PETS.columns | {"row": range(4)}), **parameters)["row"].tolist()


def test_filtering():
    assert rows(tables.filter, column="mass", min=0.7) == [0, 2, 3]
    assert rows(tables.filter, column="mass", min=0, max=1, invert=True) == [1, 2, 3]
    assert rows(tables.filter, column="mass", equals="0.7") == [0]
    assert rows(tables.filter, column="kind", equals=["dog", "eel"]) == [1, 3]
    assert (
        rows(tables.filter, column="old", equals="false") == rows(tables.filter, column="old", equals=False) == [1, 3]
    )


def test_sorting_is_stable_and_puts_missing_numbers_last():
    assert rows(tables.sort, by="mass") == [0, 2, 3, 1]
    assert rows(tables.sort, by="mass", descending=True) == [2, 3, 0, 1]
    assert rows(tables.sort, by=["kind", "mass"], descending=True, count=3) == [3, 1, 2]


@pytest.mark.parametrize(
    ("function", "parameters", "message"),
    [
        (tables.filter, {"column": "kind", "min": 1}, "holds text"),
        (tables.filter, {"column": "mass", "equals": "big"}, "`big` is not one"),
        (tables.select, {"rename": {"old": "mass"}}, "the same name"),
        (tables.plot, {"x": "mass", "y": "kind"}, "holds text"),
    ],
)
def test_mistakes_are_named(function, parameters, message):
    with pytest.raises(ValueError, match=message):
        function(PETS, **parameters)


@pytest.mark.parametrize(
    ("function", "parameters"),
    [(tables.sort, {"by": "size"}), (tables.select, {"rename": {"size": "area"}}), (tables.summarize, {"by": "size"})],
)
def test_a_missing_column_is_named(function, parameters):
    with pytest.raises(KeyError, match="no column `size`, only kind, mass, old"):
        function(PETS, **parameters)


def test_joining_matches_two_loops(random):
    left, right = (Table({"key": random.integers(6, size=8), "value": random.random(8)}) for _ in range(2))
    ours, theirs = (list(zip(*lists(table).values(), strict=True)) for table in (left, right))
    joined = lists(tables.join(left, right, on="key"))
    assert list(joined) == ["key", "value", "value_right"]
    assert list(zip(*joined.values(), strict=True)) == [(k, a, b) for k, a in ours for j, b in theirs if j == k]


def test_a_left_join_keeps_rows_and_matches_keys_that_are_numbers():
    doses = Table({"image": [7], "dose": [2], "drug": ["a"]})
    joined = tables.join(Table({"image": ["003", "007"]}), doses, on="image", how="left")
    assert_equal(lists(joined), {"image": ["003", "007"], "dose": [NAN, 2], "drug": ["", "a"]})


def test_stacking_fills_gaps_and_keeps_types():
    parts = {"a": Table({"n": [1, 2]}), "b": Table({"n": np.array([], str)}), "c": Table({"n": [3], "key": ["x"]})}
    assert lists(tables.stack(Many(parts))) == {"key_key": ["a", "a", "c"], "n": [1, 2, 3], "key": ["", "", "x"]}
    assert lists(tables.stack(Many({"a": 1.5}))) == {"key": ["a"], "value": [1.5]}
    assert len(tables.stack(Many({}))) == 0


def test_keys_and_swept_values_become_columns():
    nodes = {
        "kept": {"use": "tables.filter", "table": "$pets", "column": "mass", "min": {"each": [0.5, 2]}},
        "counted": {"use": "tables.summarize", "table": "$kept", "columns": []},
        "all": {"use": "tables.stack", "tables": "$counted"},
    }
    with sightgraph.Engine(workers=1) as engine:
        graph = engine.load({"inputs": {"pets": "Many[Table]"}, "nodes": nodes, "outputs": {"all": "$all"}})
        found = graph.run(pets={"a": PETS, "b": PETS[:1]})["all"]
    assert lists(found) == {"pets": ["a", "a", "b", "b"], "kept.min": [0.5, 2, 0.5, 2], "count": [3, 2, 1, 0]}


def test_summaries_pass_over_missing_numbers():
    found = lists(tables.summarize(PETS, by="kind", columns="mass", statistics=["max", "std"]))
    assert found.pop("std_mass") == pytest.approx([2.3 / 2**0.5, NAN], nan_ok=True)
    assert found == {"kind": ["cat", "dog"], "count": [2, 2], "max_mass": [3, 3]}
    assert_equal(lists(tables.summarize(PETS[:0])), {"count": [0], "mean_mass": [NAN], "mean_old": [NAN]})


def test_a_line_rises_with_its_column():
    picture = tables.plot(Table({"x": [3, 1, 2], "y": [30, 10, 20]}), x="x", y="y").astype(int)
    ys, xs = np.nonzero(picture[..., 2] - picture[..., 0] > 100)
    assert np.corrcoef(xs, ys)[0, 1] < -0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 3])
def test_odd_tables_are_plotted(count):
    table = Table({"$\\x$": ["$\\bad$", "_a", "b\udc80"], "y": [0, np.inf, 2]})[:count]
    bars = tables.plot(table, x="$\\x$", y="y", by="$\\x$", kind="bar", log_y=True)
    assert bars.shape == tables.histogram(table, column="y", by="$\\x$").shape == (500, 800, 3)


def test_bars_that_would_hide_each_other_are_refused():
    table = Table({"x": ["a", "a"], "y": [1, 2], "run": [1, 2]})
    with pytest.raises(ValueError, match="several rows have the same `x`"):
        tables.plot(table, x="x", y="y", kind="bar")
    assert tables.plot(table, x="x", y="y", by="run", kind="bar").shape == (500, 800, 3)


def test_a_plot_says_how_many_values_it_lacks():
    def drawn(*last):
        table = Table({"x": [1.0, 2, *last]})
        return tables.plot(table, x="x", y="x", log_y=True), tables.histogram(table[table["x"] != 0], column="x")

    assert not np.array_equal(drawn(0)[0], drawn(0, 0)[0])
    assert not np.array_equal(drawn(np.nan)[1], drawn(np.nan, np.nan)[1])


def test_each_series_in_a_legend_has_its_own_colour():
    picture = tables.plot(Table({"x": [0] * 16, "y": [1] * 16, "n": range(16)}), x="x", y="y", by="n", kind="bar")
    colors, widths = np.unique(picture[250, :700], axis=0, return_counts=True)
    assert np.count_nonzero((widths > 15) & (colors.min(axis=1) < 255)) == 16
