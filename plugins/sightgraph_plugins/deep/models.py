"""Finding a model's files, in a folder or on the Hugging Face hub. Only JSON and safetensors are ever read."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from .normalization import FAMILIES, normalization

DEFAULT_MODEL = "facebook/dinov2-small"
DEFAULT_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # The presets and cosegment's probe were fitted on it.

_SETTINGS = ["config.json", "preprocessor_config.json"]
_WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]


@dataclass(frozen=True)
class ModelFiles:
    """`revision` is the hub's commit, or a digest of the folder's files."""

    folder: Path
    revision: str

    def settings(self) -> dict[str, Any]:
        """The model's configuration, with its preprocessor's."""
        return _settings(self.folder)


def locate(model: str, revision: str | None) -> ModelFiles:
    """A folder, or else a name on the hub. One that was downloaded before needs no network."""
    folder = Path(os.path.expanduser(model))
    if folder.is_dir():
        _check_suitable(model, folder)
        _check_weights(model, folder)
        files = sorted(path for pattern in _SETTINGS + _WEIGHTS for path in folder.glob(pattern))
        return ModelFiles(folder.absolute(), _digest(tuple((path, path.stat().st_ctime_ns) for path in files)))
    if revision is None and model.casefold() == DEFAULT_MODEL:
        revision = DEFAULT_REVISION
    if not ((known := _downloaded(model, revision)) and any(known.glob(_WEIGHTS[0]))):
        _check_suitable(model, _download(model, revision, _SETTINGS))  # Before gigabytes of the wrong weights.
        known = _download(model, revision, _SETTINGS + _WEIGHTS)
    _check_suitable(model, known)
    _check_weights(model, known)
    return ModelFiles(known, known.name)


def _downloaded(model: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        patterns = _SETTINGS + _WEIGHTS
        return Path(snapshot_download(model, revision=revision, allow_patterns=patterns, local_files_only=True))
    except (OSError, ValueError):
        return None


def _download(model: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import errors, snapshot_download

    way_out = "or give a folder that holds the model's config.json and model.safetensors"
    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=patterns))
    except errors.HFValidationError:
        cause = f"there is no folder `{model}`, and it is not a name such as {DEFAULT_MODEL}: check its spelling"
    except errors.RevisionNotFoundError:
        cause = f"the model `{model}` has no revision `{revision}`: name a branch, a tag or a commit"
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if getattr(response, "status_code", None) in (401, 403, 404):
            cause = f"the hub has no model `{model}` that you may read: check its name, run `hf auth login`, {way_out}"
        else:
            reason = str(error.__cause__ or error).partition("\n")[0]
            cause = f"the model `{model}` cannot be downloaded ({reason}): connect to the network, {way_out}"
    raise ValueError(cause)


def _settings(folder: Path) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path in filter(Path.is_file, (folder / name for name in reversed(_SETTINGS))):
        try:
            found |= json.loads(path.read_bytes())
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None
    return found


def _check_suitable(model: str, folder: Path) -> None:
    settings = _settings(folder)
    if (family := settings.get("model_type")) not in tuple(FAMILIES):
        problem = f"is a `{family}` model" if family else "has no config.json with a `model_type`"
        raise ValueError(
            f"`{model}` {problem}, but dense features need a vision transformer of the type {', '.join(FAMILIES)}: "
            f"try {DEFAULT_MODEL}"
        )
    try:
        normalization(settings)
    except ValueError as error:
        raise ValueError(f"the preprocessor_config.json of `{model}` is damaged: {error}") from None


def _check_weights(model: str, folder: Path) -> None:
    if not any(folder.glob(_WEIGHTS[0])):
        raise ValueError(f"`{model}` has no model.safetensors. Pickled weights can run code, so convert them first")


@lru_cache
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    hashed = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as file:
            hashed.update(hashlib.file_digest(file, "sha256").digest())
    return hashed.hexdigest()
