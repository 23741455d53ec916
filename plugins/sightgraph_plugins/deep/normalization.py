"""Input normalization: the mean and the standard deviation that a model expects of its pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}

# Each model type's defaults. DINOv2 was trained with ImageNet's, though transformers lends it a class with CLIP's.
FAMILIES: dict[str, dict[str, Any]] = {
    "dinov2": _IMAGENET,
    "dinov2_with_registers": _IMAGENET,
    "dinov3_vit": _IMAGENET,
    "vit": {"image_mean": 0.5, "image_std": 0.5},
}


class Normalization(NamedTuple):
    """For each channel, in levels from 0 to 255."""

    mean: NDArray[np.float32]
    std: NDArray[np.float32]


def normalization(settings: dict[str, Any]) -> Normalization:
    """What a model's settings ask for, as transformers' image processors read them."""
    defaults = {"do_rescale": True, "rescale_factor": 1 / 255, "do_normalize": True} | FAMILIES[settings["model_type"]]
    chosen = {name: default if settings.get(name) is None else settings[name] for name, default in defaults.items()}
    if not chosen["do_normalize"]:
        chosen |= {"image_mean": 0, "image_std": 1}
    levels = 1 / _per_channel(chosen, "rescale_factor", 0) if chosen["do_rescale"] else np.ones(3)
    mean, std = _per_channel(chosen, "image_mean", -np.inf), _per_channel(chosen, "image_std", 0)
    return Normalization(*(levels.astype(np.float32) * values.astype(np.float32) for values in (mean, std)))


def name_suffix(settings: dict[str, Any]) -> str:
    """What the features' name must say beside the model's revision.

    In stored files, a bare revision stands for pixels in 0..1, less the stated mean or else ImageNet's. Features that
    were normalized in any other way need another name, or they would be compared with those.
    """
    used = normalization(settings)
    stated = [np.array(settings.get(name, default), float) for name, default in _IMAGENET.items()]
    if all(np.allclose(255 * bare, values) for bare, values in zip(stated, used, strict=True)):
        return ""
    mean, std = (" ".join(f"{value:.4g}" for value in values) for values in used)
    return f" (mean {mean}, std {std})"


def _per_channel(settings: dict[str, Any], name: str, above: float) -> NDArray[np.float64]:
    values = np.array(settings[name], object)
    if values.shape not in ((), (1,), (3,)) or not all(
        type(v) in (int, float) and above < v < np.inf for v in values.flat
    ):
        raise ValueError(f"`{name}` cannot be {settings[name]}")
    return np.broadcast_to(values.astype(float), 3)
