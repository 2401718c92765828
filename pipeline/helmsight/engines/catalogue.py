"""The shipped models, and their contracts."""

from pathlib import Path

from helmsight.core.errors import EngineError
from helmsight.core.paths import data_folder
from helmsight.engines.contract import ModelSpec, floats, pixels

MODELS = {
    "sealine": ModelSpec(
        pixels(),
        {"line": floats("height", "width/4"), "open_sea": floats("rows", "columns")},
        priority=0,
        check="sea",
    ),
    "sealine-paper": ModelSpec(pixels(), {"line": floats("height", "width")}, priority=1),
    "finder": ModelSpec(
        pixels(),
        {"heat": floats(1, "height/8", "width/8"), "boxes": floats(4, "height/8", "width/8")},
        priority=5,
        check="dials",
    ),
    "macunet": ModelSpec(
        pixels("side", "side"),
        {
            "heat": floats(8, "side/4", "side/4"),
            "boxes": floats(6, "side/4", "side/4"),
            "masks": floats(2, "side", "side"),
        },
        priority=3,
        check="dials",
    ),
    "text": ModelSpec(
        pixels(24, channels=1), {"letters": floats("width/4", 43)}, priority=4, check="dials"
    ),
    "needle": ModelSpec(pixels(24, 384), {"heat": floats(384)}, priority=2, check="dials"),
    "scene": ModelSpec(pixels(), {"classes": floats("classes", "rows", "columns")}, priority=6),
    "edges": ModelSpec(pixels(), {"edges": floats("rows", "columns")}, priority=7),
}

SHIPPED_FOLDER = Path(__file__).parent / "models"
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
    return SHIPPED_FOLDER / files[name]


def shipped_sums(name: str) -> list[str]:
    """The SHA-256 of each file that has ever shipped as this model. The last is today's."""
    lines = (SHIPPED_FOLDER / "shipped.sha256").read_text().splitlines()
    return [digest for digest, file in map(str.split, lines) if file == f"{name}.onnx"]
