"""Descriptions of an image's pixels and regions."""

from .histograms import Histograms, TextureBins, color_histograms, texture_bins, texture_histograms

__all__ = ["Histograms", "TextureBins", "color_histograms", "texture_bins", "texture_histograms"]
from .colors import *  # noqa: F403
from .gist import *  # noqa: F403
from .hog import *  # noqa: F403
from .sift import *  # noqa: F403
from .words import *  # noqa: F403
