"""Several people's segmentations of one photo, as the Berkeley data set has them."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Format, FormatError, hookimpl, loading


@dataclass(frozen=True, eq=False)
class Drawings:
    """What each of several people drew on a photo. Both fields are people × H × W.

    Attributes
    ----------
    regions : region numbers, from 1.
    boundaries : true on the lines between regions, which are one pixel wide.
    """

    regions: NDArray[np.int32]
    boundaries: NDArray[np.bool_]


def read_bsds(content: bytes) -> Drawings:
    """The drawings in a `groundTruth` .mat file of BSDS500."""
    with loading():
        from scipy.io import loadmat

    try:
        people = loadmat(io.BytesIO(content))["groundTruth"].ravel()
        regions, lines = (np.stack([one[field].item() for one in people]) for field in ("Segmentation", "Boundaries"))
        drawings = Drawings(np.ascontiguousarray(regions, np.int32), np.ascontiguousarray(lines, bool))
    except Exception as error:  # scipy raises many kinds for a damaged file.
        raise FormatError("not a BSDS file, whose `groundTruth` holds `Segmentation` and `Boundaries`") from error
    if regions.ndim != 3 or regions.shape != lines.shape:
        raise FormatError("`Segmentation` and `Boundaries` must be matrices of one size")
    return drawings


@hookimpl
def sightgraph_formats() -> list[Format]:
    return [Format("bsds", Drawings, (".mat",), read=read_bsds)]
