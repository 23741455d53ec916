"""An index that knows where its photos were taken."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from sightgraph import Location, Many, Table, node

from ..search import Hits, Index


@dataclass(frozen=True, kw_only=True)
class PlacedIndex(Index):
    """An `Index` with `places`: N×2 latitudes and longitudes, which are NaN for a photo without GPS."""

    places: NDArray[np.float64]

    @property
    def placed(self) -> NDArray[np.bool_]:
        """Which photos have a place."""
        return ~np.isnan(self.places[:, 0])


@node
def place_index(index: Index, locations: Many[Location | None]) -> PlacedIndex:
    """The index with each photo's place, so that a saved one is all that a query needs."""
    found = [locations.get(key) for key in index.keys]
    if not any(found):
        raise ValueError(
            f"no photo in the collection of {len(index)} has a GPS position: use photos with GPS tags, "
            "or give locations=FILE.csv with the columns key, latitude and longitude"
        )
    places = np.array([(place.latitude, place.longitude) if place else (np.nan, np.nan) for place in found], float)
    return PlacedIndex(**{field.name: getattr(index, field.name) for field in fields(Index)}, places=places)


@node
def placed_hits(hits: Hits, index: PlacedIndex) -> Hits:
    """Only the hits in photos that have a place, so that the others use up no votes."""
    return hits[index.placed[hits.photos(index)]]


@node
def place_matches(matches: Table, index: PlacedIndex) -> Table:
    """The matches that have a place, with the columns `latitude` and `longitude` added."""
    numbers = {key: number for number, key in enumerate(index.keys)}
    photos = [numbers[key] for key in matches["key"]]
    latitudes, longitudes = index.places[photos].T
    return Table({**matches.columns, "latitude": latitudes, "longitude": longitudes})[index.placed[photos]]
