"""Dials in single pictures."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from helmsight.api.instrument import Instrument
from helmsight.calibration.dial import DialSetup
from helmsight.calibration.dial_file import dial_setup
from helmsight.core.arrays import Image
from helmsight.core.engine import Backend
from helmsight.core.errors import NotFiniteError
from helmsight.core.frames import as_bgr
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.status import Status
from helmsight.perception.gauge.reader import DialReader


class GaugeReader(Instrument):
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
        try:
            return [study.reading for study in self._reader.read(as_bgr(image), setup)]
        except NotFiniteError as error:
            return [GaugeReading(status=Status.INVALID, message=str(error), box=setup.box)]
