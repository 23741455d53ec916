"""Scores over a table of image pairs, in both directions."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

import numpy as np

from sightgraph import Flow, Many, Mask, Table, Work, node
from sightgraph_plugins.flow import carry_points, positions

from .correspondence import Tolerance, flow_accuracy, mask_iou, share_correct

Value = TypeVar("Value")


class PairScores(NamedTuple):
    """`summary` has the mean over both sides of all pairs, and `sides` a row for each pair."""

    summary: Table
    sides: Table


class _Side(NamedTuple):
    name: str
    number: int
    image: PurePosixPath

    def result(self, kind: str, *results: Mapping[str, Value]) -> Value:
        if self.name not in results[self.number - 1]:
            raise ValueError(f"`{kind}{self.number}` has no result for it")
        return results[self.number - 1][self.name]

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
    pairs: Table, flow1: Many[Flow], flow2: Many[Flow], truth: Many[Flow], work: Work, *, tolerance: Tolerance = 0.05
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

    def score(side: _Side, other: _Side) -> float:
        flow, back = side.result("flow", flow1, flow2), other.result("flow", flow1, flow2)
        return flow_accuracy(flow, side.truth("flow", truth, by_image=False), back, tolerance=tolerance)

    return _scores("accuracy", pairs, score, work)


@node
def pair_masks(pairs: Table, mask1: Many[Mask], mask2: Many[Mask], truth: Many[Mask], work: Work) -> PairScores:
    """`mask_iou` on both sides of each pair.

    Parameters
    ----------
    pairs
        It has the columns `name`, `image1` and `image2`. Results are keyed by `name`.
    truth
        For side 1, the key is `FOLDER/mask1` with the image's folder, or `NAME/mask1`, or `mask1/NAME`.
    """

    def score(side: _Side, _: _Side) -> float:
        return mask_iou(side.result("mask", mask1, mask2), side.truth("mask", truth, by_image=False))

    return _scores("iou", pairs, score, work)


@node
def pair_keypoints(
    pairs: Table, flow1: Many[Flow], flow2: Many[Flow], truth: Many[Table], work: Work, *, tolerance: Tolerance = 0.1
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

    def score(side: _Side, other: _Side) -> float:
        ours, theirs = (each.truth("keypoints", truth, by_image=True) for each in (side, other))
        carried = carry_points(ours, side.result("flow", flow1, flow2), nearest=True)
        shown = np.isfinite(positions(ours).sum(axis=1))
        return share_correct(positions(carried), positions(theirs), tolerance, shown)

    return _scores("pck", pairs, score, work)


def _scores(measure: str, pairs: Table, score: Callable[[_Side, _Side], float], work: Work) -> PairScores:
    columns = {title.casefold(): [str(cell) for cell in cells] for title, cells in pairs.columns.items()}
    if not len(pairs) or not {"name", "image1", "image2"} <= columns.keys():
        raise ValueError("the table of pairs needs the columns `name`, `image1` and `image2`, and a row for each pair")

    def both(row: int) -> tuple[float, float]:
        first, second = (_Side(columns["name"][row], n, PurePosixPath(columns[f"image{n}"][row])) for n in (1, 2))
        try:
            return score(first, second), score(second, first)
        except ValueError as error:
            raise ValueError(f"the pair `{first.name}`: {error}") from error

    values = np.array(work.map(both, range(len(pairs))))
    return PairScores(
        Table({"pairs": [len(pairs)], measure: [values.mean()]}),
        Table({"name": columns["name"], f"{measure}1": values[:, 0], f"{measure}2": values[:, 1]}),
    )
