"""ISKELM's model file: the arrays of a kernel machine, which needs no network to run."""

import zipfile
from pathlib import Path

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.errors import EngineError
from helmsight.core.paths import replacing
from helmsight.engines.catalogue import ISKELM_FILE

FORMAT = 1
_ARRAYS = ("samples", "targets", "weights", "widths")


def save_arrays(arrays: dict[str, Array], folder: Path) -> Path:
    with replacing(folder / ISKELM_FILE) as file:
        np.savez(file, format=FORMAT, **{name: arrays[name] for name in _ARRAYS})  # type: ignore[arg-type]
    return folder / ISKELM_FILE


def load_arrays(path: Path) -> dict[str, Array]:
    try:
        with np.load(path) as saved:
            if saved["format"] != FORMAT:
                raise EngineError(f"{path} has format {saved['format']}. Upgrade Helmsight.")
            arrays = {name: saved[name] for name in _ARRAYS}
        count = len(arrays["weights"])
        if (arrays["samples"].shape, arrays["widths"].shape) != ((count, 3), (3,)):
            raise ValueError
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise EngineError(f"{path} is not a whole ISKELM model. Train it again.") from error
    return arrays
