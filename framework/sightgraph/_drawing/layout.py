"""Places the boxes of an acyclic graph in rows, after Sugiyama, Tagawa and Toda (1981).

A wire that passes a row takes a narrow lane in it. All wires from one box share their lanes, so a photo that feeds
twenty nodes is one line with twenty branches.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from math import inf
from statistics import fmean

_GAP = 16.0
_LANE_GAP = 9.0
_LONGEST_LANE = 60  # In rows. A longer wire goes straight to its end, which keeps the work linear.
_SWEEPS = 12
_SETTLINGS = 40
_EFFORT = 40_000  # Slots times passes, so that a huge graph gets fewer passes.


@dataclass(eq=False)
class Slot:
    """A box, or a lane if it has no width. `x` is its middle, and `owner` the box whose result leaves it."""

    owner: int
    row: int
    width: float = 0.0
    x: float = 0.0
    above: list["Slot"] = field(default_factory=list)
    below: list["Slot"] = field(default_factory=list)


def lay_out(sources: Sequence[Sequence[int]], widths: Sequence[float]) -> list[list[Slot]]:
    """Rows of slots, from the top and from the left. The leftmost edge is at 0."""
    rows = _rows(sources, widths)
    slots = [slot for row in rows for slot in row]
    passes = max(2, _EFFORT // max(1, len(slots)))
    rows = _untangled(rows, min(_SWEEPS, passes))
    for number in range(min(_SETTLINGS, passes)):
        for row in rows[:: -1 if number % 2 else 1]:
            _settle(row)
    _straighten(rows)
    left = min((slot.x - slot.width / 2 for slot in slots), default=0.0)
    for slot in slots:
        slot.x -= left
    return rows


def _depths(sources: Sequence[Sequence[int]]) -> list[int]:
    order = list(TopologicalSorter(dict(enumerate(sources))).static_order())
    depths = [0] * len(sources)
    users: list[list[int]] = [[] for _ in sources]
    for box in order:
        depths[box] = max((depths[source] + 1 for source in sources[box]), default=0)
        for source in sources[box]:
            users[source].append(box)
    for box in reversed(order):  # A box sinks towards its users, unless that lengthens more lanes than it shortens.
        lengthened = sum(all(depths[user] <= depths[box] for user in users[source]) for source in sources[box])
        if users[box] and lengthened <= 1:
            depths[box] = min(depths[user] for user in users[box]) - 1
    return depths


def _rows(sources: Sequence[Sequence[int]], widths: Sequence[float]) -> list[list[Slot]]:
    depths = _depths(sources)
    trunks = [[Slot(box, depth, widths[box])] for box, depth in enumerate(depths)]

    def join(upper: Slot, lower: Slot) -> None:
        upper.below.append(lower)
        lower.above.append(upper)

    for box, feeding in enumerate(sources):
        for source in feeding:
            trunk, passed = trunks[source], depths[box] - depths[source] - 1
            passed = passed if passed <= _LONGEST_LANE else 0
            while len(trunk) <= passed:
                trunk.append(Slot(source, trunk[-1].row + 1))
                join(*trunk[-2:])
            join(trunk[passed], trunks[box][0])
    rows: list[list[Slot]] = [[] for _ in range(max(depths, default=-1) + 1)]
    for trunk in trunks:
        for slot in trunk:
            rows[slot.row].append(slot)
    return rows


def _untangled(rows: list[list[Slot]], sweeps: int) -> list[list[Slot]]:
    """Sorts each row by the mean place of its neighbours, down and up in turn, and keeps the best order seen."""
    places: dict[Slot, float] = {}

    def number(row: list[Slot]) -> None:
        places.update({slot: (place + 0.5) / len(row) for place, slot in enumerate(row)})

    def crossings(left: Slot, right: Slot) -> int:
        sides = ((left.above, right.above), (left.below, right.below))
        return sum(places[a] > places[b] for ours, theirs in sides for a in ours for b in theirs)

    for row in rows:
        number(row)
    tried = []
    for sweep in range(sweeps):
        for row in rows[:: -1 if sweep % 2 else 1]:
            row.sort(key=lambda slot: fmean([places[s] for s in (slot.below if sweep % 2 else slot.above) or [slot]]))
            number(row)
        for row in rows * 2:
            for at in range(len(row) - 1):
                if crossings(row[at + 1], row[at]) < crossings(row[at], row[at + 1]):
                    row[at], row[at + 1] = row[at + 1], row[at]
            number(row)
        tried.append((sum(_crossings_below(row, places) for row in rows), [list(row) for row in rows]))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _crossings_below(row: list[Slot], places: dict[Slot, float]) -> int:
    ends: list[float] = []
    count = 0
    for slot in row:
        for end in sorted(places[lower] for lower in slot.below):
            at = bisect(ends, end)
            count += len(ends) - at
            ends.insert(at, end)
    return count


def _settle(row: list[Slot]) -> None:
    """Moves each slot as near its neighbours as the row's order allows: isotonic regression, by pooling."""
    offsets = list(accumulate((_spacing(*pair) for pair in pairwise(row)), initial=0.0))
    pools: list[tuple[float, float, int]] = []
    for slot, offset in zip(row, offsets, strict=False):
        # Lanes pull hardest on each other, which keeps long wires straight.
        pulls = [(other.x, 1 if slot.width or other.width else 6) for other in slot.above + slot.below] or [(slot.x, 1)]
        total, weight, size = sum((x - offset) * pull for x, pull in pulls), float(sum(pull for _, pull in pulls)), 1
        while pools and pools[-1][0] / pools[-1][1] > total / weight:
            last = pools.pop()
            total, weight, size = total + last[0], weight + last[1], size + last[2]
        pools.append((total, weight, size))
    shifts = (total / weight for total, weight, size in pools for _ in range(size))
    for slot, offset, shift in zip(row, offsets, shifts, strict=False):
        slot.x = offset + shift


def _spacing(left: Slot, right: Slot) -> float:
    return (left.width + right.width) / 2 + (_GAP if left.width or right.width else _LANE_GAP)


def _straighten(rows: list[list[Slot]]) -> None:
    """Gives one x to each run of a wire's lanes that has room for it. Each that moves may make room for the next."""
    lefts = {right: left for row in rows for left, right in pairwise(row)}
    rights = {left: right for right, left in lefts.items()}
    trunks: dict[int, list[Slot]] = {}
    for lane in (slot for row in rows for slot in row if not slot.width):
        trunks.setdefault(lane.owner, []).append(lane)
    for lanes in sorted(trunks.values(), key=len, reverse=True) * 3:
        run: list[Slot] = []
        low, high = -inf, inf
        for lane in lanes:
            least = lefts[lane].x + _spacing(lefts[lane], lane) if lane in lefts else -inf
            most = rights[lane].x - _spacing(lane, rights[lane]) if lane in rights else inf
            if max(low, least) > min(high, most) + 0.01:
                _align(run, low, high)
                run, low, high = [], -inf, inf
            run.append(lane)
            low, high = max(low, least), min(high, most)
        _align(run, low, high)


def _align(lanes: list[Slot], low: float, high: float) -> None:
    x = min(max(fmean(lane.x for lane in lanes), low), high)
    for lane in lanes:
        lane.x = x
