import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from sightgraph_plugins.learn import fit_kmeans, kmeans, nearest_centers


@pytest.mark.parametrize("offset", [0, 3000])  # Far from the origin, float32 products cannot tell centres apart.
def test_the_nearest_centre_is_exact(random, offset):
    points, centers = (random.integers(0, 9, (count, 7)) + offset for count in (9000, 50))
    assert np.array_equal(nearest_centers(points, centers), cdist(points, centers).argmin(axis=1))


@pytest.mark.parametrize("offset", [0, 3000])
def test_sketches_of_long_vectors_rule_out_no_nearest_centre(random, offset):
    mixing = random.integers(-2, 3, (12, 100))
    points, centers = (
        random.integers(0, 3, (count, 12)) @ mixing + random.integers(0, 3, (count, 100)) + offset
        for count in (1100, 299)
    )
    centers[200:210] = centers[:10]  # Ties.
    assert kmeans._main_axes(centers.astype(np.float32)) is not None
    assert np.array_equal(nearest_centers(points, centers), cdist(points, centers).argmin(axis=1))


def test_it_fits_as_well_as_scikit_learn(random):
    points = random.normal(size=(3000, 8))
    ours = cdist(points, fit_kmeans(points, 30, random), "sqeuclidean").min(axis=1).sum()
    assert ours < 1.03 * KMeans(30, random_state=0).fit(points).inertia_


def test_threads_do_not_change_the_bytes():
    points, results = np.random.default_rng(0).normal(size=(3000, 500)), set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.add(fit_kmeans(points, 40, np.random.default_rng(1), iterations=3).tobytes())
    assert len(results) == 1


def test_few_distinct_points_each_get_a_centre(random):
    points = np.zeros((50_000, 1))
    points[[7, 40_000], 0] = 1, 2
    assert sorted(fit_kmeans(points, 5, random).ravel()) == [0, 1, 2]


@pytest.mark.parametrize(("points", "cause"), [(np.empty((0, 2)), "one point"), (np.full((3, 2), np.nan), "finite")])
def test_bad_points_are_refused(points, cause):
    with pytest.raises(ValueError, match=cause):
        fit_kmeans(points, 2, np.random.default_rng(0))
