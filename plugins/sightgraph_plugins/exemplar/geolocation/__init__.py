"""Where a picture was made, from the places of its matches."""

from .plotting import plot_density
from .voting import Density, density_mode, place_density, place_matches, summarize_vote

__all__ = ["Density", "density_mode", "place_density", "place_matches", "plot_density", "summarize_vote"]
