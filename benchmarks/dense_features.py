"""Processor time of gist, dense SIFT and k-means on one thread, beside OpenCV and scikit-learn."""

import time
import timeit
from collections.abc import Callable

import cv2
import numpy as np
from skimage import data
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from sightgraph_plugins.features import dense_sift, scene_gist
from sightgraph_plugins.image import resample
from sightgraph_plugins.learn import fit_kmeans, nearest_centers


def report(name: str, function: Callable[[], object]) -> None:
    print(f"{name:52}{1000 * min(timeit.repeat(function, timer=time.process_time, repeat=4, number=1)):8.1f} ms")


def main() -> None:
    cv2.setNumThreads(1)
    photo, square = resample(data.coffee(), (375, 500)), resample(data.coffee(), (256, 256))
    report("gist, 256×256", lambda: scene_gist(square))
    report("gist, 256×256, on a 32×32 grid", lambda: scene_gist(square, grid=32))
    report("dense SIFT, 500×375, step 4, cell 4", lambda: dense_sift(photo))
    report("  opponent", lambda: dense_sift(photo, color="opponent"))
    grid = [cv2.KeyPoint(x + 1.5, y + 1.5, 4 / 1.5, 0) for y in range(0, 375, 4) for x in range(0, 500, 4)]
    report("  OpenCV, grey, with the same grid and cells", lambda: cv2.SIFT.create().compute(photo, grid))
    points = dense_sift(photo).descriptors.reshape(-1, 128).astype(np.float32)
    report(
        "k-means, 1,000 centres, 10 rounds", lambda: fit_kmeans(points, 1000, np.random.default_rng(0), iterations=10)
    )
    report("  scikit-learn", lambda: KMeans(1000, max_iter=10, random_state=0).fit(points))
    report("nearest of 1,000 centres", lambda: nearest_centers(points, points[::11][:1000]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
