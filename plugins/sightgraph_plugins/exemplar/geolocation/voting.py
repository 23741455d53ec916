"""The matches' places as a density, and its mode."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Location, Table, node

from .placing import PlacedIndex
from .sphere import Points, chords, to_location, to_points

_BANDWIDTHS = 5.0, 5000.0  # Metres: from the error of a GPS fix to the size of a town.
_NEAR = 3  # Bandwidths.


@dataclass(frozen=True, eq=False)
class Density:
    """A Gaussian of width `bandwidth` metres at each voter's place. `weights` sum to 1."""

    latitudes: NDArray[np.float64]
    longitudes: NDArray[np.float64]
    weights: NDArray[np.float64]
    bandwidth: float

    @property
    def points(self) -> Points:
        return to_points(self.latitudes, self.longitudes)

    def votes(self, distances: NDArray[Any]) -> NDArray[np.float64]:
        """What each voter adds to the density at these …×voters distances from it."""
        return np.asarray(self.weights * np.exp(-0.5 * (distances / self.bandwidth) ** 2))


@node
def place_density(
    matches: Table,
    *,
    bandwidth: Annotated[float, Field(gt=0, le=1e6)] | None = None,
    sharpness: Annotated[float, Field(ge=0, le=100)] = 1.5,
) -> Density:
    """Each match votes for its place, and better matches have more say.

    Parameters
    ----------
    matches
        With the columns `score`, `latitude` and `longitude`.
    bandwidth
        The σ of a vote, in metres. By default it is the median distance from a voter's place to the next one, within
        5 m and 5 km, so it suits a street and a continent alike.
    sharpness
        A score that is one standard deviation higher has exp(`sharpness`) times the say. With 0, all are equal.

    References
    ----------
    Shrivastava, Malisiewicz, Gupta and Efros, "Data-driven Visual Similarity for Cross-domain Image Matching",
    SIGGRAPH Asia 2011.
    """
    if not len(matches):
        raise ValueError("there are no matches to vote with")
    scores, latitudes, longitudes = (matches[name].astype(float) for name in ("score", "latitude", "longitude"))
    weights = np.exp(sharpness * (scores - scores.max()) / (scores.std() or 1))
    if bandwidth is None:
        places = np.unique(to_points(latitudes, longitudes), axis=0)
        gaps = np.sort(chords(places, places), axis=1)[:, :2].max(axis=1)
        bandwidth = float(np.clip(np.median(gaps), *_BANDWIDTHS))
    return Density(latitudes, longitudes, weights / weights.sum(), bandwidth)


@node
def density_mode(density: Density) -> Location:
    """The highest peak of the density, by mean shift from every voter. The mean could lie between two cities."""
    points = density.points
    peaks = points[density.weights >= density.weights.max() * 1e-9]
    for _ in range(200):
        votes = density.votes(chords(peaks, points))
        before, peaks = peaks, votes @ points / votes.sum(axis=1, keepdims=True)
        if np.abs(peaks - before).max() < 1e-4 * density.bandwidth:
            break
    return to_location(peaks[density.votes(chords(peaks, points)).sum(axis=1).argmax()])


@node
def summarize_vote(density: Density, location: Location, index: PlacedIndex) -> dict[str, float]:
    """The counts of `photos`, of those `without_gps` and of `voters`, the `bandwidth` in metres, and `support`.

    `support` is the share of the vote within three bandwidths of `location`. A low one means that the matches disagree.
    """
    near = chords(to_points(location.latitude, location.longitude), density.points) <= _NEAR * density.bandwidth
    return {
        "photos": len(index),
        "without_gps": int(np.sum(~index.placed)),
        "voters": len(density.weights),
        "bandwidth": round(density.bandwidth, 1),
        "support": round(float(density.weights[near].sum()), 3),
    }
