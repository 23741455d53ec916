"""Time exemplar search: indexing and queries as whole commands, and HOG and the SVM beside their library peers."""

import argparse
import shutil
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, Cost, measure
from skimage.feature import hog
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from sightgraph import Engine, Image, Work, read_file
from sightgraph_plugins.exemplar import search
from sightgraph_plugins.features.hog import hog_cells
from sightgraph_plugins.learn.svm import fit_svm, svm_objective


def run(graph: str, out: Path, only: str, *arguments: str) -> Cost:
    return measure([SIGHTGRAPH, "run", graph, *arguments, "-o", out, "--only", only, "--no-report"])


def cpu_seconds(function: Callable[[], object]) -> float:
    function()
    start = time.process_time()
    function()
    return time.process_time() - start


def time_commands(collection: Path, queries: dict[str, Path], work: Path) -> None:
    count, cache = len(list(collection.iterdir())), f"--cache={work / 'cache'}"
    cost = run("exemplar-search", work, "index", f"collection={collection}", "--no-cache")
    size = (work / "index.npz").stat().st_size / count / 1000
    print(f"{count} photos: indexed {count / cost.seconds:.0f} a second, {size:.0f} KB each, {cost.megabytes:.0f} MB")
    run("exemplar-search", work / "cached", "index", f"collection={collection}", cache)
    for graph, query in queries.items():
        for how, source in (("saved", f"index={work / 'index.npz'}"), ("cached", f"collection={collection}")):
            cost = run(graph, work / "found", "matches", f"query={query}", source, cache)
            print(f"  {graph}, {how} index: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


def time_hog(photos: list[Path]) -> None:
    images = [read_file(path, Image) for path in photos[:20]]
    ours = cpu_seconds(lambda: [hog_cells(image) for image in images]) / len(images)
    theirs = cpu_seconds(lambda: [hog(image, cells_per_block=(2, 2), channel_axis=2) for image in images]) / len(images)
    print(f"HOG: {1000 * ours:.2f} ms a photo, scikit-image {1000 * theirs:.1f} ms: {theirs / ours:.0f}×")


def time_training(query: Path, saved: Path) -> None:
    """One solve from nothing, on the query's views and the 3,000 best windows of the closed form."""
    index = read_file(saved, search.Index)
    with Engine(workers=1) as engine:
        exemplar = engine.load("exemplar-search", {"index": saved}).run(query=query, only="exemplar")["exemplar"]
    start = search.whitened_template(exemplar, index)
    negatives = search.window_features(start, index, search.scan_index(start, index, Work())[:3000])
    features = np.concatenate([exemplar.views - start.mean, negatives]).reshape(-1, start.weights.size)
    positive = np.arange(len(features)) < len(exemplar.views)
    for each, together in ((0.001, 5), (0.01, 0.5)):  # The graphs' costs, and the paper's.
        costs = np.where(positive, together / positive.sum(), each)
        began = time.process_time()
        svm = fit_svm(features, positive, costs)
        ours = time.process_time() - began
        # liblinear regularises its bias. At this scaling, that hardly counts.
        peer = LinearSVC(loss="hinge", intercept_scaling=10, tol=0.01, max_iter=10_000, random_state=0)
        peer.fit(features, positive, sample_weight=costs)
        theirs = time.process_time() - began - ours
        objective = svm_objective(svm.weights, svm.bias, features, positive, costs)
        reference = svm_objective(peer.coef_[0], peer.intercept_[0], features, positive, costs)
        print(
            f"SVM on {features.shape}, C = {each}: {ours:.3f} s, liblinear {theirs:.2f} s: {theirs / ours:.0f}×, "
            f"at {objective / reference:.4f} of its objective"
        )


def repeat_photos(photos: list[Path], count: int, folder: Path) -> Path:
    """Bytes after a JPEG's end make each copy a different file to the cache."""
    folder.mkdir()
    for number, path in enumerate(islice(cycle(photos), count)):
        (folder / f"{number}.jpg").write_bytes(path.read_bytes() + str(number).encode())
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with voc/val/images, daynight/night and sketches")
    parser.add_argument("--large", type=int, default=10_000, help="photos in the large collection; 0 skips it")
    options = parser.parse_args()
    collection = options.data / "voc/val/images"
    photos = sorted(collection.glob("*.jpg"))
    queries = {
        "exemplar-search": min((options.data / "daynight/night").iterdir()),
        "sketch-search": min((options.data / "sketches").iterdir()),
    }
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        for graph, query in queries.items():  # Compiles the kernels.
            run(
                graph, work / "warm", "matches", f"query={query}", f"collection=[{photos[0]},{photos[1]}]", "--no-cache"
            )
        time_commands(collection, queries, work / "small")
        with threadpool_limits(1):
            time_hog(photos)
            time_training(queries["exemplar-search"], work / "small/index.npz")
        shutil.rmtree(work / "small")
        if options.large:
            time_commands(repeat_photos(photos, options.large, work / "photos"), queries, work / "large")


if __name__ == "__main__":
    main()
