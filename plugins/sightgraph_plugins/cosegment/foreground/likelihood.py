"""Which patches belong to the shared object, judged in rounds that let each photo inform the other."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightgraph import Map, node
from sightgraph_plugins.image import blur, resample
from sightgraph_plugins.learn import Perceptron

from ..arrays import Floats, log_odds, squared_distances, value_at
from .cutting import Weight
from .learned_cues import belief_cues
from .matching import Resemblance
from .patches import Patches

__all__ = ["Likelihoods", "foreground_likelihoods"]

WEIGHTS = Path(__file__).with_name("judges.npz")
LEARNED_WEIGHTS = WEIGHTS.with_name("judges-learned.npz")
PROBED_WEIGHTS = WEIGHTS.with_name("judges-probed.npz")


class Likelihoods(NamedTuple):
    likelihood: Map
    other_likelihood: Map


class Panel(NamedTuple):
    """The network of each round. A `probe` is a linear score of the features of that name, with its bias last."""

    judges: list[Perceptron]
    learned: bool
    probe: Floats | None
    features: str


@node
def foreground_likelihoods(
    patches: Patches,
    other: Patches,
    resemblance: Resemblance,
    other_resemblance: Resemblance,
    *,
    feature_weight: Weight = 2.0,
    judges: Path | None = None,
) -> Likelihoods:
    """Each pixel's chance of belonging to the object that two photos share.

    A small network judges each patch by its saliency, objectness and matches. Three more rounds then also see what the
    last one thought of the patch's neighbours, and of patches with like colours, features or places in both photos.

    Parameters
    ----------
    feature_weight
        The most that the patches with like features add to the log-odds, or take off, beyond what the networks
        give them. They earn it in each pair by agreeing with the other cues, so strong features get more say.
    judges
        Other networks, as `scripts/fit_foreground.py` writes them. By default there are three sets: for plain features,
        for any learned ones, and for DINOv2-small, whose channels that set also reads directly.

    References
    ----------
    Tu, "Auto-context and Its Application to High-level Vision Tasks", CVPR 2008.
    """
    panel = _panel_for(resemblance, judges)
    if panel.probe is not None:
        resemblance = probed(patches, resemblance, panel.probe)
        other_resemblance = probed(other, other_resemblance, panel.probe)
    sides = ((patches, other, resemblance), (other, patches, other_resemblance))
    beliefs: list[Floats] = []
    for judge in panel.judges:
        found = []
        for (own, theirs, alike), known in zip(sides, (beliefs, beliefs[::-1]), strict=True):
            votes = _earned_votes(own, alike, *known) if known else 0.0
            found.append(judge.chances(round_cues(own, theirs, alike, *known), feature_weight * votes))
        beliefs = found
    return Likelihoods(beliefs[0][patches.labels], beliefs[1][other.labels])


def round_cues(patches: Patches, other: Patches, resemblance: Resemblance, *beliefs: Floats) -> Floats:
    """What a judge sees. `beliefs` are the last round's chances for `patches` and for `other`, if there was one."""
    near, far = patches.nearness
    mixes = [side.areas @ side.histograms for side in (patches, other)]
    shared = patches.histograms @ np.log((mixes[1] + 3e-4) / (mixes[0] + 3e-4))
    common = np.sqrt(mixes[0] * mixes[1]).sum()
    cues = [patches.cues, resemblance.cues, far @ resemblance.cues, shared, near @ shared, shared * common]
    if beliefs:
        own, theirs = beliefs
        objects = [_mix(patches, own), _mix(other, theirs)]
        grounds = [_mix(patches, 1 - own), _mix(other, 1 - theirs)]
        at_home, abroad = (
            patches.histograms @ np.log((inside + 3e-4) / (outside + 3e-4))
            for inside, outside in zip(objects, grounds, strict=True)
        )
        agreement = np.sqrt(objects[0] * objects[1]).sum()
        places, their_places = _about_object(patches, own), _about_object(other, theirs)
        # Either way round, since the objects may face opposite ways.
        apart = np.minimum(
            *(squared_distances(places, their_places * np.array([flip, 1], np.float32)) for flip in (1, -1))
        )
        unlike = squared_distances(patches.colors, patches.colors)
        around = squared_distances(patches.centers, patches.centers)
        votes = np.column_stack([resemblance.across @ theirs, resemblance.within @ own])
        cues += [
            log_odds(own),
            near @ own,
            far @ own,
            at_home,
            abroad,
            abroad * agreement,
            near @ abroad * agreement,
            _average(squared_distances(patches.colors, other.colors) / 100, other, theirs) * agreement,
            _average(unlike / 100 + around / 0.2, patches, own),
            _average(around / 0.02, patches, own),
            _average(around / 0.1, patches, own),
            _average(apart / 0.15, other, theirs),
            np.linalg.norm(places, axis=1).clip(0, 5),
            *_enclosure(patches, own),
            own / (own.max() + 0.02),
            votes,
            near @ votes,
            np.abs(places).clip(0, 4),
            places[:, 1].clip(-4, 4),
            np.full(len(own), agreement),
        ]
    if (meaning := resemblance.meaning) is not None:
        cues.append(meaning.cues)
        if beliefs:
            cues += belief_cues(meaning.within, patches, beliefs[0]) + belief_cues(meaning.across, other, beliefs[1])
    return np.column_stack(cues).astype(np.float32)


def probed(patches: Patches, resemblance: Resemblance, probe: Floats) -> Resemblance:
    """With the probe's score among the cues: as it is, against the rest of the photo, and in the neighbourhood."""
    if (meaning := resemblance.meaning) is None:
        raise ValueError("a probe needs `learned` matches")
    score = meaning.looks @ probe[:-1] + probe[-1]
    relative = score / max(score.max(), 0.05), (score - score.mean()) / (score.std() + 1e-3)
    cues = np.column_stack([meaning.cues, score, *relative, patches.nearness[0] @ score]).astype(np.float32)
    return replace(resemblance, meaning=replace(meaning, cues=cues))


def load_panel(path: Path) -> Panel:
    """What `scripts/fit_foreground.py` wrote."""
    with np.load(path) as arrays:
        rounds = range(sum(name.startswith("hidden") for name in arrays))
        judges = [Perceptron((arrays[f"hidden{turn}"], arrays[f"output{turn}"])) for turn in rounds]
        return Panel(judges, "features" in arrays, arrays.get("probe"), str(arrays.get("features", "")))


_shipped = cache(load_panel)


def _panel_for(resemblance: Resemblance, path: Path | None) -> Panel:
    meaning = resemblance.meaning
    if path is None:
        if meaning is None:
            return _shipped(WEIGHTS)
        return _shipped(PROBED_WEIGHTS if _shipped(PROBED_WEIGHTS).features == meaning.features else LEARNED_WEIGHTS)
    panel = load_panel(path)
    if panel.learned != (meaning is not None):
        raise ValueError(f"the networks in {path.name} need matches with learned={str(panel.learned).lower()}")
    if meaning is not None and panel.probe is not None and panel.features != meaning.features:
        raise ValueError(f"the networks in {path.name} are for `{panel.features}` features, not `{meaning.features}`")
    return panel


def _earned_votes(patches: Patches, resemblance: Resemblance, own: Floats, theirs: Floats) -> Floats:
    """From −1 to 1: the belief in like patches, shrunk as far as the other photo's fails to explain this one's."""
    # Against the surest patch, or faint beliefs would all vote each other down to nothing.
    own, theirs = (np.asarray(belief / (belief.max() + 1e-6), np.float32) for belief in (own, theirs))
    abroad = resemblance.across @ theirs
    moments = np.cov(own, abroad, aweights=patches.areas, bias=True)
    correlation = max(moments[0, 1], 0) / np.sqrt(moments[0, 0] * moments[1, 1] + 1e-12)
    return np.asarray(correlation**2 * (abroad + resemblance.within @ own - 1), np.float32)


def _mix(patches: Patches, belief: Floats) -> Floats:
    weights = patches.areas * belief**2 + 1e-9
    return np.asarray(weights @ patches.histograms / weights.sum(), np.float32)


def _about_object(patches: Patches, belief: Floats) -> Floats:
    """The centres, in standard deviations from the middle of what is believed to be the object."""
    weights = patches.areas * belief**2 + 1e-9
    offsets = patches.centers - np.average(patches.centers, axis=0, weights=weights)
    return np.asarray(offsets / np.sqrt(np.average(offsets**2, axis=0, weights=weights) + 1e-3), np.float32)


def _enclosure(patches: Patches, belief: Floats) -> Floats:
    """The highest belief met on the way to each side of the frame, lowest first. It finds holes and windows."""
    labels = resample(patches.labels, (64, 64), nearest=True)
    grid = blur(belief[labels], 0.7)
    highest = [np.rot90(np.maximum.accumulate(np.rot90(grid, turns)), -turns) for turns in range(4)]
    return value_at(np.sort(np.dstack(highest))[..., :3], patches.centers).T


def _average(distances: NDArray[np.floating], patches: Patches, belief: Floats) -> Floats:
    """For each row: the belief in the patches that are near by its `distances`, or 0 where none is."""
    weights = np.exp(-distances.clip(0, 30)) * patches.areas
    return np.asarray(weights @ belief / (weights.sum(axis=1) + 1e-4), np.float32)
