import pytest

from sightgraph import Boxes, Many
from sightgraph_plugins import evaluate

TRUTH = Many(
    {
        "a": Boxes(
            [[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]],
            labels=["cat", "dog", "bird"],
            ignore=[False, False, True],
        ),
        "b": Boxes([[0, 0, 10, 10]], labels="cat"),
        "c": Boxes(),
    }
)


def test_figures_of_a_worked_example():
    found = Many({"a": Boxes([[0, 0, 10, 5], [20, 0, 30, 8], [0, 0, 10, 10]]), "b": Boxes(), "c": Boxes()})
    summary, abo = evaluate.proposals(found, TRUTH, first=[1])
    assert summary["first"].tolist() == ["1", "all"]
    assert summary["boxes"] == pytest.approx([1 / 3, 1])
    assert summary["mabo"] == pytest.approx([(0.25 + 0) / 2, (0.5 + 0.8) / 2])
    assert summary["recall"] == pytest.approx([0, 2 / 3])  # An overlap of exactly 0.5 is a miss.
    assert (abo["label"].tolist(), abo["objects"].tolist()) == (["cat", "dog"], [2, 1])
    assert abo["abo@all"] == pytest.approx([0.5, 0.8])


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(ValueError, match="`proposals` has no key in common"):
        evaluate.proposals(Many({"z": Boxes()}), TRUTH)
    with pytest.raises(ValueError, match="`a` has a box or a score that is not finite"):
        evaluate.proposals(Many({"a": Boxes([[0, 0, 1, 1]], float("nan"))}), TRUTH)
    with pytest.raises(ValueError, match="no objects"):
        evaluate.proposals(Many({"c": Boxes()}), Many({"c": Boxes()}))
