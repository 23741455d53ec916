"""Descriptions of an image's pixels and regions."""

from .histograms import Histograms, TextureBins, color_histograms, texture_bins, texture_histograms

__all__ = ["Histograms", "TextureBins", "color_histograms", "texture_bins", "texture_histograms"]
