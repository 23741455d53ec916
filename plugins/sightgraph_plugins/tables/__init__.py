"""Filtering, sorting, joining, stacking, summarizing and plotting tables."""

from .combining import join, stack
from .plots import histogram, plot
from .rows import filter, select, sort
from .summaries import summarize

__all__ = ["filter", "histogram", "join", "plot", "select", "sort", "stack", "summarize"]
