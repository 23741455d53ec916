"""Score and time `geolocate` and `explore`, as whole commands."""

import argparse
import csv
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, Cost, measure
from PIL import Image

from sightgraph import Location, read_file
from sightgraph_plugins.exemplar.geolocation.sphere import to_points


def geolocate(photos: list[Path], first: int, scratch: Path, flags: list[str]) -> str:
    """Every other photo, without its GPS, among the rest."""
    queries, collection, out = scratch / "queries", scratch / "collection", scratch / "out"
    queries.mkdir(parents=True)
    collection.mkdir()
    for path in photos[1 - first :: 2]:
        shutil.copy(path, collection)
    for path in photos[first::2]:
        Image.fromarray(np.asarray(Image.open(path))).save(queries / f"{path.stem}.png", compress_level=1)
    cost = run("geolocate", [f"query={queries}", f"collection={collection}", "--only", "location", *flags], out)
    errors = []
    for path in photos[first::2]:
        longitude, latitude = json.loads((out / f"location/{path.stem}.geojson").read_text())["geometry"]["coordinates"]
        truth = read_file(path, Location)
        errors.append(np.linalg.norm(to_points(latitude, longitude) - to_points(truth.latitude, truth.longitude)))
    return f"{len(errors)} queries, median {np.median(errors):.1f} m, worst {max(errors):.1f} m, {cost.seconds:.1f} s"


def explore(frames: list[Path], scratch: Path, flags: list[str]) -> str:
    """The frames of a walk, under shuffled names."""
    collection, out = scratch / "collection", scratch / "out"
    collection.mkdir(parents=True)
    order = np.random.default_rng(0).permutation(len(frames))
    for name, frame in enumerate(order):
        shutil.copy(frames[frame], collection / f"{name}.jpg")
    cost = run("explore", [f"collection={collection}", *flags], out)
    with (out / "tour.csv").open() as file:
        steps = np.diff([order[int(row["key"])] for row in csv.DictReader(file)])
    return f"{len(frames)} photos, {np.mean(abs(steps) <= 3):.1%} of steps within 3 frames, {cost.seconds:.1f} s"


def run(graph: str, arguments: list[str], out: Path) -> Cost:
    return measure([SIGHTGRAPH, "run", graph, *arguments, "-o", out, "--no-cache", "--no-report"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with geotagged/, daynight/day/ and daynight/night/")
    parser.add_argument("--large", type=Path, help="also time `explore` on this folder of photos")
    parser.add_argument("-j", default="2", help="busy cores")
    options = parser.parse_args()
    flags, street = ["-j", options.j], sorted(options.data.glob("geotagged/*.jpg"))
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        for first, name in enumerate(["odd", "even"]):
            print(f"geolocate, {name} photos: {geolocate(street, first, scratch / name, flags)}", flush=True)
        for name in ("day", "night"):
            frames = sorted(options.data.glob(f"daynight/{name}/*.jpg"))
            print(f"explore, {name}: {explore(frames, scratch / name, flags)}", flush=True)
        if options.large:
            cost = run("explore", [f"collection={options.large}", *flags], scratch / "large")
            page = (scratch / "large/page.html").stat().st_size / 1e6
            print(f"explore, {options.large}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, a page of {page:.0f} MB")


if __name__ == "__main__":
    main()
