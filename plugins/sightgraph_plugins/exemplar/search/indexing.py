"""The index: all that a search needs to know about a collection."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.features import FeatureKind, Pyramid, require_kind
from sightgraph_plugins.image import from_jpeg, resize, to_jpeg

from .background import Background, estimate_background, estimate_separable_background
from .levels import level_grid, level_table, sampled_grids


@dataclass(frozen=True)
class Entry:
    """One photo's part of an index. `size` is the original's height and width."""

    size: tuple[int, int]
    pyramid: Pyramid
    jpeg: bytes


@dataclass(frozen=True)
class Index:
    """A collection's features, statistics and small copies. Photos are numbered in the order of `keys`.

    Attributes
    ----------
    sizes : N×2 int32
        The height and width of each original.
    levels : L×4 int64
        For each level of each pyramid: its photo, its first row in `cells`, its rows and its columns.
    cells : M×channels uint8
        All pyramids, one after another.
    jpegs, jpeg_starts
        All small copies, one after another, and their N + 1 bounds.
    """

    keys: tuple[str, ...]
    sizes: NDArray[np.int32]
    kind: FeatureKind
    levels: NDArray[np.int64]
    cells: NDArray[np.uint8]
    background: Background
    jpegs: NDArray[np.uint8]
    jpeg_starts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.keys)

    def photo(self, which: int | str) -> Image:
        """The small copy of the photo with this number or key."""
        number = self.keys.index(which) if isinstance(which, str) else which
        start, end = self.jpeg_starts[number : number + 2]
        return from_jpeg(self.jpegs[start:end])

    def level(self, number: int) -> NDArray[np.float32]:
        """The features of one row of `levels`, as rows×columns×channels."""
        return self.kind.decode(level_grid(self.cells, self.levels[number]))

    def require(self, kind: FeatureKind, owner: str) -> None:
        """Refuse features that cannot be compared with these."""
        require_kind(self.kind, "the index holds", kind, f"{owner} has")


@node
def index_entry(image: Image, pyramid: Pyramid, *, longest: Annotated[int, Field(ge=1, le=8192)] = 200) -> Entry:
    """A photo's size, its features and a JPEG copy.

    Parameters
    ----------
    longest
        The most pixels along either side of the copy. Pictures of matches are drawn from it.
    """
    return Entry((image.shape[0], image.shape[1]), pyramid, to_jpeg(resize(image, longest=longest)))


@node
def build_index(
    entries: Many[Entry], *, sample: Annotated[int, Field(ge=1)] = 400_000, separable: bool = False
) -> Index:
    """The entries as one value that can be saved and supplied, with the statistics of their features.

    Parameters
    ----------
    sample
        About how many cells the statistics are taken from.
    separable
        Model how channels vary together apart from how neighbours do. Hundreds of channels need this to be quick.
    """
    if not entries:
        raise ValueError("the collection is empty: there are no photos to search")
    cells, jpegs = bytearray(), bytearray()  # These grow in place, where a concatenation would double the memory.
    sizes, shapes, jpeg_starts = [], [], [0]
    for entry in entries.values():
        kind = entry.pyramid.kind
        sizes.append(entry.size)
        shapes.append(entry.pyramid.shapes.copy())  # A view could keep the whole entry alive.
        cells += entry.pyramid.cells.tobytes()
        jpegs += entry.jpeg
        jpeg_starts.append(len(jpegs))
    levels, stored = level_table(shapes), np.frombuffer(cells, np.uint8).reshape(-1, kind.channels)
    estimate = estimate_separable_background if separable else estimate_background
    background = estimate(map(kind.decode, sampled_grids(stored, levels, sample)))
    return Index(
        tuple(entries),
        np.array(sizes, np.int32),
        kind,
        levels,
        stored,
        background,
        np.frombuffer(jpegs, np.uint8),
        np.array(jpeg_starts, np.int64),
    )
