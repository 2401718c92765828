"""Building TensorRT plans from ONNX. With `tensorrt_rtx` this needs no GPU."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from helmsight.core.errors import EngineError

_WORKSPACE_BYTES = 512 << 20


@cache
def tensorrt() -> Any:
    """JetPack's `tensorrt`, else `tensorrt_rtx`; they share the API that is used here."""
    for name in ("tensorrt", "tensorrt_rtx"):
        if find_spec(name):
            try:
                module = import_module(name)
            except (ImportError, OSError) as error:
                raise EngineError(f"{name} does not load ({error})") from error
            if name == "tensorrt" and int(module.__version__.split(".")[0]) < 10:
                raise EngineError(f"TensorRT {module.__version__} is older than 10")
            return module
    raise EngineError("TensorRT is not installed")


@cache
def trt_logger() -> Any:
    """TensorRT wants one logger for the life of the process."""
    return tensorrt().Logger(tensorrt().Logger.ERROR)


def half_precision(model: Path) -> bytes:
    """The graph in FP16, with its uint8 input and float32 outputs kept.

    A strongly typed plan takes its precision from the graph, and TensorRT 11 has no other kind.
    """
    try:
        import onnx
        from google.protobuf.message import DecodeError
        from onnxruntime.transformers.float16 import convert_float_to_float16
        from onnxruntime.transformers.onnx_model import OnnxModel
    except ImportError as error:
        raise EngineError(f"building a plan needs the package {error.name}") from error
    try:
        graph = onnx.load(model)
    except (OSError, DecodeError) as error:
        raise EngineError(f"{model} is not a whole ONNX file") from error
    if any(node.op_type == "QuantizeLinear" for node in graph.graph.node):
        return bytes(graph.SerializeToString())  # Its opset has no FP16 scales.
    half = OnnxModel(convert_float_to_float16(graph, keep_io_types=True))
    half.topological_sort()
    return bytes(half.model.SerializeToString())


def build_plan(model: Path, *, for_this_gpu: bool = True) -> bytes:
    trt = tensorrt()
    builder = trt.Builder(trt_logger())
    # The flag is gone from versions that always type strongly.
    strong = getattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED", None)
    network = builder.create_network(0 if strong is None else 1 << int(strong))
    parser = trt.OnnxParser(network, trt_logger())
    if not parser.parse(half_precision(model)):
        raise EngineError(f"TensorRT cannot parse {model.name}: {parser.get_error(0).desc()}")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    if for_this_gpu and hasattr(trt, "ComputeCapability"):
        config.num_compute_capabilities = 1
        config.set_compute_capability(trt.ComputeCapability.CURRENT, 0)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise EngineError(f"TensorRT cannot build a plan of {model.name}")
    return bytes(plan)
