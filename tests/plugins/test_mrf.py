"""Graph cuts as plain functions, against exhaustive search and PyMaxflow."""

import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pytest
from maxflow.fastmin import aexpansion_grid

from sightgraph import kernel
from sightgraph_plugins import mrf

either_solver = pytest.mark.parametrize("solver", ["builtin", "pymaxflow"])
STEPS = np.abs(np.arange(4.0)[:, None] - np.arange(4))


def random_graph(random, labels, most=8):
    """With repeated pairs and lone nodes. Half have whole-number costs, which tie."""
    nodes = random.integers(2, most + 1)
    pairs = random.integers(nodes, size=(random.integers(3 * nodes), 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    unary, weights = random.normal(0, 2, (nodes, labels)), 2 * random.random(len(pairs))
    return (unary.round(), pairs, weights.round()) if random.random() < 0.5 else (unary, pairs, weights)


def submodular_tables(random, count):
    tables = random.normal(size=(count, 2, 2))
    tables[:, 0, 1] = tables[:, 0, 0] + tables[:, 1, 1] - tables[:, 1, 0] + 3 * random.random(count)
    return tables


def energies(rows, unary, pairs, tables):
    rows = np.array(list(rows), int)
    pair_costs = tables[np.arange(len(pairs)), rows[:, pairs[:, 0]], rows[:, pairs[:, 1]]]
    return unary[np.arange(len(unary)), rows].sum(axis=1) + pair_costs.sum(axis=1)


def assert_best(labels, choices, unary, pairs, tables):
    least = energies(product(*choices), unary, pairs, tables).min()
    assert energies([labels], unary, pairs, tables)[0] == pytest.approx(least, abs=1e-9)


@either_solver
def test_binary_cuts_match_exhaustive_search(solver):
    random = np.random.default_rng(0)
    for _ in range(150):
        unary, pairs, weights = random_graph(random, 2)
        potts, general = weights[:, None, None] * (1 - np.eye(2)), submodular_tables(random, len(pairs))
        for given, tables in ((weights, potts), (general, general)):
            assert_best(mrf.cut(unary, pairs, given, solver=solver), [(0, 1)] * len(unary), unary, pairs, tables)


def test_large_cuts_match_pymaxflow():
    random = np.random.default_rng(1)
    for weight in (0.3, 1, 3, 10):
        terms = mrf.grid_terms(random.normal(size=(60, 70, 2)), weight * random.random((60, 69)), weight / 2)
        np.testing.assert_array_equal(mrf.cut(*terms), mrf.cut(*terms, solver="pymaxflow"))


@kernel
def cut_in_a_kernel(network, unary, pairs, tables, labels):
    mrf.cut_into(network, unary, pairs, tables, labels)


def test_a_kernel_reuses_one_network_for_graphs_of_any_size():
    random = np.random.default_rng(2)
    network, labels = mrf.new_network(8, 24), np.empty(8, bool)
    for _ in range(100):
        unary, pairs, _ = random_graph(random, 2)
        tables = submodular_tables(random, len(pairs))
        cut_in_a_kernel(network, unary, pairs.astype(np.int32), tables, labels)
        assert_best(labels[: len(unary)], [(0, 1)] * len(unary), unary, pairs, tables)
    for nodes, pair, message in ((9, (0, 1), "too small"), (2, (0, 2), "exist"), (2, (1, 1), "different")):
        with pytest.raises(ValueError, match=message):
            cut_in_a_kernel(network, np.zeros((nodes, 2)), np.array([pair], np.int32), np.zeros((1, 2, 2)), labels)


@either_solver
@pytest.mark.parametrize("distances", [1 - np.eye(4), np.minimum(STEPS, 2), STEPS + np.triu(STEPS)])
def test_no_expansion_improves_the_result(solver, distances):
    random = np.random.default_rng(3)
    for _ in range(50):
        unary, pairs, weights = random_graph(random, 4)
        labels = mrf.expand(unary, pairs, weights, distances=distances, solver=solver)
        tables = weights[:, None, None] * distances
        for alpha in range(4):
            assert_best(labels, [(label, alpha) for label in labels], unary, pairs, tables)
        expected = energies([labels], unary, pairs, tables)[0]
        assert mrf.energy(labels, unary, pairs, weights, distances=distances) == pytest.approx(expected)


@either_solver
def test_no_swap_improves_the_result(solver):
    random = np.random.default_rng(4)
    for _ in range(50):
        unary, pairs, weights = random_graph(random, 4)
        labels = mrf.swap(unary, pairs, weights, distances=STEPS**2, solver=solver)
        for two in combinations(range(4), 2):
            choices = [two if label in two else (label,) for label in labels]
            assert_best(labels, choices, unary, pairs, weights[:, None, None] * STEPS**2)


def test_expansion_on_a_grid_matches_pymaxflow():
    unary = np.random.default_rng(5).random((40, 50, 6))
    labels = mrf.expand_grid(unary, np.full((40, 49), 0.2), np.full((39, 50), 0.2))
    assert labels.dtype == np.int32
    np.testing.assert_array_equal(labels, aexpansion_grid(unary, 0.2 * (1 - np.eye(6))))
    terms = mrf.grid_terms(unary, 0.2, 0.2)
    assert mrf.energy(mrf.expand(*terms, sweeps=1), *terms) > mrf.energy(labels.ravel(), *terms)


@pytest.mark.parametrize("solve", [mrf.cut_grid, mrf.expand_grid, mrf.swap_grid])
def test_right_joins_rows_and_down_joins_columns(solve):
    unary = np.random.default_rng(6).normal(size=(7, 9, 2))
    assert (solve(unary, 99, 0) == unary.sum(axis=1).argmin(axis=1)[:, None]).all()
    assert (solve(unary, 0, 99) == unary.sum(axis=0).argmin(axis=1)).all()
    assert solve([[[1, 0]]], 1, 1).tolist() == [[1]]


@pytest.mark.parametrize("solve", [mrf.expand_grid, mrf.swap_grid])
def test_a_start_is_kept_unless_it_is_forbidden(solve):
    unary, start = np.zeros((1, 2, 3)), np.array([[2, 2]])
    assert solve(unary, 1, 1, start=start).tolist() == [[2, 2]]
    unary[0, 0, 1:] = np.inf
    assert solve(unary, 1, 1, start=start).tolist() == [[0, 0]]
    assert start.tolist() == [[2, 2]]


@either_solver
@pytest.mark.parametrize("solve", [mrf.cut, mrf.expand, mrf.swap])
@pytest.mark.parametrize(("scale", "offset"), [(1e12, 0), (1, 1e12), (1e-6, 0), (1e-18, 1e-6)])
@pytest.mark.parametrize("hard", [np.inf, 1e30])
def test_huge_and_tiny_costs_keep_a_hard_constraint(solver, solve, scale, offset, hard):
    random = np.random.default_rng(7)
    for _ in range(10):
        unary = offset + scale * random.random((3, 3, 2))
        unary[1, 1] = offset, hard
        unary, pairs, weights = mrf.grid_terms(unary, scale * random.random((3, 2)), scale * random.random((2, 3)))
        labels = solve(unary, pairs, weights, solver=solver)
        assert not labels[4]
        tables = weights[:, None, None] * (1 - np.eye(2))
        assert_best(labels, [(0, 1)] * 9, (unary - offset) / scale, pairs, tables / scale)


@either_solver
@pytest.mark.parametrize("solve", [mrf.cut, mrf.expand, mrf.swap])
@pytest.mark.parametrize("scale", [1e12, 1e-6])
def test_an_infinite_weight_ties_two_nodes(solver, solve, scale):
    random = np.random.default_rng(8)
    for _ in range(20):
        unary, pairs, weights = mrf.grid_terms(random.normal(size=(3, 3, 2)), random.random((3, 2)), 0.3)
        weights[3] = np.inf
        tables = np.where(np.eye(2), 0, weights[:, None, None])
        assert_best(solve(scale * unary, pairs, scale * weights, solver=solver), [(0, 1)] * 9, unary, pairs, tables)
    with pytest.raises(ValueError, match="hard constraint"):
        solve([[0, np.inf], [np.inf, 0]], [[0, 1]], [np.inf], solver=solver)


@either_solver
@pytest.mark.parametrize("solve", [mrf.cut, mrf.expand, mrf.swap])
def test_graphs_without_pairs_or_nodes(solver, solve):
    assert solve([[1, 0], [0, 1]], [], [], solver=solver).tolist() == [1, 0]
    assert solve(np.empty((0, 2)), [], [], solver=solver).shape == (0,)


@pytest.mark.parametrize("solve", [mrf.expand, mrf.swap])
def test_one_label(solve):
    assert solve([[3], [4]], [[0, 1]], [1]).tolist() == [0, 0]


GOOD = {"unary": [[0, 1], [1, 0]], "pairs": [[0, 1]], "weights": [1]}


@pytest.mark.parametrize("solve", [mrf.cut, mrf.expand, mrf.swap])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"weights": [-1]}, "negative"),
        ({"weights": [np.nan]}, "NaN"),
        ({"weights": [1, 1]}, "one value for each"),
        ({"unary": [[0, np.nan], [1, 0]]}, "NaN"),
        ({"unary": [[0, -np.inf], [1, 0]]}, "within"),
        ({"unary": [[0, 1e308], [1, 0]]}, "within"),
        ({"unary": [[0, 1], [np.inf, np.inf]]}, "node 1 has an infinite cost"),
        ({"unary": [0, 1]}, "N×K"),
        ({"pairs": [[0, 2]]}, "node 2"),
        ({"pairs": [[-1, 0]]}, "node -1"),
        ({"pairs": [[0, 2**32 + 1]]}, "node 4294967297"),
        ({"pairs": [[1, 1]]}, "itself"),
        ({"pairs": [[0, 0.5]]}, "integers"),
        ({"solver": "other"}, "solver"),
    ],
)
def test_bad_terms_are_refused(solve, fault, message):
    with pytest.raises(ValueError, match=message):
        solve(**GOOD | fault)


@pytest.mark.parametrize(
    ("solve", "fault", "message"),
    [
        (mrf.cut, {"weights": [[[1, 0], [0, 1]]]}, "not submodular"),
        (mrf.cut, {"weights": [[[0, np.inf], [0, 0]]]}, "finite"),
        (mrf.cut, {"weights": [[1, 1]]}, "shape"),
        (mrf.cut, {"unary": np.ones((2, 3))}, "2 labels"),
        (mrf.expand, {"unary": np.ones((2, 4)), "distances": STEPS**2}, "triangle"),
        (mrf.swap, {"distances": np.eye(2)}, "to itself"),
        (mrf.swap, {"distances": STEPS}, "2×2"),
        (mrf.expand, {"start": [0, 2]}, "between 0 and 1"),
        (mrf.expand, {"sweeps": 0}, "at least 1"),
    ],
)
def test_bad_options_are_refused(solve, fault, message):
    with pytest.raises(ValueError, match=message):
        solve(**GOOD | fault)


def test_grid_weights_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"right needs shape \(3, 3\)"):
        mrf.expand_grid(np.ones((3, 4, 2)), np.ones((3, 4)), 1)


def test_pymaxflow_is_loaded_only_when_asked_for():
    script = "from sightgraph_plugins import mrf; import sys; mrf.expand([[0, 1]], [], []); print(list(sys.modules))"
    assert "'maxflow'" not in subprocess.check_output([sys.executable, "-c", script], text=True)
