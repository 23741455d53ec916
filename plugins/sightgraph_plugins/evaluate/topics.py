"""How well topics that were found without labels stand for the true classes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Many, Mask, Segments, Table, Work, node
from sightgraph_plugins.boxes import known_classes
from sightgraph_plugins.image import ranked_photos, rows_by_photo

from .label_maps import VOID, keys_with_void, numbers_in, result_for


@dataclass(frozen=True, eq=False)
class TrueClasses:
    """The classes to score, and the photos that hold them.

    Attributes
    ----------
    numbers, names : each class's value in the maps, and its name.
    keys : the photos that have ground truth.
    present : photos × classes, true where the photo has a pixel of the class.
    void : the photos in which 255 means "do not score".
    """

    numbers: NDArray[np.int32]
    names: tuple[str, ...]
    keys: tuple[str, ...]
    present: NDArray[np.bool_]
    void: tuple[str, ...] = ()


class DiscoveryScores(NamedTuple):
    """`summary` has the means over the classes, and `classes` a row for each."""

    summary: Table
    classes: Table


@node
def true_classes(
    truth: Many[Labels], work: Work, *, names: Path | None = None, ignore: list[str] | None = None
) -> TrueClasses:
    """The classes of some class maps, and which photos hold each. 0 is unlabelled, and is never a class.

    Nor is 255 among small class numbers, whose pixels are not scored.

    Parameters
    ----------
    names
        A text file with a name on each line, the first of them for 0. Without it the classes are the numbers that
        occur in the maps.
    ignore
        The names of classes to leave out, or their numbers if there are no `names`.
    """
    values = numbers_in(truth, work)
    void = keys_with_void(values)
    held = [numbers[numbers != VOID] if key in void else numbers for key, numbers in values.items()]
    occurring = sorted({number for numbers in held for number in numbers.tolist()} - {0})
    named = {number: str(number) for number in occurring}
    if names is not None:
        try:
            lines = names.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise ValueError(f"{names} is not UTF-8 text: save it as UTF-8") from None
        named = {number: line.strip() for number, line in enumerate(lines) if line.strip()}
        if unnamed := [number for number in occurring if number not in named]:
            raise ValueError(
                f"the ground truth has class {unnamed[0]}, but `names` has no line for it, counting from 0"
            )
    ignored = known_classes(ignore, [*named.values(), *([str(VOID)] if void else [])]) if ignore else ()
    named = {number: name for number, name in named.items() if number and name not in ignored}
    if named.keys().isdisjoint(occurring):
        raise ValueError("the ground truth has no pixels of any class to score")
    numbers = np.array(list(named), np.int32)
    present = np.array([np.isin(numbers, own) for own in held])
    return TrueClasses(numbers, tuple(named.values()), tuple(values), present, tuple(sorted(void)))


@node
def topic_overlap(
    segments: Segments,
    classes: TrueClasses,
    truth: Many[Labels],
    work: Work,
    regions: Many[Labels] | None = None,
    *,
    top: Annotated[int, Field(ge=1)] = 10,
) -> Table:
    """For each class, the `topic` whose best segments outline it best, and their mean IoU with it, as `overlap`.

    A topic is a category of `segments`, and only its best segment in each photo counts. That is compared with all of
    the class's pixels in the photo and with each of its regions there, and takes the highest IoU.

    Parameters
    ----------
    regions
        Maps that number the separate objects of each photo.
    top
        How many photos of each topic to score. Those that lack the class count as 0, as do those that a topic is
        short of.

    Notes
    -----
    The paper scores 20 segments, which may share a photo. Unlabelled pixels count against a segment that covers them.
    One topic can stand for several classes.

    References
    ----------
    Russell, Efros, Sivic, Freeman and Zisserman, "Using Multiple Segmentations to Discover Objects and their Extent
    in Image Collections", CVPR 2006.
    """
    topics = {topic: rows[:top] for topic, rows in _topics(segments, classes).items()}
    rows_of = rows_by_photo(segments, [row for rows in topics.values() for row in rows])

    def score(key: str) -> dict[int, NDArray[np.float64]]:
        if regions is not None and (key not in regions or regions[key].shape != truth[key].shape):
            raise ValueError(f"`{key}` needs a map of regions of the same size as its map of classes")
        labels = truth[key]
        judged = labels != VOID if key in classes.void else slice(None)
        masks = [result_for(key, segments.mask(row), labels.shape)[judged] for row in rows_of[key]]
        fits = _overlaps(masks, classes.numbers, labels[judged], None if regions is None else regions[key][judged])
        return dict(zip(rows_of[key], fits, strict=True))

    fits = {row: fit for scored in work.map(score, list(rows_of)) for row, fit in scored.items()}
    means = {topic: np.sum([fits[row] / top for row in rows], axis=0) for topic, rows in topics.items()}
    return _best_topics(classes, means, "overlap")


@node
def topic_retrieval(segments: Segments, classes: TrueClasses) -> Table:
    """For each class, the `topic` that retrieves its photos best, and that one's average precision, as `ap`.

    A topic is a category of `segments`, and ranks the photos by its best segment in each. AP is the mean of the
    precisions at the ranks of the class's photos. One that the topic does not list is never retrieved, and counts as 0.
    An empty segment is a miss. Of all the `images`, those that are `missing` have no segment.

    References
    ----------
    Russell, Efros, Sivic, Freeman and Zisserman, "Using Multiple Segmentations to Discover Objects and their Extent
    in Image Collections", CVPR 2006.
    """
    photo_of = {key: number for number, key in enumerate(classes.keys)}
    totals, averages = classes.present.sum(axis=0).clip(1), {}
    for topic, rows in _topics(segments, classes).items():
        hits = classes.present[[photo_of[key] for key in segments.keys[rows].tolist()]]
        hits &= np.array([segments.runs_of(row)[1::2].any() for row in rows])[:, None]
        precisions = hits.cumsum(axis=0) / np.arange(1, len(hits) + 1)[:, None]
        averages[topic] = np.sum(precisions * hits, axis=0) / totals
    counts = {"images": len(photo_of), "missing": len(photo_of.keys() - segments.keys.tolist())}
    columns = {name: np.full(len(classes.names), count) for name, count in counts.items()}
    return Table(_best_topics(classes, averages, "ap").columns | columns)


@node
def discovery(
    overlap: Table, retrieval: Table, *, threshold: Annotated[float, Field(gt=0, le=1)] = 0.5
) -> DiscoveryScores:
    """The tables of `topic_overlap` and `topic_retrieval` side by side, and their means over the classes.

    Parameters
    ----------
    threshold
        The least overlap of a class that counts as `found`.
    """
    if not np.array_equal(overlap["label"], retrieval["label"]):
        raise ValueError("`overlap` and `retrieval` were scored on different classes")
    fits, ap = overlap["overlap"], retrieval["ap"]
    found = np.count_nonzero(fits >= threshold)
    counts = {name: retrieval[name][:1] for name in ("images", "missing")}
    return DiscoveryScores(
        Table({"classes": [len(fits)], "overlap": [fits.mean()], "found": [found], "map": [ap.mean()], **counts}),
        Table(
            {
                "label": overlap["label"],
                "photos": overlap["photos"],
                "overlap": fits,
                "overlap_topic": overlap["topic"],
                "ap": ap,
                "ap_topic": retrieval["topic"],
            }
        ),
    )


def _topics(segments: Segments, classes: TrueClasses) -> dict[int, list[int]]:
    if strangers := set(segments.keys.tolist()).difference(classes.keys):
        raise ValueError(f"`{min(strangers)}` has segments but no ground truth")
    return ranked_photos(segments)


def _overlaps(
    masks: list[Mask], numbers: NDArray[np.int32], labels: Labels, regions: Labels | None
) -> NDArray[np.float64]:
    """Masks × classes: the best IoU with the whole class, or with a region that has a pixel of it."""
    best = np.zeros((len(masks), len(numbers)))
    for parts in [labels] if regions is None else [labels, regions]:
        values, areas = np.unique(parts, return_counts=True)
        part = np.searchsorted(values, parts)
        shared = np.array([np.bincount(part[mask], minlength=len(values)) for mask in masks])
        ious = shared / (shared.sum(axis=1, keepdims=True) + areas - shared)
        for column, number in enumerate(numbers):
            own = np.unique(part[labels == number])
            best[:, column] = np.maximum(best[:, column], ious[:, own].max(axis=1, initial=0))
    return best


def _best_topics(classes: TrueClasses, scores: dict[int, NDArray[np.float64]], name: str) -> Table:
    """The topic is left empty for a class that none scores on."""
    topics, table = np.array(["", *map(str, scores)]), np.array([np.zeros(len(classes.names)), *scores.values()])
    return Table(
        {
            "label": list(classes.names),
            "photos": classes.present.sum(axis=0),
            "topic": topics[table.argmax(axis=0)],
            name: table.max(axis=0),
        }
    )
