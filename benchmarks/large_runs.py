"""How `selective-search` scales: cores, the cache, memory, a cluster, and a hundred thousand images."""

import argparse
import json
import resource
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, Cost, measure
from PIL import Image

import sightgraph


def linked(folder: Path, photos: list[Path]) -> Path:
    folder.mkdir(exist_ok=True)
    for photo in photos:
        (folder / photo.name).symlink_to(photo.absolute())
    return folder


def search(photos: Path, out: Path, *flags: str | Path) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return measure([SIGHTGRAPH, "run", "selective-search", f"image={photos}", "-o", out, *flags])


def contents(out: Path) -> dict[Path, int]:
    return {path.relative_to(out): hash(path.read_bytes()) for path in out.glob("*/*")}


def collection(photos: list[Path], scratch: Path) -> None:
    folder, cache = linked(scratch / "photos", photos), ["--cache", scratch / "cache"]
    few = linked(scratch / "few", photos[: len(photos) // 10])
    search(few, scratch / "out", "--no-cache")  # Compiles the kernels.
    tenth = search(few, scratch / "out", "-j", "2", "--no-cache")
    runs = {
        "one core": ["-j", "1", "--no-cache"],
        "two cores": ["-j", "2", "--no-cache"],
        "filling the cache": ["-j", "2", *cache],
        "from the cache": ["-j", "2", *cache],
        "two Dask workers": ["-j", "2", "--no-cache", "--scheduler", "local"],
    }
    print(f"{len(photos)} photos; a tenth of them took {tenth.megabytes:.0f} MB on two cores")
    for number, (name, flags) in enumerate(runs.items()):
        cost = search(folder, scratch / f"out{number}", *flags)
        same = contents(scratch / f"out{number}") == contents(scratch / "out0")
        print(f"  {name:20}{cost.seconds:7.2f} s{cost.megabytes:6.0f} MB  {'same bytes' if same else 'OTHER BYTES'}")
    for photo in photos[:8]:
        Image.open(photo).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(folder / f"mirrored-{photo.name}")
    cost = search(folder, scratch / "out", "-j", "2", *cache)
    computed = json.loads((scratch / "out/run.json").read_text())["nodes"]["ranked"]["calls"]
    print(f"  {'8 more photos':20}{cost.seconds:7.2f} s{cost.megabytes:6.0f} MB  {computed} computed")


def caller_cost(photos: list[Path], scratch: Path) -> None:
    with sightgraph.Engine(2, scheduler="local") as engine:
        graph = engine.load("selective-search")
        graph.run(image=photos[:8], output=scratch / "driven")
        started = time.process_time()
        graph.run(image=photos, output=scratch / "driven")
        spent = 1000 * (time.process_time() - started) / len(photos)
    print(f"On Dask, the caller and its scheduler spend {spent:.1f} ms a photo")


def repeated_calls(photo: Path) -> None:
    graph = sightgraph.Engine(2).load("selective-search")
    image, peaks = sightgraph.read_file(photo, sightgraph.Image), []
    for call in range(1, 1001):
        graph.run(image=image)
        if call in (100, 500, 1000):
            peaks.append(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB after {call}")
    print(f"One graph, called again and again: {', '.join(peaks)}")


def tiny_images(count: int, scratch: Path) -> None:
    folder, out = scratch / "tiny", scratch / "tiny-out"
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(folder / f"{number}.png")
    started = time.time()
    cost = search(folder, out, "-j", "1", "--only", "proposals", "--cache", scratch / "tiny-cache")
    written = np.sort([path.stat().st_mtime for path in out.glob("proposals/*")])
    rates = ", ".join(f"{len(part) / np.ptp(part):.0f}" for part in np.array_split(written, 4))
    print(f"{count} images of 8×8: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
    print(f"  the first result after {written[0] - started:.1f} s; images a second in each quarter: {rates}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with images/")
    parser.add_argument("--parts", nargs="+", default=["collection", "tiny", "calls", "caller"])
    parser.add_argument("--tiny", type=int, default=100_000)
    options = parser.parse_args()
    photos = sorted((options.data / "images").glob("*.jpg"))
    with TemporaryDirectory() as folder:
        parts = {
            "calls": lambda: repeated_calls(photos[0]),
            "collection": lambda: collection(photos, Path(folder)),
            "caller": lambda: caller_cost(photos[:200], Path(folder)),
            "tiny": lambda: tiny_images(options.tiny, Path(folder)),
        }
        for name in options.parts:  # Commands first: a child's peak memory starts at its parent's.
            parts[name]()


if __name__ == "__main__":
    main()
