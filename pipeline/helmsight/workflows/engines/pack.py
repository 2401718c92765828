"""`helmsight engines pack`."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.clock import utc_text
from helmsight.core.errors import ConfigError, EngineError
from helmsight.core.paths import check_writable
from helmsight.engines.bundle import Manifest, ModelNote, write_bundle
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.int8 import quantise
from helmsight.engines.loader import EngineOptions
from helmsight.sources.images import list_images, read_image
from helmsight.workflows.engines import references
from helmsight.workflows.engines.exercise import Exercise, Results, best_ms

log = logging.getLogger(__name__)

_LEAST_FRAMES, _MOST_FRAMES = 8, 120
_LEAST_ANSWERS = 4
# INT8 is kept if this share of the float model's answers stay within the margin, in degrees or in
# percent of the span, and no answer moves by the greater amount.
_KEPT_SHARE = 0.95
_MARGINS = {"degrees": (0.1, 1.0), "% of the span": (1.0, 5.0)}

_Task = Callable[[Exercise, Mapping[str, Image]], Results]
_TASKS: dict[str, tuple[_Task, tuple[str, ...]]] = {
    "degrees": (Exercise.sea, ("sealine",)),
    "% of the span": (Exercise.dials, ("finder", "macunet", "text", "needle")),
}


def pack(bundle: Path, models: Path | None, int8: Path | None, label: str, *, force: bool) -> str:
    check_writable(bundle)
    if bundle.exists() and not force and bundle.stat().st_size and not _is_bundle(bundle):
        raise ConfigError(f"{bundle} exists, and is not a bundle. Choose another name.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in MODELS:
            shutil.copyfile(model_path(model, models), folder / f"{model}.onnx")
        truth = references.write_pictures(folder)
        quantised = _try_int8(folder, int8, truth) if int8 else []
        with Exercise(EngineOptions("onnx", models=folder)) as exercise:
            results = references.read_pictures(folder, exercise)
            if not force and (wrong := references.misses(exercise, results, truth, truth=True)):
                raise EngineError(
                    f"The models misread the rendered references: {'; '.join(wrong[:3])}. "
                    "Train them further, or give --force if they suit only your own cameras."
                )
            notes = {}
            for model in MODELS:
                batch = references.write_outputs(folder, model, exercise)
                (ms,) = best_ms([(exercise.open(model), batch)], 3)
                notes[model] = ModelNote(precision="int8" if model in quantised else "float", ms=ms)
        manifest = Manifest(label=label, packed=utc_text(), models=notes, results=results)
        manifest = write_bundle(folder, manifest, bundle)
    return f"Packed {bundle}: engines {manifest.id}, {bundle.stat().st_size / 1e6:.1f} MB."


def _is_bundle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(43)[30:] == b"manifest.json"


def _try_int8(folder: Path, frames: Path, truth: Results) -> list[str]:
    """Quantise each model in turn where that costs little. Returns those that now are."""
    paths = list_images(frames)
    if len(paths) < _LEAST_FRAMES:
        raise ConfigError(
            f"{frames} holds {len(paths)} pictures. INT8 needs {_LEAST_FRAMES} or more."
        )
    paths = paths[:: len(paths) // _MOST_FRAMES + 1]
    # The frames that set the ranges are not those that judge the result.
    calibration, trial = (_Pictures(part) for part in (paths[::2], paths[1::2]))
    options, kept = EngineOptions("onnx", models=folder), []
    for unit, (task, models) in _TASKS.items():
        with Exercise(options) as exact:
            task(exact, calibration)
            inputs = {model: list(exact.inputs[model]) for model in models}
            expected = {key: x for key, x in task(exact, trial).items() if x is not None}
        if len(expected) < _LEAST_ANSWERS or not all(inputs.values()):
            log.info(
                "%s: stays in floats, since the frames give too few answers.", ", ".join(models)
            )
            continue
        for model in models:
            path = folder / f"{model}.onnx"
            original = path.read_bytes()
            quantise(path, inputs[model], path)
            with Exercise(options) as rough:
                found = task(rough, trial)
                sound = not references.misses(
                    rough, references.read_pictures(folder, rough), truth, truth=True
                )
            errors = np.array([exact.error(key, found.get(key), x) for key, x in expected.items()])
            margin, most = _MARGINS[unit]
            within = float((errors <= margin).mean())
            good = (
                sound and within >= _KEPT_SHARE and not (errors[np.isfinite(errors)] > most).any()
            )
            verdict = "INT8" if good else "stays in floats" + ", for the references" * (not sound)
            log.info(
                "%s: %s. %.0f%% of %d answers move by under %g %s.",
                model,
                verdict,
                100 * within,
                len(errors),
                margin,
                unit,
            )
            kept += [model] * good
            if not good:
                path.write_bytes(original)
    if kept:
        log.info(
            "INT8 was checked through ONNX Runtime. TensorRT's INT8 path is checked on install."
        )
    return kept


class _Pictures(Mapping[str, Image]):
    """Read when asked for, so that only one is in memory."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = {path.name: path for path in paths}

    def __getitem__(self, name: str) -> Image:
        return read_image(self._paths[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
