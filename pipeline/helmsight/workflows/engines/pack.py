"""`helmsight engines pack`."""

import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from helmsight.core.arrays import Image
from helmsight.core.clock import SYSTEM_CLOCK
from helmsight.core.errors import ConfigError, EngineError
from helmsight.core.paths import check_writable
from helmsight.engines.bundle import Manifest, ModelNote, write_bundle
from helmsight.engines.catalogue import MODELS, SHIPPED_FOLDER
from helmsight.engines.int8 import quantise
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.sources.images import list_images, read_image
from helmsight.workflows.engines import references
from helmsight.workflows.engines.runner import ReferenceRunner, Results, best_ms

log = logging.getLogger(__name__)

_LEAST_FRAMES, _MOST_FRAMES = 8, 120
_LEAST_ANSWERS = 4
# INT8 is kept if this share of the float model's answers stay within the margin, in degrees or in
# percent of the span, and no answer moves by the greater amount.
_KEPT_SHARE = 0.95
_MARGINS = {"sea": (0.1, 1.0, "degrees"), "dials": (1.0, 5.0, "% of the span")}


def pack(bundle: Path, models: Path | None, int8: Path | None, label: str, *, force: bool) -> str:
    check_writable(bundle)
    if bundle.exists() and not force and bundle.stat().st_size and not _is_bundle(bundle):
        raise ConfigError(f"{bundle} exists, and is not a bundle. Choose another name.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with _engines(models) as given:
            for model in MODELS:
                given.open(model)  # A breach of its contract is told of by the user's own path.
                shutil.copyfile(given.path(model), folder / f"{model}.onnx")
        truth = references.write_pictures(folder)
        quantised = _try_int8(folder, int8, truth) if int8 else []
        with _engines(folder) as engines:
            runner = ReferenceRunner(engines.open)
            results = references.read_pictures(folder, runner)
            if not force and (wrong := references.misses(runner, results, truth, exact=False)):
                raise EngineError(
                    f"The models misread the rendered references: {'; '.join(wrong[:3])}. "
                    "Train them further, or give --force if they suit only your own cameras."
                )
            notes = {}
            for model in MODELS:
                engine = engines.open(model)
                inputs = references.write_outputs(folder, model, engine, runner)
                notes[model] = ModelNote(
                    precision="int8" if model in quantised else "float",
                    ms=best_ms([(engine, inputs)], 3)[0],
                    contract=MODELS[model].version,
                )
        manifest = Manifest(
            label=label, packed=SYSTEM_CLOCK.utc_text(), models=notes, results=results
        )
        manifest = write_bundle(folder, manifest, bundle)
    return f"Packed {bundle}: engines {manifest.id}, {bundle.stat().st_size / 1e6:.1f} MB."


def _engines(folder: Path | None) -> EngineSet:
    return EngineSet(EngineOptions("onnx", models=folder or SHIPPED_FOLDER))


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
    kept = []
    for check, (margin, most, unit) in _MARGINS.items():
        models = [model for model, spec in MODELS.items() if spec.check == check]
        with _engines(folder) as engines:
            exact = ReferenceRunner(engines.open)
            getattr(exact, check)(calibration)
            inputs = {model: list(exact.inputs[model]) for model in models}
            expected = {key: x for key, x in getattr(exact, check)(trial).items() if x is not None}
        if len(expected) < _LEAST_ANSWERS or not all(inputs.values()):
            log.info(
                "%s: stays in floats, since the frames give too few answers.", ", ".join(models)
            )
            continue
        for model in models:
            path = folder / f"{model}.onnx"
            original = path.read_bytes()
            quantise(path, inputs[model], path)
            with _engines(folder) as engines:
                rough = ReferenceRunner(engines.open)
                found = getattr(rough, check)(trial)
                read = references.read_pictures(folder, rough)
            errors = np.array([exact.error(key, found.get(key), x) for key, x in expected.items()])
            within = float((errors <= margin).mean())
            if references.misses(rough, read, truth, exact=False):
                verdict = "stays in floats, for the references"
            elif within < _KEPT_SHARE or (errors[np.isfinite(errors)] > most).any():
                verdict = "stays in floats"
            else:
                verdict = "INT8"
                kept.append(model)
            moves = f"{within:.0%} of {len(errors)} answers move by under {margin:g} {unit}"
            log.info("%s: %s. %s.", model, verdict, moves)
            if model not in kept:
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
