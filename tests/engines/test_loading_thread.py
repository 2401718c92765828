"""Which of the GPU's threads does what. ONNX Runtime stands in for the card."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from helmsight.engines import tensorrt_engine
from helmsight.engines.catalogue import MODELS, model_path
from helmsight.engines.gpu_thread import OwnerThread
from helmsight.engines.onnx_engine import OnnxEngine


@pytest.mark.parametrize("slow_step", ["build", "load"])
def test_attitude_runs_while_another_plan_is_made_ready(slow_step, monkeypatch, tmp_path):
    busy, release = threading.Event(), threading.Event()

    def step(name, model):
        if (name, model) == (slow_step, b"needle"):
            busy.set()
            release.wait(60)
        return model

    class Plan:
        def __init__(self, cuda, plan):
            self._cpu = OnnxEngine(model_path(step("load", plan).decode()))
            self.inputs, self.outputs = (
                {name: (np.empty(x.shape, x.dtype), None) for name, x in tensors.items()}
                for tensors in (self._cpu.inputs, self._cpu.outputs)
            )

        def infer(self, inputs):
            return self._cpu.run(**inputs)

    def opened(name):
        path = model_path(name)
        return tensorrt_engine.open_tensorrt(path, MODELS[name], OnnxEngine(path))

    runner, loader = OwnerThread(nullcontext()), OwnerThread(nullcontext())
    card = tensorrt_engine.Gpu(SimpleNamespace(Error=OSError), "card", runner, loader)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name, stand_in in {
        "gpu": lambda: card,
        "tensorrt": lambda: SimpleNamespace(__name__="tensorrt", __version__="0"),
        "build_plan": lambda path: step("build", path.stem.encode()),
        "_LoadedPlan": Plan,
    }.items():
        monkeypatch.setattr(tensorrt_engine, name, stand_in)
    with closing(runner), closing(loader), ThreadPoolExecutor(2) as others:
        sealine, loading = opened("sealine"), others.submit(opened, "needle")
        try:
            assert busy.wait(30)
            running = others.submit(sealine.run, image=np.zeros(sealine.image_shape, np.uint8))
            assert ("line" in running.result(20), loading.done()) == (True, False)
        finally:
            release.set()
        assert "heat" in loading.result(30).outputs
