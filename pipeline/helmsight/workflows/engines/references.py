"""A bundle's references: rendered pictures with known answers, and each model's own outputs."""

import zipfile
from pathlib import Path

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.core.errors import EngineError
from helmsight.engines.bundle import Manifest
from helmsight.engines.plan_cache import TOLERANCE, check_outputs
from helmsight.outputs.pictures import write_picture
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import Voyage
from helmsight.sources.images import read_image
from helmsight.workflows.engines.exercise import Exercise, Results

_ATTITUDES_DEG = ((0.0, 0.0), (6.0, -3.0), (-14.0, 5.0))
_PANEL_TIME_S = 1.0
_BATCHES = 2
_INT8_TOLERANCE = 0.25  # Rounding falls differently on each kind of processor.

# In degrees for an angle, and in percent of the span for a gauge.
_TRUTH = {"angle": 0.5, "gauge": 2.0}
_REPEAT = {"angle": 0.1, "gauge": 1.0}


def write_pictures(folder: Path) -> Results:
    """Returns their true values."""
    voyage, panel, truth = Voyage((960, 540)), Panel(), Results()
    for number, (roll, pitch) in enumerate(_ATTITUDES_DEG, 1):
        write_picture(folder / f"sea-{number}.jpg", voyage.view(roll, pitch))
        truth |= {f"sea-{number} roll": roll, f"sea-{number} pitch": pitch}
    write_picture(folder / "panel.jpg", panel.picture(_PANEL_TIME_S))
    for number, dial in enumerate(panel.dials, 1):
        value = panel.value(dial.name or "", _PANEL_TIME_S)
        truth |= {f"panel dial {number}": value, f"panel needle {number}": value}
    return truth


def read_pictures(folder: Path, exercise: Exercise) -> Results:
    seas, panels = (
        {path.stem: read_image(path) for path in sorted(folder.glob(f"{kind}*.jpg"))}
        for kind in ("sea", "panel")
    )
    return exercise.sea(seas) | exercise.dials(panels)


def misses(exercise: Exercise, found: Results, expected: Results, *, truth: bool) -> list[str]:
    """Each result that is missing, or too far from the truth or from what was read before."""
    limits = _TRUTH if truth else _REPEAT
    return [
        f"{key} is {'missing' if found.get(key) is None else f'{found[key]:.2f}'}, not {value:.2f}"
        for key, value in expected.items()
        if value is not None
        and not exercise.error(key, found.get(key), value)
        <= limits["gauge" if key in exercise.spans else "angle"]
    ]


def write_outputs(folder: Path, model: str, exercise: Exercise) -> Array:
    """Save some of the model's inputs with its outputs, and return the first input."""
    engine = exercise.open(model)
    _, height, width, channels = engine.input_shape
    picture = cv2.resize(read_image(folder / "sea-2.jpg"), (width, height))
    batches = exercise.inputs[model][:_BATCHES] or [picture[None, ..., :channels].copy()]
    outputs = [engine.run(batch) for batch in batches]
    if not all(np.isfinite(array).all() for named in outputs for array in named.values()):
        raise EngineError(f"The model {model} gives NaN. Train it again.")
    arrays = {name: np.stack([x[name] for x in outputs]).astype(np.float16) for name in outputs[0]}
    np.savez(folder / f"{model}.npz", input=np.stack(batches), **arrays)  # type: ignore[arg-type]
    return batches[0]


def check_model(folder: Path, model: str, manifest: Manifest, engine: Engine) -> Array:
    """Raise unless the engine gives the saved outputs. Returns the first input."""
    try:
        with np.load(folder / f"{model}.npz") as saved:
            arrays = dict(saved)
        batches = arrays.pop("input")
        tolerance = _INT8_TOLERANCE if manifest.models[model].precision == "int8" else TOLERANCE
        for index, batch in enumerate(batches):
            expected = {name: array[index].astype(np.float32) for name, array in arrays.items()}
            check_outputs(engine.run(batch), expected, "the reference", tolerance)
        return np.asarray(batches[0])
    except (IndexError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise EngineError(f"The references of {model} are not for it. Pack it again.") from error
    except EngineError as error:
        raise EngineError(
            f"The model {model} fails its check: {str(error).rstrip('.')}."
        ) from error
