"""The shipped models."""

from pathlib import Path

from helmsight.core.errors import EngineError

MODELS = ("sealine", "sealine-paper", "needle", "macunet", "text", "finder")
"""In the order in which they get the GPU: attitude first."""


def model_path(name: str, folder: Path | None = None) -> Path:
    """The model's ONNX file: from `folder` if it has one, else the shipped one."""
    if folder is not None:
        if not any((folder / f"{model}.onnx").is_file() for model in MODELS):
            raise EngineError(f"{folder} holds no model. Give the folder that `train --out` wrote.")
        if (folder / f"{name}.onnx").is_file():
            return folder / f"{name}.onnx"
    return Path(__file__).parent / "models" / f"{name}.onnx"
