"""The Python interface. Images are uint8 BGR arrays, as in OpenCV."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Literal, TypeVar, get_args

import cv2

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.mount import Mount
from helmsight.core.arrays import Array, Image
from helmsight.core.engine import Backend
from helmsight.core.errors import ConfigError, HelmsightError
from helmsight.core.frames import as_bgr
from helmsight.core.results import GaugeReading, Scene, SeaLine
from helmsight.engines.catalogue import model_path
from helmsight.engines.iskelm_file import load_arrays
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.perception.edges.fractional import Variant, fractional_edges
from helmsight.perception.edges.iskelm import KernelMachine, table_edges
from helmsight.perception.edges.net import net_edges
from helmsight.perception.edges.thinning import suppressed
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.scene import label_scene
from helmsight.perception.sealine.estimator import SeaLineEstimator

__all__ = [
    "EdgeDetector",
    "GaugeReader",
    "GaugeReading",
    "HelmsightError",
    "Mount",
    "Scene",
    "SceneLabeller",
    "SeaLine",
    "SeaLineFinder",
]

_SEALINE_MODELS = {"default": "sealine", "paper": "sealine-paper"}

Self = TypeVar("Self", bound="_Instrument")


class _Instrument:
    def __init__(
        self, backend: Backend, threads: int, *folders: str | PathLike[str] | None
    ) -> None:
        paths = [Path(folder) if folder else None for folder in folders]
        self._engines = EngineSet(EngineOptions(backend, threads, *paths))

    def close(self) -> None:
        self._engines.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SeaLineFinder(_Instrument):
    """Finds the sea-line and the attitude in single pictures.

    Pitch needs the lens: a `camera` calibration file, or `hfov_deg`. `models` is a folder of
    retrained models.
    """

    def __init__(
        self,
        model: Literal["default", "paper"] = "default",
        *,
        camera: str | PathLike[str] | None = None,
        hfov_deg: float | None = None,
        mount: Mount | None = None,
        height_m: float | None = None,
        min_shore_distance_m: float | None = None,
        backend: Backend = "auto",
        threads: int = 1,
        models: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
    ) -> None:
        if model not in _SEALINE_MODELS:
            raise ConfigError(f"There is no sea-line model {model!r}. Use default or paper.")
        lens = load_lens(Path(camera)) if camera else None
        geometry = Camera(lens, hfov_deg, mount or Mount(), height_m, min_shore_distance_m)
        super().__init__(backend, threads, models, store)
        self._estimator = SeaLineEstimator(self._engines.open(_SEALINE_MODELS[model]), geometry)

    def find(self, image: Image) -> SeaLine:
        return self._estimator.estimate(as_bgr(image))


class GaugeReader(_Instrument):
    """Reads analogue dials in single pictures. `models` is a folder of retrained models."""

    def __init__(
        self,
        *,
        backend: Backend = "auto",
        threads: int = 1,
        models: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
    ) -> None:
        super().__init__(backend, threads, models, store)
        self._reader = DialReader.open(self._engines.open)

    def read(
        self,
        image: Image,
        box: Sequence[float] | None = None,
        min: float | None = None,
        max: float | None = None,
        unit: str | None = None,
        dial: str | PathLike[str] | None = None,
    ) -> list[GaugeReading]:
        """Every dial in reading order, or one `no_dial`; or the dial in `box` (x0, y0, x1, y1).

        `min` and `max` are the ends of the scale, and `dial` is a dial file; without them, the
        scale is read off the dial. On a dual scale they, or `unit`, choose which is read.
        """
        return self.read_as(image, dial_setup(box, min, max, unit, Path(dial) if dial else None))

    def read_as(self, image: Image, setup: DialSetup) -> list[GaugeReading]:
        return [study.reading for study in self._reader.read(as_bgr(image), setup)]


class EdgeDetector(_Instrument):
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
            self.strength = partial(
                table_edges, kernel_machine(Path(models) if models else None).table
            )
        else:
            raise ConfigError(f"There is no edge method {method!r}. Use net, fractional or iskelm.")

    def detect(self, image: Image, *, thin: bool = False) -> Array:
        """uint8 strength, of the image's size. `thin` keeps only the ridge of each edge."""
        strength = self.strength(as_bgr(image))
        return cv2.convertScaleAbs(suppressed(strength) if thin else strength)


def kernel_machine(models: Path | None) -> KernelMachine:
    return KernelMachine(**load_arrays(model_path("iskelm", models)))


class SceneLabeller(_Instrument):
    """Labels water, sky and obstacles. Bearings need the lens, as pitch does."""

    def __init__(
        self,
        *,
        camera: str | PathLike[str] | None = None,
        hfov_deg: float | None = None,
        mount: Mount | None = None,
        backend: Backend = "auto",
        threads: int = 1,
        models: str | PathLike[str] | None = None,
        store: str | PathLike[str] | None = None,
    ) -> None:
        self._camera = Camera(
            load_lens(Path(camera)) if camera else None, hfov_deg, mount or Mount()
        )
        super().__init__(backend, threads, models, store)
        self._engine = self._engines.open("scene")

    def label(self, image: Image) -> Scene:
        return label_scene(self._engine, as_bgr(image), self._camera)
