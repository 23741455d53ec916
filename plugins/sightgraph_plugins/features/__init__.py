"""Descriptions of an image's pixels and regions."""

from .colors import color_pyramid, color_words
from .comparing import require_kind
from .gist import Gist, scene_gist
from .histograms import Histograms, TextureBins, color_histograms, texture_bins, texture_histograms
from .hog import hog_cells, hog_kind, hog_pyramid
from .pyramid import FeatureKind, Pyramid, build_pyramid
from .sift import DenseSift, SiftColor, dense_sift, sift_pyramid
from .words import SiftSample, Vocabulary, Words, assign_words, bag_of_words, fit_vocabulary, sample_sift

__all__ = [
    "DenseSift",
    "FeatureKind",
    "Gist",
    "Histograms",
    "Pyramid",
    "SiftColor",
    "SiftSample",
    "TextureBins",
    "Vocabulary",
    "Words",
    "assign_words",
    "bag_of_words",
    "build_pyramid",
    "color_histograms",
    "color_pyramid",
    "color_words",
    "dense_sift",
    "fit_vocabulary",
    "hog_cells",
    "hog_kind",
    "hog_pyramid",
    "require_kind",
    "sample_sift",
    "scene_gist",
    "sift_pyramid",
    "texture_bins",
    "texture_histograms",
]
