"""Helmsight with a sea-line engine that does what the file named by $FAULT says."""

import os
import time
from pathlib import Path

import numpy as np

from helmsight.cli.main import main
from helmsight.core.errors import EngineError
from helmsight.engines.onnx_engine import OnnxEngine

sound = OnnxEngine.run


def run(engine, **inputs):
    outputs, fault = sound(engine, **inputs), Path(os.environ["FAULT"]).read_text()
    if "line" not in outputs or not fault:
        return outputs
    if fault == "hang":
        time.sleep(3600)
    if fault == "nan":
        return {name: np.full_like(output, np.nan) for name, output in outputs.items()}
    raise EngineError("the GPU failed: launch failure.") if fault == "gpu" else ValueError("a bug")


OnnxEngine.run = run
main()
