"""Time the heavy nodes and the kernels beside their fastest peers, in processor time on one thread.

python benchmarks/nodes.py [--quick] [NAME ...]

The races are in races/. Each is run at three sizes, and the table puts the worst ratio first.
"""

import argparse
import math
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import cv2
from races import learning, pixels, regions, systems
from races.entries import LARGE, SMALL, USUAL, Entry, Size
from races.timing import Contrib, fastest
from threadpoolctl import threadpool_limits

ENTRIES = [*regions.ENTRIES, *pixels.ENTRIES, *learning.ENTRIES, *systems.ENTRIES]
LEGEND = """
Our time, and the fastest peer's over it. Small is a tenth of usual, and large is ten times it or 12 megapixels.
The objective is ours over the peer's on the usual input, and lower is better.
"""
HEADER = "| Ours | Usual input | Small | Usual | Large | Fastest peer | Objective |\n|---|---|---|---|---|---|---|"


class Heat(NamedTuple):
    """One race at one size. `objective` is ours over the peer's."""

    size: Size
    given: str
    seconds: float
    peer: str = ""
    ratio: float = math.inf
    objective: float | None = None

    def __str__(self) -> str:
        milliseconds = 1000 * self.seconds
        time = f"{milliseconds:,.0f} ms" if milliseconds >= 10 else f"{milliseconds:#.2g} ms"
        return time + f", **{self.ratio:,.1f}×**" * bool(self.peer) + " (12 MP)" * (self.size == LARGE)


def run(entry: Entry, size: Size, python: Path, patience: float) -> Heat:
    race = entry.prepare(size)
    if size in (SMALL, USUAL):
        race.ours()  # Compiles or loads the kernels.
    if size == SMALL:
        for peer in filter(callable, race.peers.values()):
            peer()  # Libraries import their parts late.
    seconds, result = fastest(race.ours, patience)
    peers = {
        name: peer.run(python, patience) if isinstance(peer, Contrib) else fastest(peer, patience)
        for name, peer in race.peers.items()
    }
    if not peers:
        return Heat(size, race.given, seconds)
    name = min(peers, key=lambda name: peers[name].seconds)
    objective = race.objective(result) / race.objective(peers[name].result) if race.objective else None
    return Heat(size, race.given, seconds, name, peers[name].seconds / seconds, objective)


def row(entry: Entry, heats: list[Heat]) -> str:
    usual = heats[1]
    times = [*map(str, heats), ""][:3]
    peers = "; ".join(dict.fromkeys(heat.peer for heat in heats)) or "none"
    objective = "" if usual.objective is None else f"{usual.objective:.3f}"
    return f"| {' | '.join([entry.name, usual.given, *times, peers, objective])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="run only the races whose names hold one of these")
    parser.add_argument("--quick", action="store_true", help="fewer repeats, and no large input for slow peers")
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peers/bin/python"))
    options = parser.parse_args()
    if not options.peer_python.exists():
        parser.error(f"{options.peer_python} does not exist: run `make bench`, or give --peer-python")
    entries = [entry for entry in ENTRIES if any(name in entry.name for name in options.names or [""])]
    if not entries:
        parser.error(f"no race has such a name. They are: {', '.join(entry.name for entry in ENTRIES)}")

    rows = []
    for entry in entries:
        large = [] if options.quick and entry.slow else [entry.large]
        heats = [run(entry, size, options.peer_python, 0.1 if options.quick else 1) for size in (SMALL, USUAL, *large)]
        rows.append((min(heat.ratio for heat in heats), row(entry, heats)))
        print(rows[-1][1], file=sys.stderr, flush=True)
    print(LEGEND)
    print(HEADER, *(text for _, text in sorted(rows)), sep="\n")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")  # scikit-learn warns whenever it is given few rounds.
    with threadpool_limits(1):
        main()
