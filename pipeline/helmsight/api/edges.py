"""Edge maps."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Literal, get_args

import cv2

from helmsight.api.instrument import Instrument
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Backend
from helmsight.core.errors import ConfigError
from helmsight.core.frames import as_bgr
from helmsight.engines.iskelm_file import load_arrays
from helmsight.engines.loader import EngineSet
from helmsight.perception.edges.fractional import Variant, fractional_edges
from helmsight.perception.edges.iskelm import KernelMachine, table_edges
from helmsight.perception.edges.net import net_edges
from helmsight.perception.edges.thinning import suppressed


class EdgeDetector(Instrument):
    """Finds edges by the edge net, the fractional operator in either `variant`, or ISKELM."""

    def __init__(
        self,
        method: Literal["net", "fractional", "iskelm"] = "net",
        *,
        variant: Variant = "pixel",
        backend: Backend = "auto",
        threads: int = 1,
        models: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
    ) -> None:
        super().__init__(backend, threads, models, store)
        self.strength: Callable[[Image], Array]
        """float32, unrounded and unthinned."""
        if variant not in get_args(Variant) or (variant != "pixel" and method != "fractional"):
            raise ConfigError(f"The method {method} has no variant {variant!r}.")
        if method == "net":
            self.strength = partial(net_edges, self._engines.open("edges"))
        elif method == "fractional":
            self.strength = partial(fractional_edges, variant=variant)
        elif method == "iskelm":
            self.strength = partial(table_edges, kernel_machine(self._engines).table)
        else:
            raise ConfigError(f"There is no edge method {method!r}. Use net, fractional or iskelm.")

    def detect(self, image: Image, *, thin: bool = False) -> Array:
        """uint8 strength, of the image's size. `thin` keeps only the ridge of each edge."""
        strength = self.strength(as_bgr(image))
        return cv2.convertScaleAbs(suppressed(strength) if thin else strength)


def kernel_machine(engines: EngineSet) -> KernelMachine:
    return KernelMachine(**load_arrays(engines.path("iskelm")))
