"""Plans on disk, and the check that each passes before it goes live."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.core.errors import EngineError
from helmsight.core.paths import cache_folder, replacing
from helmsight.engines.catalogue import MANIFEST
from helmsight.engines.onnx_engine import OnnxEngine

log = logging.getLogger(__name__)

# Of an output's largest magnitude. FP16 rounding stays well below; a wrong layer is far above.
TOLERANCE = 0.05


def plan_path(model: Path, tensorrt_version: str, gpu: str) -> Path:
    digest = hashlib.sha256(model.read_bytes()).hexdigest()[:16]
    name = re.sub(r"[^\w.]+", "-", f"{model.stem} {digest} {tensorrt_version} {gpu}")
    # An installed set keeps its plans with it, where the service finds those that `install` built.
    installed = (model.parent / MANIFEST).exists()
    return (model.parent if installed else cache_folder("plans")) / f"{name}.plan"


def checked_engine(
    model: Path, cached: Path, build: Callable[[Path], bytes], load: Callable[[bytes], Engine]
) -> Engine:
    """Load the cached plan, or build one. Either is used only if it agrees with ONNX Runtime."""
    try:
        return _agreeing(load(cached.read_bytes()), model)
    except FileNotFoundError:
        log.info("Building a TensorRT plan of %s; this can take minutes, once.", model.name)
    except (OSError, EngineError) as error:
        log.warning("Rebuilding %s: %s.", cached, error)
    plan = build(model)
    engine = _agreeing(load(plan), model)
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cached) as file:
            file.write(plan)
    except OSError as error:
        log.warning(
            "Cannot keep the plan in %s: %s. Set XDG_CACHE_HOME.", cached.parent, error.strerror
        )
    return engine


def _agreeing(engine: Engine, model: Path) -> Engine:
    try:
        with closing(OnnxEngine(model)) as reference:
            for batch in _probes(reference.input_shape):
                check_outputs(engine.run(batch), reference.run(batch), "ONNX Runtime's", TOLERANCE)
    except BaseException:
        engine.close()
        raise
    return engine


def check_outputs(
    found: dict[str, Array], expected: dict[str, Array], whose: str, tolerance: float
) -> None:
    for name, array in expected.items():
        error = np.abs(found[name] - array).max() / max(np.abs(array).max(), 1)
        if not error <= tolerance:
            raise EngineError(f"its output {name!r} differs from {whose} by {error:.0%}")


def _probes(shape: tuple[int, ...]) -> list[Array]:
    """A sea, a dial and a numeral, so that every model's outputs have something in them."""
    _, height, width, channels = shape
    sea = np.full((256, 256, 3), (225, 200, 180), np.uint8)
    cv2.fillConvexPoly(sea, np.array([(0, 100), (256, 130), (256, 256), (0, 256)]), (90, 65, 40))
    dial = np.full_like(sea, 225)
    for degrees in range(135, 406, 9):
        cv2.ellipse(dial, (128, 128), (100, 100), 0, degrees, degrees + 1, (20, 20, 20), 3)
    cv2.line(dial, (128, 128), (60, 65), (20, 20, 20), 4)
    digits = np.full((24, 48, 3), 225, np.uint8)
    cv2.putText(digits, "25", (8, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20, 20, 20), 2)
    grain = np.random.default_rng(0).integers(0, 8, shape, np.uint8)
    return [
        cv2.resize(p, (width, height))[None, ..., :channels] + grain for p in (sea, dial, digits)
    ]
