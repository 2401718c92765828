"""The CPU backend."""

from pathlib import Path

import onnxruntime

from helmsight.core.arrays import Array
from helmsight.core.errors import EngineError


def check_batch(batch: Array, shape: tuple[int, ...]) -> None:
    if batch.shape != shape or batch.dtype != "uint8":
        raise EngineError(
            f"The network expects uint8 {shape}, but got {batch.dtype} {batch.shape}."
        )


class OnnxEngine:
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
            cause = " ".join(str(error).split())
            raise EngineError(f"Cannot load {model}: {cause} Reinstall or retrain it.") from error
        (source,) = self._session.get_inputs()
        self._input_name = source.name
        self._output_names = [output.name for output in self._session.get_outputs()]
        self.input_shape: tuple[int, ...] = tuple(source.shape)

    def run(self, batch: Array) -> dict[str, Array]:
        if self._session is None:
            raise EngineError("The engine is closed. Use it inside its `with` block.")
        check_batch(batch, self.input_shape)
        outputs = self._session.run(self._output_names, {self._input_name: batch})
        return dict(zip(self._output_names, outputs, strict=True))

    def close(self) -> None:
        self._session = None
