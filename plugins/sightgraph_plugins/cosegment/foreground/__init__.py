"""Where the shared object is: likelihoods, colour models and masks."""

from .agreement import flow_confidence, pool_evidence
from .colors import ColorModels, fit_colors
from .cutting import cut_out, sharpen_mask
from .likelihood import Likelihoods, foreground_likelihoods
from .matching import Resemblance, match_patches
from .meaning import Meaning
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
