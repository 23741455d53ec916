"""Scores over a table of image pairs, in both directions."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

import numpy as np

from sightgraph import Flow, Labels, Many, Mask, Table, Work, node
from sightgraph_plugins.flow import carry_points, positions

from .correspondence import Tolerance, flow_accuracy, mask_iou, share_correct
from .pairing import partners_by_key

Value = TypeVar("Value")


class PairScores(NamedTuple):
    """`summary` has the mean over both sides of all pairs, and `sides` a row for each pair.

    A side with no result scores 0, and its pair counts as `missing`. Results that the table lacks are `unlisted`.
    """

    summary: Table
    sides: Table


class _Side(NamedTuple):
    name: str
    number: int
    image: PurePosixPath

    def truth(self, kind: str, files: Mapping[str, Value], *, by_image: bool) -> Value:
        """Its file is `KIND1` or `KIND2` beside the image or below the pair's name, or is named after the image."""
        label = f"{kind}{self.number}"
        keys = [str(self.image.parent / label), f"{self.name}/{label}", f"{label}/{self.name}"]
        if by_image:
            keys += [str(self.image.with_suffix("")), self.image.stem]
        for key in keys:
            if key in files:
                return files[key]
        raise ValueError(f"the ground truth has none of {', '.join(f'`{key}`' for key in dict.fromkeys(keys))}")


@node
def pair_flows(
    pairs: Table,
    flow1: Many[Flow | None],
    flow2: Many[Flow | None],
    truth: Many[Flow],
    work: Work,
    *,
    tolerance: Tolerance = 0.05,
) -> PairScores:
    """`flow_accuracy` in both directions of each pair.

    Parameters
    ----------
    pairs
        It has the columns `name`, `image1` and `image2`. Results are keyed by `name`.
    truth
        For side 1, the key is `FOLDER/flow1` with the image's folder, or `NAME/flow1`, or `flow1/NAME`.
    tolerance
        As for `flow_accuracy`.
    """

    def score(flow: Flow, side: _Side, other: _Side) -> float:
        ours, theirs = (each.truth("flow", truth, by_image=False) for each in (side, other))
        return flow_accuracy(flow, ours, theirs, tolerance=tolerance)

    return _scores("accuracy", pairs, {"flow1": flow1, "flow2": flow2}, score, work)


@node
def pair_masks(
    pairs: Table, mask1: Many[Mask | None], mask2: Many[Mask | None], truth: Many[Mask | Labels], work: Work
) -> PairScores:
    """`mask_iou` on both sides of each pair.

    Parameters
    ----------
    pairs
        It has the columns `name`, `image1` and `image2`. Results are keyed by `name`.
    truth
        For side 1, the key is `FOLDER/mask1` with the image's folder, or `NAME/mask1`, or `mask1/NAME`.
    """

    def score(mask: Mask, side: _Side, _: _Side) -> float:
        return mask_iou(mask, side.truth("mask", truth, by_image=False))

    return _scores("iou", pairs, {"mask1": mask1, "mask2": mask2}, score, work)


@node
def pair_keypoints(
    pairs: Table,
    flow1: Many[Flow | None],
    flow2: Many[Flow | None],
    truth: Many[Table],
    work: Work,
    *,
    tolerance: Tolerance = 0.1,
) -> PairScores:
    """`pck` in both directions of each pair. A keypoint moves by its nearest pixel's flow, and needs both ends shown.

    Parameters
    ----------
    pairs
        It has the columns `name`, `image1` and `image2`. Results are keyed by `name`.
    truth
        The keypoints of each image, keyed by its stem or its path; or `keypoints1` and `keypoints2` beside the images.
    tolerance
        As for `pck`.
    """

    def score(flow: Flow, side: _Side, other: _Side) -> float:
        ours, theirs = (each.truth("keypoints", truth, by_image=True) for each in (side, other))
        carried = carry_points(ours, flow, nearest=True)
        shown = np.isfinite(positions(ours).sum(axis=1))
        return share_correct(positions(carried), positions(theirs), tolerance, shown)

    return _scores("pck", pairs, {"flow1": flow1, "flow2": flow2}, score, work)


def _scores(
    measure: str,
    pairs: Table,
    results: Mapping[str, Mapping[str, Value | None]],
    score: Callable[[Value, _Side, _Side], float],
    work: Work,
) -> PairScores:
    columns = {title.casefold(): [str(cell) for cell in cells] for title, cells in pairs.columns.items()}
    if not len(pairs) or not {"name", "image1", "image2"} <= columns.keys():
        raise ValueError("the table of pairs needs the columns `name`, `image1` and `image2`, and a row for each pair")
    names = Counter(columns["name"])
    if len(names) < len(pairs):
        raise ValueError(f"the table of pairs names `{names.most_common(1)[0][0]}` twice")
    found = [(values, partners_by_key(port, values, names)) for port, values in results.items()]

    def one(side: _Side, other: _Side) -> float:
        values, partners = found[side.number - 1]
        result = values[partners[side.name]] if side.name in partners else None
        return np.nan if result is None else score(result, side, other)

    def both(row: int) -> tuple[float, float]:
        first, second = (_Side(columns["name"][row], n, PurePosixPath(columns[f"image{n}"][row])) for n in (1, 2))
        try:
            return one(first, second), one(second, first)
        except ValueError as error:
            raise ValueError(f"the pair `{first.name}`: {error}") from error

    scores = np.array(work.map(both, range(len(pairs))))
    missing, scores = np.isnan(scores).any(axis=1).sum(), np.nan_to_num(scores)
    unlisted = set().union(*(values.keys() - partners.values() for values, partners in found))
    return PairScores(
        Table({"pairs": [len(pairs)], measure: [scores.mean()], "missing": [missing], "unlisted": [len(unlisted)]}),
        Table({"name": columns["name"], f"{measure}1": scores[:, 0], f"{measure}2": scores[:, 1]}),
    )
