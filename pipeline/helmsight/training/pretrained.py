"""Weights from the Hugging Face hub, or from a folder that holds a copy."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from helmsight.core.errors import InputError

_FILE = "model.safetensors"


def download_weights(repository: str) -> dict[str, Tensor]:
    try:
        own = Path(repository, _FILE)
        weights = load_file(own if own.is_file() else hf_hub_download(repository, _FILE))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise InputError(
            f"Cannot download {repository} ({type(error).__name__}). "
            "Connect to huggingface.co, or use a recipe that does not name it."
        ) from error
    return {name: weight.float() for name, weight in weights.items()}
