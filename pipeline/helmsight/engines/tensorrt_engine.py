"""The GPU backend: TensorRT by tensor names, with PyCUDA's pinned buffers and a stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from helmsight.core.arrays import Array
from helmsight.core.engine import Engine
from helmsight.core.errors import EngineError
from helmsight.engines.onnx_engine import check_batch
from helmsight.engines.plans import build_plan, tensorrt, trt_logger

if TYPE_CHECKING:
    from helmsight.engines.gpu_thread import OwnerThread

T = TypeVar("T")


@dataclass(frozen=True)
class Gpu:
    cuda: Any
    name: str
    thread: "OwnerThread"

    def call(self, work: Callable[[], T], priority: int) -> T:
        try:
            return self.thread.call(work, priority)
        except (self.cuda.Error, RuntimeError, TypeError) as error:
            # TensorRT's bindings raise TypeError when a constructor fails.
            raise EngineError(f"the GPU failed: {' '.join(str(error).split())}") from error


@cache
def gpu() -> Gpu:
    """The first CUDA device. Raises EngineError with the reason if there is none."""
    if not find_spec("pycuda"):
        raise EngineError("PyCUDA is not installed")
    from helmsight.engines.gpu_thread import OwnerThread  # Without a GPU, a start need not wait.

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
        return Gpu(cuda, name, OwnerThread(current(device)))
    except cuda.Error as error:
        raise EngineError(f"no CUDA device answers ({error})") from error


def open_tensorrt(model: Path, priority: int) -> Engine:
    device, trt = gpu(), tensorrt()
    from helmsight.engines.plan_cache import checked_engine, plan_path

    cached = plan_path(model, f"{trt.__name__} {trt.__version__}", device.name)
    return checked_engine(
        model,
        cached,
        build=lambda path: device.call(partial(build_plan, path), priority),
        load=partial(TensorRtEngine, priority=priority),
    )


class TensorRtEngine:
    """Hands each call to the CUDA thread, where a lower `priority` goes first."""

    def __init__(self, plan: bytes, priority: int) -> None:
        self._priority = priority
        self._loaded: _LoadedPlan | None = gpu().call(partial(_LoadedPlan, plan), priority)
        self.input_shape: tuple[int, ...] = self._loaded.input[0].shape

    def run(self, batch: Array) -> dict[str, Array]:
        check_batch(batch, self.input_shape)
        return gpu().call(partial(self._plan().infer, batch), self._priority)

    def execute(self) -> None:
        """Run again on what the GPU already holds, which times the network with no copies."""
        gpu().call(self._plan().execute, self._priority)

    def _plan(self) -> "_LoadedPlan":
        if self._loaded is None:
            raise EngineError("The engine is closed. Use it inside its `with` block.")
        return self._loaded

    def close(self) -> None:
        if self._loaded is not None:
            loaded, self._loaded = self._loaded, None
            gpu().call(loaded.free, self._priority)


class _LoadedPlan:
    """Lives and dies on the CUDA thread."""

    def __init__(self, plan: bytes) -> None:
        trt, self.cuda = tensorrt(), gpu().cuda
        self.runtime = trt.Runtime(trt_logger())
        self.engine = self.runtime.deserialize_cuda_engine(plan)
        self.context = None if self.engine is None else self._context()
        if self.context is None:
            raise EngineError("TensorRT cannot load the plan on this GPU")
        self.stream = self.cuda.Stream()
        self.outputs: dict[str, tuple[Array, Any]] = {}
        for index in range(self.engine.num_io_tensors):
            name = self.engine.get_tensor_name(index)
            is_input = self.engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            shape = tuple(self.engine.get_tensor_shape(name))
            host = self.cuda.pagelocked_empty(shape, np.uint8 if is_input else np.float32)
            device = self.cuda.mem_alloc(host.nbytes)
            if not self.context.set_tensor_address(name, int(device)):
                raise EngineError(f"TensorRT refuses the buffer of {name!r}")
            if is_input:
                self.input: tuple[Array, Any] = (host, device)
            else:
                self.outputs[name] = (host, device)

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

    def infer(self, batch: Array) -> dict[str, Array]:
        host, device = self.input
        np.copyto(host, batch)
        self.cuda.memcpy_htod_async(device, host, self.stream)
        self._launch()
        for host, device in self.outputs.values():
            self.cuda.memcpy_dtoh_async(host, device, self.stream)
        self.stream.synchronize()
        return {name: host.copy() for name, (host, _) in self.outputs.items()}

    def free(self) -> None:
        for _, device in (self.input, *self.outputs.values()):
            device.free()
        del self.context, self.settings, self.engine, self.runtime
        del self.stream, self.input, self.outputs
