"""A bundle's references: rendered pictures with known answers, and each model's own outputs."""

import zipfile
from pathlib import Path

import numpy as np

from helmsight.core.engine import Arrays, Engine
from helmsight.core.errors import EngineError
from helmsight.engines.bundle import Unpacked
from helmsight.engines.catalogue import MODELS
from helmsight.engines.plan_cache import TOLERANCE, check_outputs
from helmsight.outputs.pictures import write_picture
from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import Voyage
from helmsight.sources.images import read_image
from helmsight.workflows.engines.runner import ReferenceRunner, Results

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


def read_pictures(folder: Path, runner: ReferenceRunner) -> Results:
    seas, panels = (
        {path.stem: read_image(path) for path in sorted(folder.glob(f"{kind}*.jpg"))}
        for kind in ("sea", "panel")
    )
    return runner.sea(seas) | runner.dials(panels)


def misses(runner: ReferenceRunner, found: Results, expected: Results, *, exact: bool) -> list[str]:
    """Each result that is missing or too far out. Those of the same models must be `exact`."""
    limits = _REPEAT if exact else _TRUTH
    return [
        f"{key} is {'missing' if found.get(key) is None else f'{found[key]:.2f}'}, not {value:.2f}"
        for key, value in expected.items()
        if value is not None
        and not runner.error(key, found.get(key), value)
        <= limits["gauge" if key in runner.spans else "angle"]
    ]


def _member(name: str) -> str:
    """What an input is called in MODEL.npz, beside the outputs."""
    return "input" if name == "image" else f"input {name}"


def write_outputs(folder: Path, model: str, engine: Engine, runner: ReferenceRunner) -> Arrays:
    """Save some of the model's inputs with its outputs, and return the first input."""
    feeds = runner.inputs[model][:_BATCHES] or MODELS[model].probe(engine)[:1]
    outputs = [engine.run(**inputs) for inputs in feeds]
    arrays = {_member(name): np.stack([x[name] for x in feeds]) for name in engine.inputs}
    for name in engine.outputs:
        found = np.stack([x[name] for x in outputs])
        arrays[name] = found.astype(np.float16) if found.dtype == np.float32 else found
    np.savez(folder / f"{model}.npz", **arrays)  # type: ignore[arg-type]
    return feeds[0]


def check_model(bundle: Unpacked, model: str, engine: Engine) -> None:
    """Raise unless the engine gives the saved outputs."""
    is_int8 = bundle.manifest.models[model].precision == "int8"
    try:
        with np.load(bundle.folder / f"{model}.npz") as saved:
            arrays = dict(saved)
        feeds = {name: arrays.pop(_member(name)) for name in engine.inputs}
        for index in range(max(min(map(len, feeds.values())), 1)):
            found = engine.run(**{name: array[index] for name, array in feeds.items()})
            expected = {name: array[index] for name, array in arrays.items()}
            check_outputs(
                found, expected, "the reference", _INT8_TOLERANCE if is_int8 else TOLERANCE
            )
    except (IndexError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise EngineError(f"The references of {model} are not for it. Pack it again.") from error
    except EngineError as error:
        raise EngineError(
            f"The model {model} fails its check: {str(error).rstrip('.')}."
        ) from error
