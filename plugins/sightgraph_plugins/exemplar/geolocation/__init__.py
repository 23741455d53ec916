"""Where a picture was made, from the places of its matches."""

from .placing import PlacedIndex, place_index, place_matches, placed_hits
from .plotting import plot_density
from .voting import Density, density_mode, place_density, summarize_vote

__all__ = [
    "Density",
    "PlacedIndex",
    "density_mode",
    "place_density",
    "place_index",
    "place_matches",
    "placed_hits",
    "plot_density",
    "summarize_vote",
]
