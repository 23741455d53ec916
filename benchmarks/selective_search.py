"""Time the selective search graphs beside OpenCV's, as whole commands on one thread.

Also measures one photo, a 12-megapixel photo, and the first run ever, which compiles the kernels.
"""

import argparse
import csv
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import SIGHTGRAPH, Cost, measure
from PIL import Image
from skimage import data as samples

OPENCV = Path(__file__).with_name("selective_search_opencv.py")
FLAGS = ["-j", "1", "--no-cache", "--no-report"]
GRAPHS_BY_PEER = {
    "fast": ["selective-search", "selective-search-single", "selective-search-fast"],
    "quality": ["selective-search-quality"],
}


def propose(graph: str, photos: Path, out: Path, **environment: str) -> Cost:
    command = ["run", graph, f"image={photos}", "-o", str(out), "--only", "proposals", *FLAGS]
    return measure([SIGHTGRAPH, *command], **environment)


def accuracy(out: Path, truth: Path) -> str:
    if not truth.exists():
        return ""
    inputs = [f"proposals={out / 'proposals'}", f"truth={truth}"]
    measure([SIGHTGRAPH, "run", "evaluate-proposals", *inputs, "-o", out / "scores", *FLAGS])
    with (out / "scores" / "summary.csv").open() as file:
        rows = list(csv.DictReader(file))
    mabo = "  ".join(f"{float(row['mabo']):.3f}@{row['first']}" for row in rows)
    return f"MABO {mabo}  recall {float(rows[-1]['recall']):.3f}  boxes {float(rows[-1]['boxes']):.0f}"


def gather(data: Path | None, count: int, photos: Path, truth: Path) -> None:
    """Copies the first `count` photos and their annotations, or else saves scikit-image's samples."""
    photos.mkdir()
    if data is None:
        originals = [samples.astronaut(), samples.coffee(), samples.chelsea(), samples.rocket()]
        for index in range(count):
            photo = Image.fromarray(originals[index % len(originals)])
            photo.thumbnail((500, 500))
            photo.save(photos / f"{index:04}.jpg", quality=90)
        return
    for path in sorted((data / "images").glob("*.jpg"))[:count]:
        shutil.copy(path, photos)
        if (annotation := data / "annotations" / f"{path.stem}.xml").exists():
            truth.mkdir(exist_ok=True)
            shutil.copy(annotation, truth)
    if not any(photos.iterdir()):
        sys.exit(f"{data / 'images'} holds no .jpg files")


def time_single_photos(graphs: list[str], photo: Path, scratch: Path) -> None:
    large, out = scratch / "large.jpg", scratch / "single"
    with Image.open(photo) as original:
        original.resize((4000, 3000), Image.Resampling.BICUBIC).save(large, quality=92)
    print(f"{'':26}{'first run':>10}{'one photo':>11}{'12 megapixels':>19}")
    for graph in graphs:
        first = propose(graph, photo, out, NUMBA_CACHE_DIR=str(scratch / "kernels" / graph))
        one, big = (min(propose(graph, path, out) for _ in range(3)) for path in (photo, large))
        print(f"{graph:26}{first.seconds:8.1f} s{one.seconds:9.2f} s{big.seconds:9.2f} s{big.megabytes:5.0f} MB")


def time_collection(modes: list[str], peer: Path, photos: Path, truth: Path, scratch: Path) -> None:
    count = len(list(photos.iterdir()))
    print(f"\n{count} photos: time a photo, and speed against OpenCV")

    def report(name: str, seconds: float, baseline: float) -> None:
        figures = f"{1000 * seconds / count:7.1f} ms{baseline / seconds:7.1f}×"
        print(f"{name:26}{figures}  {accuracy(scratch / name, truth)}", flush=True)

    for mode in modes:
        name = f"opencv-{mode}"
        baseline = measure([peer, OPENCV, mode, photos, scratch / name / "proposals"]).seconds
        report(name, baseline, baseline)
        for graph in GRAPHS_BY_PEER[mode]:
            report(graph, propose(graph, photos, scratch / graph).seconds, baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder with images/ and, to score, annotations/")
    parser.add_argument("--photos", type=int, default=200)
    parser.add_argument("--modes", nargs="+", choices=GRAPHS_BY_PEER, default=list(GRAPHS_BY_PEER))
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peers/bin/python"))
    options = parser.parse_args()
    if not options.peer_python.exists():
        parser.error(f"{options.peer_python} does not exist: run `make bench`, or give --peer-python")

    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        photos, truth = scratch / "photos", scratch / "truth"
        gather(options.data, options.photos, photos, truth)
        graphs = [graph for mode in options.modes for graph in GRAPHS_BY_PEER[mode]]
        time_single_photos(graphs, min(photos.iterdir()), scratch)  # This also compiles the kernels.
        time_collection(options.modes, options.peer_python, photos, truth, scratch)


if __name__ == "__main__":
    main()
