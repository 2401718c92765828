"""What the code expects of a model's graph."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from helmsight.core.engine import Arrays, Engine, Tensor
from helmsight.core.errors import EngineError
from helmsight.engines.probes import picture_probes

Side = int | str
"""A length; or a name, which stands for one length throughout a model; or "name/divisor"."""


class ContractError(EngineError):
    """A model's inputs or outputs are not those that its task needs."""


@dataclass(frozen=True)
class Form:
    """The tensors that one input or output may be."""

    dtype: str
    shape: tuple[Side, ...]

    def __str__(self) -> str:
        return f"{self.dtype} ({', '.join(map(str, self.shape))})"

    def admits(self, tensor: Tensor, lengths: dict[str, int]) -> bool:
        """`lengths` holds what each name has stood for so far, and gains the new ones."""
        if tensor.dtype != self.dtype or len(tensor.shape) != len(self.shape):
            return False
        for side, length in zip(self.shape, tensor.shape, strict=True):
            expected = float(side) if isinstance(side, int) else _named(side, length, lengths)
            if not math.floor(expected) <= length <= math.ceil(expected):
                return False
        return True


def _named(side: str, length: int, lengths: dict[str, int]) -> float:
    name, _, divisor = side.partition("/")
    return lengths[name] / int(divisor) if divisor else lengths.setdefault(name, length)


def pixels(height: Side = "height", width: Side = "width", channels: int = 3) -> dict[str, Form]:
    """The usual input: one picture, which the graph normalises."""
    return {"image": Form("uint8", (1, height, width, channels))}


def floats(*shape: Side) -> Form:
    return Form("float32", (1, *shape))


@dataclass(frozen=True)
class ModelSpec:
    inputs: Mapping[str, Form]
    outputs: Mapping[str, Form]
    priority: int
    """A lower number gets the GPU first."""
    check: Literal["sea", "dials"] | None = None
    """The reference pictures whose results depend on it. Without any, it is never made INT8."""
    version: int = 1
    """Raise it when the same tensors come to mean something else. A bundle records it."""
    probe: Callable[[Engine], list[Arrays]] = picture_probes
    """Inputs on which its outputs have something in them."""

    def breaches(self, engine: Engine) -> Iterator[str]:
        """Outputs beyond the contract's do no harm."""
        lengths: dict[str, int] = {}
        for name in engine.inputs.keys() - self.inputs.keys():
            yield f"it wants an input {name!r}"
        for role, forms, found in (
            ("input", self.inputs, engine.inputs),
            ("output", self.outputs, engine.outputs),
        ):
            for name, form in forms.items():
                if name not in found:
                    yield f"it has no {role} {name!r}, only {', '.join(map(repr, found))}"
                elif not form.admits(found[name], lengths):
                    yield f"its {role} {name!r} is {found[name]}, and should be {form}"
