import numpy as np
import pytest
from sklearn.svm import SVC

from sightgraph_plugins.learn.svm import fit_svm, svm_objective


def problem(random, positives):
    positive = np.arange(300) < positives
    features = random.normal(5, 1, (300, 20)) + positive[:, None] * random.normal(0, 0.6, 20)
    return features.astype(np.float32), positive


@pytest.mark.parametrize(
    ("positives", "costs"), [(1, (0.5, 0.01)), (16, (0.3, 0.001)), (150, (1, 1)), (99, (1e-4,) * 2)]
)
def test_it_reaches_the_objective_of_libsvm(random, positives, costs):
    features, positive = problem(random, positives)
    each = np.where(positive, *costs)
    ours = fit_svm(features, positive, each)
    theirs = SVC(kernel="linear", tol=1e-5).fit(features, positive, sample_weight=each)
    optimum = svm_objective(theirs.coef_[0], theirs.intercept_[0], features, positive, each)
    assert svm_objective(ours.weights, ours.bias, features, positive, each) == pytest.approx(optimum, rel=0.01)


def test_earlier_duals_give_a_head_start(random):
    features, positive = problem(random, 30)
    solved = fit_svm(features, positive, 0.1)
    cold, warm = (fit_svm(features, positive, 0.1, duals=duals, passes=0) for duals in (0, solved.duals))
    assert not cold.weights.any()
    np.testing.assert_allclose(warm.weights, solved.weights, atol=1e-4)


def test_identical_examples_give_the_larger_class():
    svm = fit_svm(np.ones((5, 3), np.float32), [True, False, False, False, False], 1)
    assert not svm.weights.any()
    assert svm.bias == pytest.approx(-1, abs=0.05)


@pytest.mark.parametrize(
    ("value", "positive", "cause"),
    [(1, [True, True], "both positive and negative"), (np.nan, [True, False], "finite"), (1, [True], "do not fit")],
)
def test_bad_problems_are_refused(value, positive, cause):
    with pytest.raises(ValueError, match=cause):
        fit_svm(np.full((2, 3), value, np.float32), positive, 1)
