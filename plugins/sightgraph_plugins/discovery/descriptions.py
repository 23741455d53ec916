"""Segments as vectors: what they hold, how that is laid out, and where they lie."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.learn import unit

from .pool import Pool
from .tallies import Appearance, cell_cover, rooted, tally

Weight: TypeAlias = Annotated[float, Field(gt=0, le=1e6)]


@dataclass(frozen=True, eq=False)
class Description:
    """A row of `values` for each segment of a pool, in blocks of `widths` columns that count as much as `weights`."""

    values: NDArray[np.float32]
    widths: tuple[int, ...]
    weights: tuple[float, ...]

    @classmethod
    def block(cls, values: NDArray[np.float32], weight: float) -> "Description":
        return cls(values.astype(np.float32), (values.shape[1],), (weight,))


@node
def describe_content(
    pool: Pool, appearance: Appearance, *, weight: Weight = 1, context: Annotated[float, Field(ge=0, le=1)] = 0
) -> Description:
    """Each segment's histogram of words, or its mean features, square-rooted.

    Parameters
    ----------
    weight
        How much this counts beside other descriptions.
    context
        How much of the whole photo's description to mix in.
    """
    by_atom = tally(pool.atoms, appearance)
    values = (1 - context) * rooted(pool.sums(by_atom)) + context * rooted(by_atom.sum(axis=0))
    return Description.block(values, weight)


@node
def describe_layout(
    pool: Pool, features: Pyramid, *, grid: Annotated[int, Field(ge=1, le=8)] = 4, weight: Weight = 1
) -> Description:
    """The features inside each segment, summed on a grid over its box. Facing left or right makes no difference.

    Parameters
    ----------
    grid
        Cells along each side of the box.
    weight
        How much this counts beside other descriptions.
    """
    cells = features.level(0)
    rows, columns, channels = cells.shape
    cover = pool.sums(cell_cover(pool.atoms, cells.shape)).reshape(-1, rows, columns)
    down, along = (_strips(cover.sum(axis=axis), grid) for axis in (2, 1))
    spread = cover[:, None, None] * down[:, :, None, :, None] * along[:, None, :, None, :]
    centred = cells.reshape(-1, channels) - cells.mean(axis=2).reshape(-1, 1) / 2
    layout = (spread.reshape(-1, rows * columns) @ centred).reshape(-1, grid, grid, channels)
    layout = layout + layout[:, :, ::-1][..., list(features.kind.mirror or range(channels))]
    return Description.block(unit(layout.reshape(-1, grid * grid * channels)), weight)


@node
def describe_place(pool: Pool, *, grid: Annotated[int, Field(ge=1, le=32)] = 6, weight: Weight = 1) -> Description:
    """The share of each cell of the photo that each segment covers. Left and right make no difference.

    Parameters
    ----------
    grid
        Cells along each side of the photo.
    weight
        How much this counts beside other descriptions.
    """
    cover = pool.sums(cell_cover(pool.atoms, (grid, grid))).reshape(-1, grid, grid) * (grid**2 / pool.atoms.size)
    return Description.block((cover + cover[:, :, ::-1]).reshape(-1, grid * grid), weight)


def _strips(profiles: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """S × count × length: how far each position belongs to each of `count` strips across a segment's extent."""
    positions = np.arange(profiles.shape[1], dtype=np.float32)
    shares = profiles / profiles.sum(axis=1, keepdims=True).clip(1)
    centres = (shares @ positions)[:, None]
    # The width of an even spread with this variance: unlike the box, it is not thrown by a thin spur.
    widths = np.sqrt(12 * (shares * (positions - centres) ** 2).sum(axis=1, keepdims=True) + 1)
    places = (((positions - centres) / widths + 0.5) * count - 0.5).clip(0, count - 1)
    return np.asarray((1 - np.abs(places[:, None] - np.arange(count)[:, None])).clip(0), np.float32)
