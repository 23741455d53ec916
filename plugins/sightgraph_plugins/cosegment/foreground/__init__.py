"""Where the shared object is: likelihoods, colour models and masks."""

from .colors import ColorModels, fit_colors
from .confidence import flow_confidence
from .cutting import cut_out, sharpen_mask
from .evidence import pool_evidence
from .learned_cues import Meaning
from .likelihood import Likelihoods, foreground_likelihoods
from .matching import Resemblance, match_patches
from .patches import Patches, describe_patches

__all__ = [
    "ColorModels",
    "Likelihoods",
    "Meaning",
    "Patches",
    "Resemblance",
    "cut_out",
    "describe_patches",
    "fit_colors",
    "flow_confidence",
    "foreground_likelihoods",
    "match_patches",
    "pool_evidence",
    "sharpen_mask",
]
