"""Learned features from a vision transformer. Running these nodes needs the extra `deep`."""

from .nodes import embedding, features

__all__ = ["embedding", "features"]
