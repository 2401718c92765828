"""The one interface through which networks are run."""

from typing import Literal, Protocol

from helmsight.core.arrays import Array

Backend = Literal["auto", "tensorrt", "onnx"]


class Engine(Protocol):
    """A loaded network. One caller at a time; close it when done."""

    input_shape: tuple[int, ...]
    """(batch, height, width, channels) of uint8. The graph normalises."""

    def run(self, batch: Array) -> dict[str, Array]:
        """float32 outputs by name, owned by the caller."""

    def close(self) -> None: ...
