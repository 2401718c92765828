"""The shipped models."""

from pathlib import Path

from helmsight.core.errors import EngineError
from helmsight.core.paths import data_folder

MODELS = ("sealine", "sealine-paper", "needle", "macunet", "text", "finder", "scene", "edges")
"""In the order in which they get the GPU: attitude first."""
ISKELM_FILE = "iskelm.npz"
MANIFEST = "manifest.json"
"""Of a bundle, and so of an installed set."""


def store_index(store: Path | None) -> Path:
    """The file that says which installed set is in use. There is none until one is installed."""
    return (store or data_folder("engines")) / "store.json"


def model_path(name: str, folder: Path | None = None) -> Path:
    """The model's file: from `folder` if it has one, else the shipped one."""
    files = {model: f"{model}.onnx" for model in MODELS} | {"iskelm": ISKELM_FILE}
    if folder is not None:
        if not any((folder / file).is_file() for file in files.values()):
            raise EngineError(f"{folder} holds no model. Give the folder that `train --out` wrote.")
        if (folder / files[name]).is_file():
            return folder / files[name]
    return Path(__file__).parent / "models" / files[name]
