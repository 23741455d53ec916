"""Markov random fields on grids and on graphs, minimised by graph cuts."""

from .binary import cut, cut_into
from .grids import cut_grid, expand_grid, grid_terms, swap_grid
from .moves import expand, swap
from .network import Network, new_network
from .nodes import Costs, Energy, best_labels, best_mask, binary_costs, map_costs, pixel_energy, region_energy
from .terms import energy

__all__ = [
    "Costs",
    "Energy",
    "Network",
    "best_labels",
    "best_mask",
    "binary_costs",
    "cut",
    "cut_grid",
    "cut_into",
    "energy",
    "expand",
    "expand_grid",
    "grid_terms",
    "map_costs",
    "new_network",
    "pixel_energy",
    "region_energy",
    "swap",
    "swap_grid",
]
