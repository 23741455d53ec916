"""Time `scene-segment`: a whole run, and one query as the stack and the collection grow."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, measure

import sightgraph
from sightgraph_plugins.scenes import SceneIndex


def repeated(index: SceneIndex, count: int) -> SceneIndex:
    """An index of `count` photos, made of copies."""
    rows, copies = np.arange(count) % len(index.keys), -(-count // len(index.keys))
    return replace(
        index,
        keys=tuple(map(str, range(count))),
        fingerprints=index.fingerprints[rows],
        gists=index.gists[rows],
        textures=index.textures[rows],
        cells=index.cells[rows],
        jpegs=np.tile(index.jpegs, copies),
        jpeg_starts=np.append(0, np.diff(index.jpeg_starts)[rows].cumsum()),
    )


def save_repeated(source: Path, folder: Path) -> None:
    with sightgraph.Engine() as engine:
        index = repeated(sightgraph.read_file(source, SceneIndex), 25_000)
        engine.load("scene-segment").run(index=index, only="index", output=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with scenes/collection/images and scenes/queries/images")
    parser.add_argument("-j", default="2", help="busy cores")
    parser.add_argument("--skip-whole", action="store_true", help="time single queries only")
    options = parser.parse_args()
    collection, queries = (options.data / f"scenes/{part}/images" for part in ("collection", "queries"))

    with TemporaryDirectory() as out:

        def run(title: str, *arguments: str) -> None:
            cost = measure([SIGHTGRAPH, "run", "scene-segment", *arguments, "-o", out, "-j", options.j, "--no-cache"])
            print(f"| {title} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)

        print("| Command | Time | Memory |\n|---|---|---|")
        run("Index", f"collection={collection}", "--only", "index")
        small, large, query = Path(out, "index.npz"), Path(out, "large/index.npz"), f"query={min(queries.iterdir())}"
        if not options.skip_whole:
            run("Index, and all queries", f"collection={collection}", f"query={queries}")
        run("One query", query, f"index={small}")
        with ProcessPoolExecutor(1) as pool:  # Apart, because later commands would inherit this one's peak memory.
            pool.submit(save_repeated, small, large.parent).result()
        for size in (500, 2500, 5000):
            run(f"One query, 25,000 photos, stack of {size:,}", query, f"index={large}", f"stack_size={size}")


if __name__ == "__main__":
    main()
