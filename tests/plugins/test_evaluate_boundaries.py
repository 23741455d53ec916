import io

import numpy as np
import pytest
from scipy import ndimage
from scipy.io import savemat
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from sightgraph import Engine, FormatError, Many, Work
from sightgraph_plugins import evaluate
from sightgraph_plugins.evaluate.drawings import read_bsds
from sightgraph_plugins.evaluate.matching import matched_pixels


def lines(strengths):
    """Upright lines, as a strength for each column."""
    values = np.zeros((30, 40), np.float32)
    values[:, list(strengths)] = list(strengths.values())
    return values


def stripes(*starts):
    """Regions from 1, with a new one at each of these columns."""
    return np.tile(1 + np.searchsorted(starts, np.arange(40), "right"), (30, 1)).astype(np.int32)


def drawings(*people):
    return evaluate.Drawings(
        np.array([stripes(*columns) for columns in people]),
        np.array([lines(dict.fromkeys(columns, 1)) > 0 for columns in people]),
    )


def scored(node, results, truth, **options):
    return node(
        Many(dict(zip("abc", results, strict=False))), Many(dict(zip("abc", truth, strict=False))), Work(), **options
    )


def most_pairs(found, drawn, radius):
    near = csr_array(cdist(found, drawn) <= radius)
    return np.sum(maximum_bipartite_matching(near) >= 0)


@pytest.mark.parametrize("radius", [0, 1, 1.5, 3.2])
def test_matching_finds_as_many_pairs_as_hopcroft_karp(random, radius):
    found, drawn = random.random((25, 30)) < 0.2, random.random((3, 25, 30)) < [[[0.1]], [[0.2]], [[0.3]]]
    for matched, person in zip(matched_pixels(found, drawn, radius), drawn, strict=True):
        places, true = np.argwhere(found), np.argwhere(person)
        assert matched.sum() == most_pairs(places, true, radius) == most_pairs(places[matched], true, radius)


def test_a_double_line_is_half_right_one_to_one_and_all_right_by_distance():
    double = [lines({18: 0.9, 21: 0.9})]
    curve = scored(evaluate.bsds_boundaries, double, [drawings([20])], tolerance=0.06, thresholds=1).curves
    assert (curve["precision"].tolist(), curve["recall"].tolist()) == ([0.5], [1])
    assert scored(evaluate.boundaries, double, [stripes(20)]).summary["ap"] == 1


def test_precision_needs_any_person_and_recall_all_of_them():
    truth = [drawings([10], [10, 30], [35])]
    curve = scored(evaluate.bsds_boundaries, [lines({10: 0.9, 20: 0.3, 30: 0.6})], truth, thresholds=3).curves
    assert curve["threshold"].tolist() == [0.75, 0.5, 0.25]
    assert curve["precision"] == pytest.approx([1, 1, 2 / 3])
    assert curve["recall"] == pytest.approx([0.5, 0.75, 0.75])


def test_ods_shares_one_threshold_and_ois_does_not():
    maps = [lines({10: 0.9, 30: 0.6}), lines({10: 0.3})]
    summary = scored(evaluate.bsds_boundaries, maps, [drawings([10])] * 2, thresholds=3).summary
    assert [summary[n][0] for n in ("ods", "ois", "ap", "threshold")] == pytest.approx([0.8, 1, 5 / 6, 0.25])


def test_distance_rule_on_a_worked_example():
    labels = stripes(10, 20, 30)
    labels[:, 30:] = 0  # True boundaries are left at 10 and 20, and the line at 36 does not count.
    found = lines({13: 4, 36: 3, 3: 2, 24: 1})
    summary, curve = scored(evaluate.boundaries, [found], [labels])
    assert (curve["precision"][0], curve["recall"][0]) == (1, 0.5)
    assert (curve["precision"][-1], curve["recall"][-1]) == (1 / 3, 0.5)
    assert summary["ap"] == 0.5
    assert scored(evaluate.boundaries, [found], [labels], tolerance=4).curves["recall"][-1] == 1


def test_thin_gaps_between_labels_are_closed():
    labels = stripes(20)
    labels[:, 18:22] = 0
    assert scored(evaluate.boundaries, [lines({20: 1})], [labels], tolerance=0).summary["ap"] == 1
    with pytest.raises(ValueError, match="no boundaries"):
        scored(evaluate.boundaries, [lines({20: 1})], [labels], gap=0)


@pytest.mark.parametrize("value", [0, 0.5, 1])
def test_a_constant_map_finds_nothing(value):
    constant, across = np.full((21, 40), value, np.float32), np.ones((21, 40), np.int32)
    across[10:] = 2  # Where thinning would leave its line.
    drawn = evaluate.Drawings(across[None], np.diff(across, axis=0, prepend=1)[None] > 0)
    for summary, _ in (
        scored(evaluate.boundaries, [constant], [across]),
        scored(evaluate.bsds_boundaries, [constant], [drawn], tolerance=0.05, thresholds=3),
    ):
        assert [summary[name][0] for name in ("ods", "ois", "ap")] == [0, 0, 0]


def test_a_void_band_is_the_boundary_between_its_classes():
    labels = stripes(10)
    labels[:, 8:12] = labels[:, 25:] = 255
    summary = scored(evaluate.boundaries, [lines({10: 1, 33: 1})], [labels], tolerance=0).summary
    assert (summary["ods"], summary["ap"]) == (1, 1)


def test_void_is_known_from_the_other_maps():
    alone = np.where(stripes(20) == 1, 120, 255).astype(np.int32)
    assert scored(evaluate.covering, [stripes()], [alone]).images["covering"].tolist() == [0.5]
    assert scored(evaluate.covering, [stripes()] * 2, [alone, stripes()]).images["covering"].tolist() == [1, 1]


@pytest.mark.parametrize("values", [[85, 170, 255], [1, 254, 255]])
def test_255_is_a_class_among_shades_or_many_regions(values):
    labels = np.int32(values)[stripes(10, 20) - 1]
    assert scored(evaluate.covering, [stripes(10)], [labels]).summary["covering"] == pytest.approx([2 / 3])


def test_covering_agrees_with_a_plain_version(random):
    labels, segments = (random.integers(0, 4, (5, 6), np.int32).repeat(n, 0).repeat(n, 1)[:20, :24] for n in (4, 5))
    total = 0
    for value in (1, 2, 3):
        parts, count = ndimage.label(labels == value, np.ones((3, 3)))
        for region in (parts == number + 1 for number in range(count)):
            masks = [(segments == s) & (labels > 0) for s in range(4)]
            total += region.sum() * max((region & mask).sum() / (region | mask).sum() for mask in masks)
    summary, images = scored(evaluate.covering, [segments * 10**8] * 2, [labels, labels * 0], gap=0)
    assert summary["covering"] == pytest.approx([total / np.sum(labels > 0)])
    assert images["key"].tolist() == ["a"]


@pytest.mark.parametrize(
    ("node", "results", "truth", "message"),
    [
        (evaluate.boundaries, [], [], "no ground truth"),
        (evaluate.bsds_boundaries, [], [], "no ground truth"),
        (evaluate.boundaries, [lines({1: np.nan})], [stripes(9)], "not finite"),
        (evaluate.bsds_boundaries, [lines({1: 2})], [drawings([9])], "must lie in 0..1"),
        (evaluate.covering, [stripes(9).T], [stripes(9)], "30×40 pixels, but its ground truth is 40×30"),
        (evaluate.covering, [stripes(9)], [-stripes(9)], "count from 0"),
        (evaluate.covering, [stripes(9)], [0 * stripes(9)], "no labelled pixels"),
    ],
)
def test_what_cannot_be_scored_is_refused(node, results, truth, message):
    with pytest.raises(ValueError, match=message):
        scored(node, results, truth)


def mat_file(**variables):
    file = io.BytesIO()
    savemat(file, variables)
    return file.getvalue()


@pytest.mark.parametrize("content", [b"", b"text" * 99, mat_file(other=1), mat_file(groundTruth=1)], ids=range(4))
def test_other_files_are_not_read_as_drawings(content):
    with pytest.raises(FormatError, match="not a BSDS file"):
        read_bsds(content)


def test_the_graph_scores_either_result_alone():
    graph, truth = Engine().load("evaluate-segments"), {"a": stripes(20)}
    assert graph.run(truth=truth, segments={"a": stripes()})["covering"]["covering"] == 0.5
    found, blank = (graph.run(truth=truth, boundaries={"a": lines({20: value})}) for value in (1, 0))
    assert (found["summary"]["ap"], blank["summary"]["ap"]) == (1, 0)
    assert (found["picture"] != blank["picture"]).any()


def test_the_bsds_graph_reads_mat_files(tmp_path):
    drawn = drawings([20], [10, 20])
    people = [{"Segmentation": r, "Boundaries": b} for r, b in zip(drawn.regions, drawn.boundaries, strict=True)]
    (tmp_path / "a.mat").write_bytes(mat_file(groundTruth=np.array(people, object)))
    graph = Engine().load("evaluate-segments-bsds")
    results = graph.run(truth=tmp_path, boundaries={"a": lines({20: 1})}, segments={"a": stripes(20)})
    assert results["summary"]["ods"] == pytest.approx([0.8])
    assert results["covering"]["covering"] == pytest.approx([(1 + 0.75) / 2])
