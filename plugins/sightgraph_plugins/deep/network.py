"""Running a model. This is the one module that imports torch and transformers."""

import threading
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sightgraph import Image, loading

from .batching import Batcher
from .models import ModelFiles
from .normalization import name_suffix, normalization

_ATTENTION = "sightgraph_by_head"
_GPU_BATCH = 8
_loading = threading.Lock()


def placement(device: str, precision: str) -> tuple[str, str]:
    """The device and the precision that `auto` stands for here."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        device = next(name for name, there in present.items() if there)
    if not present[device]:
        raise ValueError(f"torch finds no `{device}` device here: use `device: cpu`")
    if precision == "auto":
        if device == "cpu":  # Without these instructions bfloat16 is emulated, and slower.
            halved = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
        else:
            halved = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bfloat16" if halved else "float32"
    return device, precision


class Network:
    """A loaded model, which any number of threads may call."""

    def __init__(self, files: ModelFiles, device: str, precision: str) -> None:
        settings = files.settings()
        self.name = f"transformer {files.revision[:12]}{name_suffix(settings)}"
        self.patch, self.channels = int(settings["patch_size"]), int(settings["hidden_size"])
        self._mean, self._deviation = normalization(settings)
        self._device, self._dtype = device, getattr(torch, precision)
        self._options = {"interpolate_pos_encoding": True} if settings["model_type"] == "vit" else {}
        by_head = (device, precision) == ("cpu", "bfloat16")
        self._model = _load(files, self._dtype, _ATTENTION if by_head else "sdpa").to(device)
        self._batcher = None if device == "cpu" else Batcher(self._forward, _GPU_BATCH)

    def tokens(self, image: Image) -> NDArray[np.float32]:
        """The whole image's token, any registers, and then one for each patch, row by row."""
        pixels = (image - self._mean) / self._deviation
        return self._batcher(pixels) if self._batcher else self._forward(pixels[None])[0]

    def _forward(self, pixels: NDArray[np.float32]) -> Any:
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).to(self._device, self._dtype).permute(0, 3, 1, 2)
            return self._model(batch, **self._options).last_hidden_state.float().cpu().numpy()


def network(files: ModelFiles, device: str, precision: str) -> Network:
    """Loaded once, however many threads ask at the same time."""
    with loading(), _loading:
        return _recent(files, *placement(device, precision))


_recent = lru_cache(maxsize=2)(Network)


def _load(files: ModelFiles, dtype: torch.dtype, attention: str) -> Any:
    from safetensors import SafetensorError
    from transformers import AttentionInterface, AutoModel
    from transformers.utils import logging

    AttentionInterface.register(_ATTENTION, _attend_by_head)
    library: Any = logging
    bars, verbosity = library.is_progress_bar_enabled(), library.get_verbosity()
    library.disable_progress_bar()
    library.set_verbosity_error()
    try:
        model, report = AutoModel.from_pretrained(
            files.folder,
            dtype=dtype,
            attn_implementation=attention,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
        )
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ValueError(f"the model in {files.folder} cannot be loaded: {error}. Download it again") from None
    finally:
        library.set_verbosity(verbosity)
        if bars:
            library.enable_progress_bar()
    # transformers fills what is missing with random numbers.
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler")):
        raise ValueError(f"the weights in {files.folder} do not fit its config.json: `{missing[0]}` is missing")
    return model.eval()


def _attend_by_head(
    _: object, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: None, scaling: float, **__: object
) -> tuple[torch.Tensor, None]:
    """Over twice as fast as torch's fused kernel in bfloat16: it uses those instructions, and a head fits the cache."""
    heads = zip((query * scaling).flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1), strict=True)
    attended = torch.stack([(queries @ keys.T).softmax(-1) @ values for queries, keys, values in heads])
    return attended.reshape(query.shape).transpose(1, 2), None
