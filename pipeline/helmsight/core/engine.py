"""The one interface through which networks are run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from helmsight.core.arrays import Array

Backend = Literal["auto", "tensorrt", "onnx"]

Arrays = dict[str, Array]


class Tensor(NamedTuple):
    dtype: str
    """As NumPy names it."""
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}"


class Engine(ABC):
    """A loaded network. Several threads may run it at once."""

    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]

    @abstractmethod
    def run(self, **inputs: Array) -> Arrays:
        """The outputs by name, owned by the caller."""

    def close(self) -> None:
        """Whoever opened it calls this."""

    @property
    def image_shape(self) -> tuple[int, ...]:
        """(batch, height, width, channels) of the uint8 input `image`. The graph normalises."""
        return self.inputs["image"].shape


OpenEngine = Callable[[str], Engine]
"""Gives the engine of a model, by its name. The engine raises `NotFiniteError` in place of NaN."""


class Intercepted(Engine):
    """Another engine, whose runs go through `around(engine, inputs)`."""

    def __init__(self, engine: Engine, around: Callable[[Engine, Arrays], Arrays]) -> None:
        self._around = around
        self.switch_to(engine)

    def switch_to(self, engine: Engine) -> None:
        self.engine, self.inputs, self.outputs = engine, engine.inputs, engine.outputs

    def run(self, **inputs: Array) -> Arrays:
        return self._around(self.engine, inputs)
