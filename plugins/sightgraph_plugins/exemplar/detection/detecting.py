"""The saved detector, and the steps that apply it to a photo."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, node
from sightgraph_plugins.boxes import iou, join_boxes, known_classes, scaled_corners, surviving_rows
from sightgraph_plugins.features import Pyramid

from .aspects import Aspect, Framing
from .basis import Basis
from .calibration import Cooccurrence, Sigmoids, best_of_each, context
from .examples import TrainingSet
from .firing import Firings, fire
from .gallery import Gallery
from .grids import Grids, Windows, stack_pyramids
from .mining import Ensemble, Share
from .screening import Screens, screen_photo

_SAME_PLACE = 0.7  # The IoU above which only the better of two windows is worth rescoring.
_VOTERS = 0.6  # The IoU from which a box votes on another's corners.
_ALIGNMENT = 8  # The log-odds that an IoU of 1 is worth in choosing an exemplar.
_SHARPNESS = 4  # Of the softmax over windows.
_CROWDED = 0.25  # If the SVM accepts this share of a screen's windows, more objects may lie behind them.


@dataclass(frozen=True)
class Detector:
    """All that detection needs. `screens`, `exemplars` and `shared` have an entry for each of `aspects`."""

    basis: Basis
    examples: Gallery
    aspects: tuple[Aspect, ...]
    screens: Screens
    exemplars: Ensemble
    shared: Ensemble
    sigmoids: Sigmoids
    cooccurrence: Cooccurrence


@dataclass(frozen=True)
class Shortlist:
    """A photo's features, and its windows that passed the screen of each aspect that is named by `numbers`."""

    grids: Grids
    numbers: tuple[int, ...]
    windows: tuple[Windows, ...]


@dataclass(frozen=True)
class Evidence:
    """For each class in a photo: its windows with the scores of their aspects' SVMs, and its exemplars' firings."""

    windows: dict[str, Boxes]
    firings: dict[str, Firings]


@dataclass(frozen=True)
class Matches:
    """Boxes, each with the number of its exemplar in the detector, and whether it is that one's mirror image."""

    boxes: Boxes
    exemplars: NDArray[np.int64]
    flipped: NDArray[np.bool_]


class Detections(NamedTuple):
    """The same boxes, alone and with their exemplars."""

    boxes: Boxes
    matches: Matches


@node
def build_detector(
    training: TrainingSet,
    framing: Framing,
    screens: Screens,
    exemplars: Ensemble,
    shared: Ensemble,
    sigmoids: Sigmoids,
    cooccurrence: Cooccurrence,
) -> Detector:
    """What was learnt, as one value that can be saved and supplied. Of the photos it keeps only each object's crop."""
    return Detector(
        training.basis, training.examples, framing.aspects, screens, exemplars, shared, sigmoids, cooccurrence
    )


@node
def detector_classes(model: Detector, *, classes: list[str] | None = None) -> list[str]:
    """The classes to look for, by default all that the model has. An unknown one is refused once, for all photos."""
    return list(known_classes(classes, (aspect.label for aspect in model.aspects)))


@node
def screen_windows(pyramid: Pyramid, model: Detector, *, classes: list[str] | None = None) -> Shortlist:
    """The windows of a photo that are worth showing to the exemplars. A crowded photo passes more of them.

    Parameters
    ----------
    classes
        The classes to look for. The default is all that the model has.
    """
    wanted = detector_classes(model, classes=classes)
    numbers = tuple(number for number, aspect in enumerate(model.aspects) if aspect.label in wanted)
    grids = stack_pyramids([pyramid], model.basis)
    screens = tuple(model.screens.screens[number] for number in numbers)
    windows = []
    for number, screen, some in zip(numbers, screens, screen_photo(grids, 0, screens), strict=True):
        svm = model.shared.templates[number]
        # A sample of the windows is enough to tell.
        while len(some) == screen.keep and (svm.score(grids, some[::4]).max(axis=(1, 2)) > 0).mean() >= _CROWDED:
            screen = replace(screen, keep=4 * screen.keep)
            [some] = screen_photo(grids, 0, (screen,))
        windows.append(some)
    return Shortlist(grids, numbers, tuple(windows))


@node
def score_windows(shortlist: Shortlist, model: Detector) -> Evidence:
    """Scores each window by its aspect's SVM, and by every exemplar of that aspect."""
    grids, windows, firings = shortlist.grids, {}, {}
    for label in dict.fromkeys(model.aspects[number].label for number in shortlist.numbers):
        parts, boxes = [], []
        for number, some in zip(shortlist.numbers, shortlist.windows, strict=True):
            if (aspect := model.aspects[number]).label == label:
                parts.append((aspect, model.exemplars.templates[number], some))
                scores = model.shared.templates[number].score(grids, some).max(axis=(1, 2))
                boxes.append(Boxes(grids.boxes(some, aspect.shape, aspect.margin), scores, label))
        windows[label], firings[label] = join_boxes(boxes), fire(grids, parts, everywhere=True)
    return Evidence(windows, firings)


@node
def rescore_windows(
    evidence: Evidence,
    model: Detector,
    *,
    scoring: Literal["raw", "calibrated", "cooccurrence", "aspect", "combined"] = "combined",
    support: Annotated[float, Field(ge=0)] = 0.25,
    vote: bool = True,
    count: Annotated[int, Field(ge=1)] = 60,
) -> Matches:
    """The most promising places for each class, with one score each, and the exemplar that is likeliest there.

    Corners are shares of the photo's sides.

    Parameters
    ----------
    scoring
        `raw` is the best exemplar's own score, and `calibrated` is its sigmoid. `cooccurrence` adds up the strengths
        of all exemplars that fire in the place, and favours those that were right together in training. `aspect` is
        the score of the aspect's SVM. `combined` adds the logarithm of the co-occurrence score to that.
    support
        The weight of that logarithm.
    vote
        Move each box to the weighted mean of the boxes that windows and exemplars put there. Then choose its
        exemplar afresh, by its calibrated score and by how well its box agrees.
    count
        The most places for a class, or as many as score above 0 if that is more.
    """
    found, exemplars, flipped = [], [np.empty(0, np.int64)], [np.empty(0, bool)]
    for label, firings in evidence.firings.items():
        if not len(firings):
            continue
        windows = evidence.windows[label]
        odds = model.sigmoids.log_odds(label, firings)
        ranks = firings.scores if scoring == "raw" else odds
        leaders = best_of_each(firings.windows, ranks)
        places = windows if scoring in ("aspect", "combined") else Boxes(firings.boxes[leaders], ranks[leaders], label)
        rows, scores = surviving_rows(places, _SAME_PLACE, limit=max(count, int((places.scores > 0).sum())))
        corners, ids = places.corners[rows], firings.ids[leaders[rows]]
        if scoring == "calibrated":
            scores = np.exp(-np.logaddexp(0, -scores))
        elif scoring in ("cooccurrence", "combined"):
            present, strengths = context(corners, firings)
            together = np.sum(strengths * (1 + model.cooccurrence.counts[label][np.ix_(ids, present)]), axis=1)
            scores = together if scoring == "cooccurrence" else scores + np.float32(support) * np.log1p(together)
        if vote:
            corners = _voted(corners, windows, firings)
            fits = iou(corners, firings.boxes)
            merits = np.where(fits >= _VOTERS, odds + _ALIGNMENT * fits, -np.inf)
            ids = np.where(fits.max(axis=1) >= _VOTERS, firings.ids[merits.argmax(axis=1)], ids)
        found.append(Boxes(corners, scores, label))
        exemplars.append(ids // 2 + np.searchsorted(model.examples.boxes.labels, label))
        flipped.append(ids % 2 == 1)
    return Matches(join_boxes(found), np.concatenate(exemplars), np.concatenate(flipped))


@node
def select_detections(
    candidates: Matches,
    image: Image,
    *,
    overlap: Share = 0.3,
    over: Literal["union", "weaker"] = "union",
    lowest: float | None = None,
    limit: Annotated[int, Field(ge=0)] | None = None,
) -> Detections:
    """Non-maximum suppression within each class, and the boxes that are left in the image's pixels, best first.

    Parameters
    ----------
    overlap, over, limit
        As in `boxes.suppress`. The paper divides by the weaker box, which loses objects that stand behind others.
    lowest
        The least score to keep. By default even unlikely detections stay, as average precision needs.
    """
    rows, scores = surviving_rows(candidates.boxes, overlap, limit=limit, over=over)
    if lowest is not None:
        rows = rows[scores >= lowest]
    kept = candidates.boxes[rows]
    boxes = Boxes(scaled_corners(kept.corners, (1, 1), image.shape), kept.scores, kept.labels)
    return Detections(boxes, Matches(boxes, candidates.exemplars[rows], candidates.flipped[rows]))


def _voted(corners: NDArray[np.float32], windows: Boxes, firings: Firings) -> NDArray[np.float32]:
    """Windows vote by a softmax of their scores, which counts as one vote, and exemplars by their strengths."""
    weights = (iou(corners, windows.corners) >= _VOTERS) * np.exp(
        _SHARPNESS * (windows.scores - windows.scores.max()).clip(-10)
    )
    middles = (weights @ windows.corners + 1e-30 * corners) / (weights.sum(axis=1, keepdims=True) + 1e-30)
    weights = (iou(corners, firings.boxes) >= _VOTERS) * firings.strengths.clip(0)
    return np.asarray((middles + weights @ firings.boxes) / (1 + weights.sum(axis=1, keepdims=True)), np.float32)
