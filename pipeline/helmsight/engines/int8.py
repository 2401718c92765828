"""INT8 models, as Q/DQ nodes of the kind that TensorRT takes."""

import logging
from collections.abc import Sequence
from pathlib import Path

from helmsight.core.engine import Arrays
from helmsight.core.errors import ConfigError


class _Batches:
    def __init__(self, batches: Sequence[Arrays]) -> None:
        self._feeds = iter(batches)

    def get_next(self) -> Arrays | None:
        return next(self._feeds, None)


def quantise(model: Path, batches: Sequence[Arrays], out: Path) -> None:
    """Convolutions only, symmetric and by channel. Those that give the outputs stay in floats."""
    try:
        import onnx
        from onnxruntime.quantization import QuantFormat, QuantType, quantize_static
    except ImportError as error:
        raise ConfigError(f"INT8 needs the package {error.name}. Install onnx with pip.") from error
    nodes = onnx.load(model).graph.node
    feeds_convolution: set[str] = set()
    heads = []
    for node in reversed(nodes):
        if node.op_type == "Conv" and not feeds_convolution & set(node.output):
            heads.append(node.name)
        if node.op_type == "Conv" or feeds_convolution & set(node.output):
            feeds_convolution.update(node.input)
    logging.disable(logging.WARNING)  # It advises steps that these small graphs do not need.
    try:
        quantize_static(
            model,
            out,
            _Batches(batches),
            QuantFormat.QDQ,
            ["Conv"],
            per_channel=True,
            activation_type=QuantType.QInt8,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=heads,
            extra_options={"ActivationSymmetric": True, "QuantizeBias": False},
        )
    finally:
        logging.disable(logging.NOTSET)
