"""Which segments look like one whole thing, judged from their own photo."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node
from sightgraph_plugins.segment import Edges, region_graph

from .merging import border_totals
from .pool import Pool
from .tallies import Appearance, rooted, tally

# By least squares against the best overlap with a labelled region, on half of the MSRC photos.
WEIGHTS = {
    "size": 0.337,
    "size_squared": 0.03,
    "outline": 0.136,
    "inner_edges": -1.0,
    "color_contrast": 0.45,
    "texture_contrast": 0.03,
    "ragged": -0.005,
    "ragged_outline": 0.026,
    "frame": -0.3,
}


@node
def keep_whole(
    pool: Pool,
    edges: Edges,
    color: Appearance,
    texture: Appearance,
    *,
    count: Annotated[int, Field(ge=1)] = 10,
    overlap: Annotated[float, Field(ge=0, le=1)] = 0.7,
    weights: dict[str, Annotated[float, Field(allow_inf_nan=False)]] | None = None,
) -> Pool:
    """The segments most likely to be whole things, best first, each with that `wholeness`.

    Parameters
    ----------
    count
        The most segments to keep.
    overlap
        One whose IoU with a better one is over this is left out.
    weights
        Other weights for some cues: `size` (a logarithm), `size_squared`, `outline` and `inner_edges` (mean edge
        strengths), `color_contrast` and `texture_contrast` (with the rest of the photo), `ragged` (perimeter over
        the root of area), `ragged_outline` (its product with `outline`) and `frame` (the share of the photo's rim).
    """
    chosen = WEIGHTS | (weights or {})
    if unknown := sorted(chosen.keys() - WEIGHTS.keys()):
        raise ValueError(f"`{unknown[0]}` is not a cue. The cues are {', '.join(WEIGHTS)}")
    cues = wholeness_cues(pool, edges, color, texture)
    scores = np.asarray(sum(weight * cues[name] for name, weight in chosen.items()), np.float32)
    shared = pool.intersections()
    areas = shared.diagonal()
    alike = shared > overlap * (areas[:, None] + areas - shared)
    return replace(pool, wholeness=scores)[best_distinct(scores, alike)[:count]]


def wholeness_cues(pool: Pool, edges: Edges, color: Appearance, texture: Appearance) -> dict[str, NDArray[np.float32]]:
    """The value of each cue for each segment."""
    atoms = pool.atoms
    regions = region_graph(atoms)
    borders = border_totals(regions, edges).astype(np.float32)
    first, second = (pool.members[:, ends] for ends in regions.pairs.T)
    outer, inner = ((chosen.astype(np.float32) @ borders).T for chosen in (first ^ second, first & second))
    rim = np.concatenate([atoms[0], atoms[-1], atoms[:, 0], atoms[:, -1]])
    pixels = pool.sums(regions.sizes).clip(1)
    size, outline, ragged = np.log(pixels / atoms.size), outer[1] / outer[0].clip(1), outer[0] / np.sqrt(pixels)

    def contrast(appearance: Appearance) -> NDArray[np.float32]:
        by_atom = tally(atoms, appearance)
        inside = pool.sums(by_atom)
        rest = rooted(by_atom.sum(axis=0) - inside)
        return np.asarray((1 - (rooted(inside) * rest).sum(axis=1)) * (pixels < atoms.size), np.float32)

    return {
        "size": size,
        "size_squared": size**2,
        "outline": outline,
        "inner_edges": inner[1] / inner[0].clip(1),
        "color_contrast": contrast(color),
        "texture_contrast": contrast(texture),
        "ragged": ragged,
        "ragged_outline": ragged * outline,
        "frame": pool.sums(np.bincount(rim, minlength=len(regions))) / len(rim),
    }


def best_distinct(scores: NDArray[np.float32], alike: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Rows by falling score, without those that are `alike` to a better one that was kept."""
    kept, dropped = [], ~np.isfinite(scores)
    for row in np.argsort(-scores, kind="stable").tolist():
        if not dropped[row]:
            kept.append(row)
            dropped |= alike[row]
    return np.array(kept, np.intp)
