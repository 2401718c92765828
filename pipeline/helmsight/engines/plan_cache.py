"""Plans on disk, and the check that each passes before it goes live."""

import hashlib
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from helmsight.core.engine import Arrays, Engine
from helmsight.core.errors import EngineError
from helmsight.core.paths import cache_folder, replacing
from helmsight.engines.catalogue import MANIFEST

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
    model: Path,
    cached: Path,
    build: Callable[[Path], bytes],
    load: Callable[[bytes], Engine],
    trials: Sequence[tuple[Arrays, Arrays]],
) -> Engine:
    """Load the cached plan, or build one.

    Either is used only if it agrees with the `trials`: inputs, and ONNX Runtime's outputs.
    """
    try:
        return _agreeing(load(cached.read_bytes()), trials)
    except FileNotFoundError:
        log.info("Building a TensorRT plan of %s; this can take minutes, once.", model.name)
    except (OSError, EngineError) as error:
        log.warning("Rebuilding %s: %s.", cached, error)
    plan = build(model)
    engine = _agreeing(load(plan), trials)
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with replacing(cached) as file:
            file.write(plan)
    except OSError as error:
        log.warning(
            "Cannot keep the plan in %s: %s. Set XDG_CACHE_HOME.", cached.parent, error.strerror
        )
    return engine


def _agreeing(engine: Engine, trials: Sequence[tuple[Arrays, Arrays]]) -> Engine:
    try:
        for inputs, expected in trials:
            check_outputs(engine.run(**inputs), expected, "ONNX Runtime's", TOLERANCE)
    except BaseException:
        engine.close()
        raise
    return engine


def check_outputs(found: Arrays, expected: Arrays, whose: str, tolerance: float) -> None:
    for name, array in expected.items():
        error = np.abs(found[name] - array.astype(np.float32)).max() / max(np.abs(array).max(), 1)
        if not error <= tolerance:
            raise EngineError(f"its output {name!r} differs from {whose} by {error:.0%}")
