"""Markov random fields on grids and on graphs, minimised by graph cuts."""

from .binary import cut, cut_into
from .grids import cut_grid, expand_grid, grid_terms, swap_grid
from .moves import expand, swap
from .network import Network, new_network
from .terms import energy

__all__ = [
    "Network",
    "cut",
    "cut_grid",
    "cut_into",
    "energy",
    "expand",
    "expand_grid",
    "grid_terms",
    "new_network",
    "swap",
    "swap_grid",
]
