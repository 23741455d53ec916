"""Measurements of regions."""

from .properties import regions

__all__ = ["regions"]
