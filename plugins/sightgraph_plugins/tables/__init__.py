"""Filtering, joining and plotting tables."""
