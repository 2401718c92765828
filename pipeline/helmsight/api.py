"""The Python interface. Images are uint8 BGR arrays, as in OpenCV."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, TypeVar

from helmsight.calibration.camera import Camera
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.calibration.lens_file import load_lens
from helmsight.calibration.mount import Mount
from helmsight.core.arrays import Image
from helmsight.core.engine import Backend
from helmsight.core.errors import ConfigError, HelmsightError
from helmsight.core.frames import as_bgr
from helmsight.core.results import GaugeReading, SeaLine
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.perception.gauge.reader import DialReader
from helmsight.perception.sealine.estimator import SeaLineEstimator

__all__ = ["GaugeReader", "GaugeReading", "HelmsightError", "Mount", "SeaLine", "SeaLineFinder"]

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
