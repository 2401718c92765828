"""Weights from the Hugging Face hub."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from helmsight.core.errors import InputError


def download_weights(repository: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise InputError(
            f"Cannot download {repository} ({type(error).__name__}). "
            "Connect to huggingface.co, or use a recipe that does not name it."
        ) from error
