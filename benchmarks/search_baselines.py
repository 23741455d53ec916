"""Print the table that compares the Exemplar-SVM with its baselines, in Markdown."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from measuring import SIGHTGRAPH, measure

from sightgraph import Boxes, read_file

METHODS = {  # The graph for sketches, and the graph for photos.
    "Tiny images": ("tiny-image-search",) * 2,
    "Colour histograms": ("color-histogram-search",) * 2,
    "Gist": ("gist-search",) * 2,
    "SIFT bag of words": ("bag-of-words-search",) * 2,
    "Plain HOG": ("sketch-search-hog", "exemplar-search-hog"),
    "Whitened HOG (LDA)": ("sketch-search-lda", "exemplar-search-lda"),
    "Exemplar-SVM": ("sketch-search", "exemplar-search"),
}


def search(graph: str, queries: Path, collection: Path, cores: str) -> dict[str, list[str]]:
    """Each query's matches, best first."""
    with TemporaryDirectory() as out:
        flags = ["--only", "matches", "-o", out, "-j", cores, "--no-cache", "--no-report"]
        measure([SIGHTGRAPH, "run", graph, f"query={queries}", f"collection={collection}", *flags])
        tables = {path.stem: csv.DictReader(path.read_text().splitlines()) for path in Path(out).glob("matches/*.csv")}
    return {query: [row["key"] for row in table] for query, table in tables.items()}


def precision_at_10(matches: dict[str, list[str]], annotations: Path) -> float:
    """The mean over the classes. A sketch is named CLASS-NUMBER."""
    hits = defaultdict(list)
    for query, keys in matches.items():
        name = query.rsplit("-", 1)[0]
        hits[name] += [int(name in read_file(annotations / f"{key}.xml", Boxes).labels) for key in keys[:10]]
    return mean(map(mean, hits.values()))


def top_1(matches: dict[str, list[str]]) -> float:
    """Frames are named by their numbers, and one within 3 of the query's is right."""
    return mean(int(abs(int(keys[0]) - int(query)) <= 3) for query, keys in matches.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sketches/, voc/val/ and daynight/")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("-j", default="2", help="busy cores")
    options = parser.parse_args()
    data = options.data
    print("| Method | Graph | Sketches, P@10 | Night in day, top 1 |\n|---|---|---|---|")
    for method in options.methods:
        for_sketches, for_photos = METHODS[method]
        sketches = search(for_sketches, data / "sketches", data / "voc/val/images", options.j)
        nights = search(for_photos, data / "daynight/night", data / "daynight/day", options.j)
        graphs = ", ".join(f"`{graph}`" for graph in dict.fromkeys(METHODS[method]))
        figures = f"{precision_at_10(sketches, data / 'voc/val/annotations'):.2f} | {top_1(nights):.2f}"
        print(f"| {method} | {graphs} | {figures.replace('0.', '.')} |", flush=True)


if __name__ == "__main__":
    main()
