"""The GPU backend: TensorRT by tensor names, with PyCUDA's pinned buffers and a stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Arrays, Engine, Tensor
from helmsight.core.errors import EngineError
from helmsight.engines.contract import ModelSpec
from helmsight.engines.gpu_thread import OwnerThread
from helmsight.engines.onnx_engine import CLOSED, check_inputs
from helmsight.engines.plan_cache import checked_engine, plan_path
from helmsight.engines.plans import build_plan, tensorrt, trt_logger

T = TypeVar("T")

_WARMING_RUNS = 2  # The first compiles the plan for the card, and the second captures its graph.


@dataclass(frozen=True)
class Gpu:
    """Two threads share the device's primary context, so that loading never holds up a frame."""

    cuda: Any
    name: str
    runner: OwnerThread
    loader: OwnerThread
    """Builds, loads and frees plans, which takes from seconds to minutes."""

    def call(self, thread: OwnerThread, work: Callable[[], T], priority: int) -> T:
        try:
            return thread.call(work, priority)
        except (self.cuda.Error, RuntimeError, TypeError) as error:
            # TensorRT's bindings raise TypeError when a constructor fails.
            raise EngineError(f"the GPU failed: {' '.join(str(error).split())}") from error


@cache
def gpu() -> Gpu:
    """The first CUDA device. Raises EngineError with the reason if there is none."""
    if not find_spec("pycuda"):
        raise EngineError("PyCUDA is not installed")
    try:
        import pycuda.driver as cuda
    except ImportError as error:
        raise EngineError(f"PyCUDA does not load ({error})") from error

    @contextmanager
    def current(device: Any) -> Iterator[None]:
        # TensorRT uses the primary context, so ours must be that one.
        context = device.retain_primary_context()
        context.push()
        try:
            yield
        finally:
            context.pop()

    try:
        cuda.init()
        device = cuda.Device(0)
        name = "{} sm{}{}".format(device.name(), *device.compute_capability())
        return Gpu(cuda, name, OwnerThread(current(device)), OwnerThread(current(device)))
    except cuda.Error as error:
        raise EngineError(f"no CUDA device answers ({error})") from error


def open_tensorrt(model: Path, spec: ModelSpec, reference: Engine) -> Engine:
    """`reference` is the same model on the CPU, with which the plan must agree."""
    device, trt = gpu(), tensorrt()
    return checked_engine(
        model,
        plan_path(model, f"{trt.__name__} {trt.__version__}", device.name),
        build=lambda path: device.call(device.loader, partial(build_plan, path), spec.priority),
        load=partial(TensorRtEngine, device, priority=spec.priority),
        trials=[(inputs, reference.run(**inputs)) for inputs in spec.probe(reference)],
    )


class TensorRtEngine(Engine):
    """Hands each call to the running thread, where a lower `priority` goes first."""

    def __init__(self, device: Gpu, plan: bytes, priority: int) -> None:
        self._on_runner = partial(device.call, device.runner, priority=priority)
        self._on_loader = partial(device.call, device.loader, priority=priority)
        loaded = self._on_loader(partial(_LoadedPlan, device.cuda, plan))
        self._loaded: _LoadedPlan | None = loaded
        self.inputs, self.outputs = (
            {name: Tensor(host.dtype.name, host.shape) for name, (host, _) in buffers.items()}
            for buffers in (loaded.inputs, loaded.outputs)
        )

    def run(self, **inputs: Array) -> Arrays:
        check_inputs(inputs, self.inputs)
        return self._on_runner(lambda: self._plan().infer(inputs))

    def execute(self) -> None:
        """Run again on what the GPU already holds, which times the network with no copies."""
        self._on_runner(lambda: self._plan().execute())

    def _plan(self) -> "_LoadedPlan":
        if self._loaded is None:
            raise EngineError(CLOSED)
        return self._loaded

    def close(self) -> None:
        if self._loaded is not None:
            loaded, self._loaded = self._loaded, None
            self._on_runner(lambda: None)  # Waits out a run that has begun.
            self._on_loader(loaded.free)


class _LoadedPlan:
    """Made and freed on the loading thread, since PyCUDA frees memory only where it was taken."""

    def __init__(self, cuda: Any, plan: bytes) -> None:
        trt, self.cuda = tensorrt(), cuda
        self.runtime = trt.Runtime(trt_logger())
        self.engine = self.runtime.deserialize_cuda_engine(plan)
        self.context = None if self.engine is None else self._context()
        if self.context is None:
            raise EngineError("TensorRT cannot load the plan on this GPU")
        self.stream = cuda.Stream()
        self.inputs: dict[str, tuple[Array, Any]] = {}
        self.outputs: dict[str, tuple[Array, Any]] = {}
        for index in range(self.engine.num_io_tensors):
            name = self.engine.get_tensor_name(index)
            dtype = trt.nptype(self.engine.get_tensor_dtype(name))
            host = cuda.pagelocked_empty(tuple(self.engine.get_tensor_shape(name)), dtype)
            device = cuda.mem_alloc(host.nbytes)
            if not self.context.set_tensor_address(name, int(device)):
                raise EngineError(f"TensorRT refuses the buffer of {name!r}")
            is_input = self.engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            (self.inputs if is_input else self.outputs)[name] = host, device
        for _ in range(_WARMING_RUNS):
            self.infer({name: np.zeros_like(host) for name, (host, _) in self.inputs.items()})

    def _context(self) -> Any:
        """TensorRT-RTX can launch a whole plan as one CUDA graph."""
        self.settings = None
        if not hasattr(tensorrt(), "CudaGraphStrategy"):
            return self.engine.create_execution_context()
        self.settings = self.engine.create_runtime_config()
        self.settings.cuda_graph_strategy = tensorrt().CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
        return self.engine.create_execution_context(self.settings)

    def _launch(self) -> None:
        if not (self.context and self.context.execute_async_v3(self.stream.handle)):
            raise EngineError("TensorRT failed to run the plan")

    def execute(self) -> None:
        self._launch()
        self.stream.synchronize()

    def infer(self, inputs: Arrays) -> Arrays:
        for name, (host, device) in self.inputs.items():
            np.copyto(host, inputs[name])
            self.cuda.memcpy_htod_async(device, host, self.stream)
        self._launch()
        for host, device in self.outputs.values():
            self.cuda.memcpy_dtoh_async(host, device, self.stream)
        self.stream.synchronize()
        return {name: host.copy() for name, (host, _) in self.outputs.items()}

    def free(self) -> None:
        for _, device in (*self.inputs.values(), *self.outputs.values()):
            device.free()
        del self.context, self.settings, self.engine, self.runtime
        del self.stream, self.inputs, self.outputs
