"""The CPU backend."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from helmsight.core.arrays import Array
from helmsight.core.engine import Arrays, Engine, Tensor
from helmsight.core.errors import EngineError

CLOSED = "The engine is closed. Use it inside its `with` block."
_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def check_inputs(given: Arrays, expected: Mapping[str, Tensor]) -> None:
    if given.keys() != expected.keys():
        raise EngineError(f"The network expects {list(expected)}, but got {list(given)}.")
    for name, array in given.items():
        if array.shape != expected[name].shape or array.dtype != expected[name].dtype:
            raise EngineError(
                f"The network expects {expected[name]}, but got {array.dtype} {array.shape}."
            )


def _tensors(nodes: list[Any]) -> dict[str, Tensor]:
    """A length that the graph leaves open is given as 0."""
    tensors = {}
    for node in nodes:
        element = node.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(side if isinstance(side, int) else 0 for side in node.shape)
        tensors[node.name] = Tensor(_NUMPY_NAMES.get(element, element), shape)
    return tensors


class OnnxEngine(Engine):
    def __init__(self, model: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Idle workers would otherwise spin between frames.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                model.read_bytes(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise EngineError(
                f"Cannot load {model}: {_one_line(error)} Reinstall or retrain it."
            ) from error
        self._name = model.name
        self.inputs = _tensors(self._session.get_inputs())
        self.outputs = _tensors(self._session.get_outputs())
        if not all(all(tensor.shape) for tensor in self.inputs.values()):
            raise EngineError(f"{model} takes pictures of no fixed size. Export it with one.")
        if not all(tensor.shape and all(tensor.shape) for tensor in self.outputs.values()):
            found = self.run(**{n: np.zeros(x.shape, x.dtype) for n, x in self.inputs.items()})
            self.outputs = {n: Tensor(x.dtype.name, x.shape) for n, x in found.items()}

    def run(self, **inputs: Array) -> Arrays:
        if (session := self._session) is None:
            raise EngineError(CLOSED)
        check_inputs(inputs, self.inputs)
        try:
            return dict(zip(self.outputs, session.run(None, inputs), strict=True))
        except Exception as error:
            raise EngineError(f"Cannot run {self._name}: {_one_line(error)}") from error

    def close(self) -> None:
        self._session = None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
