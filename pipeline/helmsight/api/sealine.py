"""Attitude from single pictures."""

from os import PathLike
from typing import Literal

from helmsight.api.instrument import Instrument, lens_in
from helmsight.calibration.camera import Camera
from helmsight.calibration.mount import Mount
from helmsight.core.arrays import Image
from helmsight.core.engine import Backend
from helmsight.core.errors import ConfigError, NotFiniteError
from helmsight.core.frames import as_bgr
from helmsight.core.pictures import BgrPicture
from helmsight.core.records.attitude import SeaLine
from helmsight.core.status import Status
from helmsight.perception.sealine.estimator import SeaLineEstimator

_SEALINE_MODELS = {"default": "sealine", "paper": "sealine-paper"}


class SeaLineFinder(Instrument):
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
        geometry = Camera(
            lens_in(camera), hfov_deg, mount or Mount(), height_m, min_shore_distance_m
        )
        super().__init__(backend, threads, models, store)
        self._estimator = SeaLineEstimator(self._engines.open(_SEALINE_MODELS[model]), geometry)

    def find(self, image: Image) -> SeaLine:
        try:
            return self._estimator.estimate(BgrPicture(as_bgr(image)))
        except NotFiniteError as error:
            return SeaLine(status=Status.INVALID, message=str(error))
